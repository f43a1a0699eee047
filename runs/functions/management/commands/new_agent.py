import importlib.util
import keyword
import re
import shlex
import sys
from pathlib import Path
from string import Template
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

STARTER = Path(__file__).parents[2] / "starter"
_TAKEN = ("guard", "len", "define_agent")  # by the starter itself


class Command(BaseCommand):
    help = "Write a working Python agent, and its test, into the current folder."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="such as count-words")

    def handle(self, *args: Any, name: str, **options: Any) -> str:
        name = re.sub(r"[ -]+", "_", name.strip().lower())
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
            raise CommandError("Name it with letters, digits and hyphens, starting with a letter.")
        files = {Path.cwd() / f"{name}.py": "agent", Path.cwd() / f"test_{name}.py": "test"}
        for path in files:
            if path.exists():
                raise CommandError(f"{path} exists. Choose another name, or move it away.")
        if keyword.iskeyword(name) or name in _TAKEN or importlib.util.find_spec(name):
            raise CommandError(f"Python already has a use for “{name}”. Choose another name.")
        try:
            for path, kind in files.items():
                text = Template((STARTER / f"{kind}.txt").read_text("utf-8")).substitute(name=name)
                path.write_text(text, "utf-8")
        except OSError as error:
            raise CommandError(f"This folder cannot be written to: {error.strerror}.") from error
        agent, test = files
        return (
            f"Wrote {agent.name} and {test.name}.\n"
            f"Test it: {shlex.quote(sys.executable)} {test.name}\n"
            f"Hire it with the runtime “A Python function” and the file {agent}"
        )
