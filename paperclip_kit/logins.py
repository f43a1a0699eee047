"""Lends a login file of the host's to runs, and hands back the tokens that they renew.

A link to the file itself would not do. Claude Code and Gemini CLI rename a new file over the link,
and Codex and Pi make locks and drafts beside its target, in a folder whose settings no run may
change. So all live runs share one working copy, in a folder where they can take the same locks.
A keeper beside each run holds it in step with the host's file, and the last one deletes it.

As a program this is the keeper. It runs outside the confinement and copies its input to its
output, so it lasts exactly as long as its run, whatever becomes of the server.
"""

import fcntl
import hashlib
import json
import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paperclip_kit import files

LOOK_SECONDS = 0.05
SECONDS_TO_WRITE = 2  # after this, a copy that makes no sense is not merely half written


@dataclass(frozen=True)
class Loan:
    original: Path
    folder: Path

    @property
    def copy(self) -> Path:
        """Runs may write to its folder, and to nothing else of the loan."""
        return self.folder / "shared" / self.original.name

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with open(self.folder / "turn", "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def taken(self, link: Path) -> Iterator["Borrowing"]:
        """The copy stays until every process has closed the descriptor that this yields."""
        files.make_folder(self.folder)
        with open(self.folder / "borrowers", "ab") as hold:
            with self._turn():
                fcntl.flock(hold, fcntl.LOCK_SH)
                self._settle(link)
            yield Borrowing(self, link, hold.fileno())

    def keep_in_step(self, link: Path) -> None:
        with self._turn():
            self._settle(link)

    def give_back(self, link: Path, hold: int) -> None:
        with self._turn(), open(hold, "ab"), suppress(BlockingIOError):
            self._settle(link)
            fcntl.flock(hold, fcntl.LOCK_EX | fcntl.LOCK_NB)
            files.remove(self.copy.parent)

    def _settle(self, link: Path) -> None:
        if (renewed := files.read(link)) is not None:  # the program put a file in the link's place
            if _changed_at(link) >= _changed_at(self.original):
                files.write(self.copy, renewed)
            files.link(link, self.copy)
        original, copy = files.read(self.original), files.read(self.copy)
        if original is None:  # the person signed out
            files.remove(self.copy)
        elif copy is None or files.read(self.folder / "lent") != _digest(original):
            files.write(self.copy, original)
            files.write(self.folder / "lent", _digest(original))
        elif copy != original:
            self._hand_back(original, copy)

    def _hand_back(self, original: bytes, copy: bytes) -> None:
        renewed = renewal(original, copy) if self.original.suffix == ".json" else None
        if renewed is None:
            if time.time() - _changed_at(self.copy) > SECONDS_TO_WRITE:
                files.write(self.copy, original)
        elif renewed != original:
            files.write(self.original, renewed, is_durable=True)
            files.write(self.folder / "lent", _digest(renewed))


@dataclass(frozen=True)
class Borrowing:
    loan: Loan
    link: Path
    hold: int

    def as_text(self) -> list[str]:
        return list(map(str, [self.loan.original, self.loan.folder, self.link, self.hold]))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _changed_at(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:
        return 0


def renewal(original: bytes, copy: bytes) -> bytes | None:
    """What the host's file becomes, given what a run made of it. None if that is no login."""
    try:
        before = json.loads(original)
    except ValueError:
        return copy or None  # a bare token
    try:
        after = json.loads(copy)
        if type(after) is not type(before):
            return None
        kept = _renewed(before, after)
    except (ValueError, RecursionError):
        return None
    return original if kept == before else json.dumps(kept, indent=2).encode()


def _renewed(before: Any, after: Any) -> Any:
    """A renewal changes plain values. It adds no account, removes none, and sets no address or
    command (Pi runs a value that starts with "!"), which the person's own program would obey."""
    if isinstance(before, dict) and isinstance(after, dict):
        added = {key: value for key, value in after.items() if _is_plain(value)}
        return added | {key: _renewed(old, after.get(key, old)) for key, old in before.items()}
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return list(map(_renewed, before, after))
    is_emptied = after in (None, "")
    return after if _is_plain(before) and _is_plain(after) and not is_emptied else before


def _is_plain(value: Any) -> bool:
    if isinstance(value, str):
        return not (value.lstrip().startswith("!") or "://" in value)
    return not isinstance(value, dict | list)


def keep(borrowed: list[Borrowing]) -> None:
    output, due = sys.stdout.buffer, 0.0
    while True:
        if select.select([0], [], [], LOOK_SECONDS)[0]:
            if not (data := os.read(0, 2**16)):
                break
            output.write(data)
            output.flush()
        if time.monotonic() >= due:
            due = time.monotonic() + LOOK_SECONDS
            for each in borrowed:
                with suppress(OSError):  # said below, if it lasts
                    each.loan.keep_in_step(each.link)
    for each in borrowed:
        try:
            each.loan.give_back(each.link, each.hold)
        except OSError as error:
            print(f"The login could not be saved to {each.loan.original}: {error}", flush=True)


if __name__ == "__main__":
    fours = zip(*[iter(sys.argv[1:])] * 4, strict=True)
    keep([Borrowing(Loan(Path(a), Path(b)), Path(link), int(hold)) for a, b, link, hold in fours])
