"""Which files in a folder count for a file trigger, and what state they are in."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from agents.routines.models import Trigger
from companies.base.errors import AgainstRule

RESULTS = "results"
MOST_ENTRIES = 50_000
# Hidden files, build folders, and what editors and browsers write on the way to a saved file.
ALWAYS_IGNORED = """
    .* node_modules dist __pycache__ thumbs.db desktop.ini *~ ~$* #*# *.swp *.swx *.tmp *.tmp.*
    *.part *.crdownload *.download *___jb_???___
""".split()  # noqa: SIM905


class Stamp(NamedTuple):
    version: str
    changed_at: float


def checked_folder(text: str) -> str:
    path = Path(os.path.expanduser(text))
    if not (path.is_absolute() and os.path.isdir(path)):
        problem = _("The folder %(path)s does not exist. Create it, or give another full path.")
        raise AgainstRule(problem % {"path": text}, field="folder")
    path, data = path.resolve(), settings.HOME.resolve()
    if path.is_relative_to(data) or data.is_relative_to(path):
        problem = _("%(path)s overlaps Paperclip's own data folder. Choose another.")
        raise AgainstRule(problem % {"path": text}, field="folder")
    return str(path)


@dataclass(frozen=True)
class Folder:
    path: Path
    patterns: tuple[str, ...]
    ignored: tuple[str, ...]
    depth: int

    @classmethod
    def of(cls, trigger: Trigger) -> "Folder":
        results = [f"/{RESULTS}"] if trigger.agent_writes == Trigger.Writes.RESULTS else []
        ignored = (*ALWAYS_IGNORED, *trigger.ignored, *results)
        return cls(Path(trigger.folder), tuple(trigger.patterns), ignored, trigger.depth or 0)

    def scan(self) -> dict[str, Stamp]:
        """Links are not followed: one could lead anywhere on the machine."""
        files = {}
        try:
            if self.path.resolve() != self.path:
                raise OSError(0, _("it has become a link"))
            for count, (name, entry) in enumerate(self._entries(self.path, "")):
                if count == MOST_ENTRIES:
                    raise OSError(0, _("it holds over %s files and folders") % f"{count:,}")
                if entry.is_file(follow_symlinks=False) and self._is_wanted(name):
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        version = f"{status.st_size}:{status.st_mtime_ns}"
                        files[_printable(name)] = Stamp(version, status.st_ctime)
        except OSError as error:
            problem = _("The folder %(path)s cannot be watched: %(cause)s.")
            cause = str(error.strerror).lower()
            raise AgainstRule(
                problem % {"path": self.path, "cause": cause}, field="folder"
            ) from None
        return files

    def may_matter(self, changed: str) -> bool:
        """Whether an event about this full path is worth a look."""
        if not Path(changed).is_relative_to(self.path):
            return False
        parts = Path(changed).relative_to(self.path).parts
        steps = ("/".join(parts[: end + 1]) for end in range(len(parts)))
        return len(parts) <= self.depth + 1 and not any(_matches(s, self.ignored) for s in steps)

    def _is_wanted(self, name: str) -> bool:
        return not self.patterns or _matches(name, self.patterns)

    def _entries(self, folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + entry.name
                if _matches(name, self.ignored):
                    continue
                yield name, entry
                if entry.is_dir(follow_symlinks=False) and prefix.count("/") < self.depth:
                    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                        yield from self._entries(Path(entry.path), f"{name}/")


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    """In any letter case. A pattern with a slash starts at the watched folder; others fit names."""
    parts = name.lower().split("/")
    return any(
        _fits(parts, pattern.removeprefix("./").lstrip("/").split("/"))
        if "/" in (pattern := each.lower().rstrip("/"))
        else fnmatchcase(parts[-1], pattern)
        for each in patterns
    )


def _fits(parts: list[str], steps: list[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}
    return len(parts) in reached


def _printable(name: str) -> str:
    """A name may hold bytes that are not text, and line breaks."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return text.replace("\n", "\\n").replace("\r", "\\r")
