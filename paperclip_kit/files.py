"""Files in folders that an agent can write to. No link is followed, and nothing blocks.

Every path is absolute, and is refused if any step of it is a link.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_FOLDER = os.O_DIRECTORY | os.O_NOFOLLOW
# On Linux this passes through folders that a confined process may not list.
_PASSING = _FOLDER | getattr(os, "O_PATH", os.O_RDONLY)


@contextmanager
def _opened(folder: Path, *, create: bool = False) -> Iterator[int]:
    descriptor = os.open("/", _PASSING)
    try:
        for name in folder.parts[1:]:
            try:
                inner = os.open(name, _PASSING, dir_fd=descriptor)
            except FileNotFoundError:
                if not create:
                    raise
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
                inner = os.open(name, _PASSING, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    with _opened(folder, create=True):
        pass


def read(path: Path, *, offset: int = 0, most: int = 2**20) -> bytes | None:
    """None unless a plain file is there."""
    with suppress(OSError), _opened(path.parent) as folder:
        file = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            facts = os.fstat(file)
            if stat.S_ISREG(facts.st_mode):
                return os.pread(file, max(min(most, facts.st_size - offset), 0), offset)
        finally:
            os.close(file)
    return None


def entries(folder: Path, most: int) -> list[tuple[Path, os.stat_result]]:
    """What is in the folder, or nothing if it is none."""
    found = []
    with suppress(OSError), _opened(folder) as passing:
        descriptor = os.open(".", _FOLDER, dir_fd=passing)
        try:
            with os.scandir(descriptor) as listing:
                for _, entry in zip(range(most), listing, strict=False):
                    with suppress(FileNotFoundError):
                        found.append((folder / entry.name, entry.stat(follow_symlinks=False)))
        finally:
            os.close(descriptor)
    return found


@contextmanager
def _replacing(path: Path) -> Iterator[tuple[int, str]]:
    """Yields the folder and a new name in it, which then takes the place of `path` in one step."""
    with _opened(path.parent, create=True) as folder:
        draft = f".{os.urandom(8).hex()}"
        yield folder, draft
        try:
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        except IsADirectoryError:
            shutil.rmtree(path.name, dir_fd=folder)
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)


def write(path: Path, content: bytes, *, is_durable: bool = False) -> None:
    with _replacing(path) as (folder, draft):
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(draft, flags, 0o600, dir_fd=folder), "wb") as file:
            file.write(content)
            if is_durable:
                file.flush()
                os.fsync(file)


def link(path: Path, target: Path) -> None:
    with _replacing(path) as (folder, draft):
        os.symlink(target, draft, dir_fd=folder)


def remove(path: Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError), _opened(path.parent) as folder:
        if stat.S_ISDIR(os.lstat(path.name, dir_fd=folder).st_mode):
            shutil.rmtree(path.name, dir_fd=folder)
        else:
            os.unlink(path.name, dir_fd=folder)
