"""The three files through which a detached run speaks to its supervisor.

`.stdout` and `.stderr` are each written, and locked, by a `cat` that copies from the run's pipe.
`.state` is locked by the launching worker and then by the run's wrapper; it holds a line with
their process ids, then one with the exit code. A lock is proof of life that no reused process id
can fake, and the kernel lifts it whatever way its holder dies.
"""

import ctypes
import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.conf import settings

from runs.engine.folders import tmp_folder

STREAMS = ("stdout", "stderr")
PUNCH_HOLE = 0x03  # FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE
_libc = ctypes.CDLL(None)


def spool_folder() -> Path:
    return Path(settings.HOME, "spools")


@dataclass(frozen=True)
class State:
    is_held: bool
    wrapper: int | None = None
    copiers: tuple[int, ...] = ()
    exit_code: int | None = None


class Spool:
    def __init__(self, run_id: UUID) -> None:
        self.run_id = run_id
        self._stem = f"{spool_folder()}/{run_id}."

    @contextmanager
    def claim(self, name: str = "state") -> Iterator[int]:
        """An empty file, locked until this descriptor and all copies of it are closed."""
        descriptor = os.open(self._stem + name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.ftruncate(descriptor, 0)
            yield descriptor
        finally:
            os.close(descriptor)

    def is_held(self, name: str) -> bool:
        try:
            with open(self._stem + name, "rb", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def state(self) -> State:
        is_held = self.is_held("state")  # first, so that an exit just after it is still read
        *lines, _unfinished = self.read("state", 0, 200).split(b"\n")
        if not lines:
            return State(is_held)
        wrapper, *copiers = map(int, lines[0].split())
        return State(is_held, wrapper, tuple(copiers), int(lines[1]) if lines[1:] else None)

    def read(self, name: str, offset: int, size: int) -> bytes:
        try:
            with open(self._stem + name, "rb", buffering=0) as file:
                waiting = os.fstat(file.fileno()).st_size - offset
                return os.pread(file.fileno(), min(size, waiting), offset) if waiting > 0 else b""
        except FileNotFoundError:
            return b""

    def erase(self, name: str, end: int) -> None:
        """Blank what has been stored, which may hold secrets. Only Linux can, while it is open."""
        if sys.platform == "linux":
            with open(self._stem + name, "r+b", buffering=0) as file:
                _libc.fallocate(file.fileno(), PUNCH_HOLE, ctypes.c_long(0), ctypes.c_long(end))

    def size(self, name: str) -> int:
        try:
            return os.stat(self._stem + name).st_size
        except FileNotFoundError:
            return 0

    def remove(self) -> None:
        _remove_tree(tmp_folder(self.run_id))
        for name in (*STREAMS, "state"):
            with suppress(FileNotFoundError):
                os.unlink(self._stem + name)


def _remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave folders that even their owner may not write to
        for parent, names, _files in os.walk(folder):
            for path in (os.path.join(parent, name) for name in names):
                if stat.S_ISDIR(os.lstat(path).st_mode):
                    os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)
