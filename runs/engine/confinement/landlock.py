"""Confinement on Linux. Landlock needs no privilege, and can only grant.

So "everything but this" is spelt by granting, at each level above a protected path, its siblings.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from py_landlock import AccessFs, LandlockError, Scope
from py_landlock import landlock_sys as kernel
from py_landlock.abi import ABIVersion, get_supported_fs, get_supported_scope

from runs.engine.confinement.paths import code_paths, hidden_paths, temporary_paths

CONNECT = 1 << 16  # LANDLOCK_ACCESS_FS_RESOLVE_UNIX, which the binding does not know yet
CONNECT_ABI = 9
LIST = int(AccessFs.READ_DIR)
READ = int(AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE)
WRITE = int(~(AccessFs.MAKE_BLOCK | AccessFs.MAKE_CHAR))
ON_FILES = CONNECT | int(
    AccessFs.EXECUTE
    | AccessFs.READ_FILE
    | AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.IOCTL_DEV
)
# Not all of /dev: root could read the database from the disk's device.
DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"]
NAME_SERVICES = ["/run/systemd/resolve", "/run/systemd/userdb", "/run/nscd"]


@cache
def abi() -> int:
    try:
        return kernel.get_abi_version()
    except LandlockError:
        return 0


def is_available() -> bool:
    # Before version 3 (Linux 6.2) a run could truncate any file, the database included.
    return abi() >= 3


def gaps() -> Iterator[str]:
    if abi() < 6:
        yield "Agents can signal this user's other processes. Linux 6.12 or newer prevents it."
    if abi() < CONNECT_ABI:
        yield (
            "Agents can connect to Unix sockets such as Docker's or PostgreSQL's. Run Paperclip "
            f"as a user without access to those, or on a kernel with Landlock {CONNECT_ABI}."
        )


def _around(root: str, excluded: Collection[str], access: int) -> Iterator[tuple[str, int]]:
    """Grants that cover all of `root` but the excluded paths."""
    prefix = root.rstrip("/") + "/"
    if any(prefix.startswith(path + "/") for path in excluded):
        return
    below = [path for path in excluded if path.startswith(prefix)]
    if not below:
        yield root, access
        return
    if not any(map(os.path.isdir, below)):
        yield root, LIST
    try:
        # A link is judged by where it leads, so it needs no grant.
        names = [entry.name for entry in os.scandir(root) if not entry.is_symlink()]
    except OSError:
        return
    on_the_way = {path[len(prefix) :].partition("/")[0] for path in below}
    for name in names:
        if name in on_the_way:
            yield from _around(prefix + name, below, access)
        else:
            yield prefix + name, access


@dataclass(frozen=True)
class Sandbox:
    own: list[Path]  # writable, even inside a hidden folder
    added: list[Path]  # writable, apart from what is hidden or is our code

    def _grants(self) -> Iterator[tuple[str, int]]:
        hidden = [str(path) for path in hidden_paths()]
        read_only = hidden + [str(path) for path in code_paths()]
        yield from _around("/", [*hidden, "/dev"], READ)
        for folder in temporary_paths():
            yield from _around(str(folder), read_only, WRITE)
        for folder in self.added:
            yield from _around(str(folder), read_only, WRITE | CONNECT)
        yield from ((os.path.realpath(path), WRITE | CONNECT) for path in self.own)
        yield from ((f"/dev/{name}", WRITE & ON_FILES) for name in DEVICES)
        yield from ((path, CONNECT) for path in NAME_SERVICES)

    @contextmanager
    def prepared(self) -> Iterator[list[int]]:
        """Yields the descriptor of the rules that a new process confines itself with."""
        version = ABIVersion(abi())
        handled = int(get_supported_fs(version)) | (CONNECT if version >= CONNECT_ABI else 0)
        scoped = get_supported_scope(version) & (Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
        rules = kernel.create_ruleset(kernel.RulesetAttr(handled, 0, scoped))
        granted: dict[str, int] = defaultdict(int)
        try:
            for path, access in self._grants():
                granted[path] |= access & handled
            for path, access in granted.items():
                _grant(rules, path, access)
            yield [rules]
        finally:
            os.close(rules)

    def wrap(self, argv: list[str]) -> list[str]:
        return argv


def _grant(rules: kernel.RulesetFd, path: str, access: int) -> None:
    try:
        target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    try:
        mode = os.fstat(target).st_mode
        if not stat.S_ISDIR(mode):
            access &= ON_FILES
        if access and not stat.S_ISLNK(mode):
            kernel.add_rule(rules, kernel.PathBeneathAttr(access, target))
    finally:
        os.close(target)
