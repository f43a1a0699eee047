"""Hermes Agent, through `hermes chat` and `paperclip_kit.hermes`."""

from dataclasses import replace

from django.utils.translation import gettext_lazy as _

from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name, Whole
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, RunRequest
from runs.adapters.commands import arguments, as_json, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import PROVIDER_KEYS, host_settings
from runs.adapters.reports import ReportReader, kit_program

MAX_VARIABLE_BYTES = 100_000
# Hermes takes a prompt only as an argument, where anyone on the machine could read it. Python
# loads this before Hermes starts, and it puts the prompt in place of the sentence that names it.
_PROMPT_LOADER = """
import os, sys
here = os.path.dirname(__file__)
if "--query" in sys.argv:
    os.environ.pop("PYTHONPATH", None)
    with open(os.path.join(here, "task.md"), encoding="utf-8") as task:
        sys.argv[sys.argv.index("--query") + 1] = task.read()
"""


class HermesConfig(ModelConfig):
    hermes_command = Name(max_length=4000, label=_("Command (another name for it)"), **BLANKABLE)
    provider = Name(label=_("Provider"), **BLANKABLE)
    toolsets = Name(max_length=1000, label=_("Toolsets, with commas between"), **BLANKABLE)
    max_turns_per_run = Whole(label=_("Most turns in a run"), **NULLABLE)
    persist_session = Flag(label=_("Resume conversations"), **NULLABLE)
    checkpoints = Flag(label=_("Keep checkpoints of files"), **NULLABLE)


class HermesAdapter(Adapter):
    name = "hermes_local"
    label = "Hermes"
    config = HermesConfig
    reader = ReportReader
    program = "hermes"
    install_hint = "pipx install 'hermes-agent[mcp]'"
    folder, folder_variable = ".hermes", "HERMES_HOME"
    host_variables = PROVIDER_KEYS

    def command(self, request: RunRequest) -> Command:
        config, host = request.config, request.host_folder
        home, folder = request.home / ".hermes", request.tmp / "hermes"
        if "hermes_command" in config:
            request = replace(request, config=config | {"command": config["hermes_command"]})
        resumed = request.session_id if config.get("persist_session", True) else ""
        source = f"paperclip-{request.tmp.name}"  # by which the new session is found
        # In its settings Hermes expands ${NAME}, so those serve only where a variable is too small.
        fits = len(request.instructions.encode()) < MAX_VARIABLE_BYTES
        options = {
            "--source": source,
            "--model": config.get("model"),
            "--provider": config.get("provider"),
            "--toolsets": config.get("toolsets"),
            "--max-turns": config.get("max_turns_per_run"),
            "--checkpoints": config.get("checkpoints"),
            "--resume": resumed,
            "--query": f"Read your task in {folder / 'task.md'} and do it.",
        }
        return Command(
            arguments(self, request, "chat", "--quiet", "--yolo", options=options),
            through=kit_program("hermes", source, resumed),
            env={
                "HERMES_HOME": str(home),
                "HERMES_MANAGED_DIR": str(folder),  # its settings overrule those in the home
                "HERMES_EPHEMERAL_SYSTEM_PROMPT": request.instructions if fits else "",
                "PAPERCLIP_SKILLS_DIR": str(request.skills_folder),
            },
            files={
                folder / "config.yaml": _settings(request),
                home / "config.yaml": as_json(_lasting_settings(request)),
                folder / "task.md": request.prompt,
                folder / "sitecustomize.py": _PROMPT_LOADER,
            },
            logins={home / name: host / name for name in ("auth.json", ".env")},
        )


def _lasting_settings(request: RunRequest) -> Json:
    """What Hermes reads only from its home, which outlives the run and so may hold no secret."""
    return {
        "skills": {"external_dirs": ["${PAPERCLIP_SKILLS_DIR}"]},
        "mcp_servers": {name: {} for name in request.mcp_servers},
    }


def _settings(request: RunRequest) -> str:
    import yaml

    names = ("model", "providers", "custom_providers")
    theirs = host_settings(request.host_folder / "config.yaml", *names, parse=yaml.safe_load)
    ours = {
        "agent": {"system_prompt": request.instructions},
        "mcp_servers": request.mcp_servers,
        "mcp_discovery_timeout": 30,
        # Each would fetch a program at every start, and a confined run cannot install one.
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        "auxiliary": {"title_generation": {"enabled": False}},
    }
    return yaml.safe_dump(with_native(request, theirs, ours))
