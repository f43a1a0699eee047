"""What the readers of command-line agents share."""

import json
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from django.utils.translation import gettext as _

from companies.base.api.wire import Json
from paperclip_kit import files
from runs.adapters.base import Cause, Failure, Reader
from runs.adapters.causes import provider_failure

MAX_ENTRIES = 2000
MAX_DEPTH = 5
BYTES_PER_LOOK = 16 * 2**20


def micros_of(dollars: float | None) -> int | None:
    return None if dollars is None else max(round(dollars * 1_000_000), 0)


def out_of_turns() -> Failure:
    return Failure(Cause.TURN_LIMIT, _("The run used all its turns."))


class ModelReader(Reader):
    """For a program whose exit code alone does not say that the work was done."""

    runtime: ClassVar[str]

    def failed(self, text: str, status: int | None = None) -> Failure:
        """From the provider's or the program's words, never the model's."""
        return provider_failure(self.runtime, text, status)

    def conclude(self, exit_code: int | None, stdout: str, stderr: str) -> Failure | None:
        if exit_code == 0 and not (self.has_result or self.failure):
            return Failure(
                Cause.NO_RESULT, _("%(runtime)s gave no result.") % {"runtime": self.runtime}
            )
        return super().conclude(exit_code, stdout, stderr)

    def explain_exit(self, exit_code: int | None, stderr: str) -> Failure:
        return self.failed(stderr[-500:].strip() or f"It exited with code {exit_code}.")


class Tail:
    """The new lines of the `.jsonl` files under a folder that the agent can write to."""

    def __init__(self, folder: str, since: float) -> None:
        self._folder, self._since = folder, since - 2  # some file systems round times down
        self._offsets: dict[Path, tuple[int, int]] = {}  # the file's inode, and how much is read

    def records(self, *wanted: bytes) -> Iterator[Json]:
        """Those whose line holds one of the wanted words."""
        room = BYTES_PER_LOOK
        for path, inode, size in self._files():
            known, offset = self._offsets.get(path, (inode, 0))
            offset = offset if known == inode and offset <= size else 0
            if room <= 0 or offset == size:
                continue
            data = files.read(path, offset=offset, most=BYTES_PER_LOOK) or b""
            room -= len(data)
            whole = data.rfind(b"\n") + 1 or (len(data) if len(data) == BYTES_PER_LOOK else 0)
            self._offsets[path] = (inode, offset + whole)
            for line in data[:whole].split(b"\n"):
                if any(word in line for word in wanted):
                    with suppress(ValueError, RecursionError):
                        if isinstance(record := json.loads(line), dict):
                            yield record

    def _files(self) -> Iterator[tuple[Path, int, int]]:
        folders, room = [(Path(self._folder), 0)] if self._folder else [], MAX_ENTRIES
        for folder, depth in folders:
            for path, facts in files.entries(folder, room):
                room -= 1
                if stat.S_ISDIR(facts.st_mode) and depth < MAX_DEPTH:
                    folders.append((path, depth + 1))
                elif path.suffix == ".jsonl" and facts.st_mtime >= self._since:
                    yield path, facts.st_ino, facts.st_size
