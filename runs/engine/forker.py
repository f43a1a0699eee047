"""A small process that forks runs for a worker, and ends with it.

Between fork and exec a run must be detached, confined and furnished. Done in the worker, the fork
alone would cost more than the rest of a start, so this program imports as little as it can.
"""

import ctypes
import fcntl
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

import paperclip_kit.files  # noqa: F401  (orders name its functions)
from paperclip_kit.report import SETUP_FAILED, SETUP_WORDS

PR_SET_CHILD_SUBREAPER = 36
MAX_DESCRIPTORS = 32
FIRST_LENT = 3
CAT = ["/bin/cat"]  # it runs unconfined, and PATH may hold a folder that agents write to
MAY_BE_IGNORED = ("SIGCHLD", "SIGHUP", "SIGINT", "SIGPIPE", "SIGTERM", "SIGXFSZ")
_libc = ctypes.CDLL(None, use_errno=True)

if sys.platform == "linux":
    from py_landlock import landlock_sys
    from py_landlock.prctl import set_no_new_privs


class Order(NamedTuple):
    """It travels with descriptors: the three spools, any Landlock rules, and those to lend."""

    argv: list[str]
    env: dict[str, str]
    cwd: Path
    has_rules: bool
    stderr_copier: list[str]  # it is lent the remaining descriptors, from FIRST_LENT on
    furnishing: list[Callable[[], object]]


def send(line: socket.socket, order: Order, descriptors: list[int]) -> None:
    message = pickle.dumps(order)
    socket.send_fds(line, [len(message).to_bytes(8)], descriptors)
    line.sendall(message)


def serve() -> None:
    line = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        size, descriptors, *_ = socket.recv_fds(line, 8, MAX_DESCRIPTORS)
        if not size:
            return
        order = pickle.loads(line.recv(int.from_bytes(size), socket.MSG_WAITALL))
        # Twice, so that the run is nobody's descendant. os.fork would run Python's hooks.
        if _libc.fork() == 0:
            try:
                if _libc.fork() == 0:
                    _become_run(order, descriptors)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


def _become_run(order: Order, received: list[int]) -> NoReturn:
    os.setsid()
    os.umask(0o022)
    for name in MAY_BE_IGNORED:
        signal.signal(signal.Signals[name], signal.SIG_DFL)
    state, stdout, stderr, *rest = map(_out_of_the_way, received)
    rules = rest.pop(0) if order.has_rules else None
    os.dup2(state, 0)
    copiers = [_copy(1, stdout, CAT, []), _copy(2, stderr, order.stderr_copier, rest)]
    os.write(0, " ".join(map(str, [os.getpid(), *copiers])).encode() + b"\n")
    try:
        os.chdir(order.cwd)
        if sys.platform == "linux":
            _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            if rules is not None:
                _confine(rules)
        for step in order.furnishing:
            step()
        os.execve(order.argv[0], order.argv, order.env)
    except Exception as error:
        os.write(2, f"{SETUP_WORDS} {error}\n".encode(errors="replace"))
        os.write(0, f"{SETUP_FAILED}\n".encode())
        os._exit(SETUP_FAILED)


def _out_of_the_way(descriptor: int) -> int:
    """A copy that no program inherits, numbered above those that are lent."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 2 * MAX_DESCRIPTORS)
    os.close(descriptor)
    return moved


def _copy(descriptor: int, spool_file: int, argv: list[str], lent: list[int]) -> int:
    """Make the descriptor a pipe that a new program copies to the file. Returns its process id."""
    source, sink = os.pipe()
    actions = [
        (os.POSIX_SPAWN_DUP2, source, 0),
        (os.POSIX_SPAWN_DUP2, spool_file, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        *((os.POSIX_SPAWN_DUP2, each, number) for number, each in enumerate(lent, FIRST_LENT)),
    ]
    pid = os.posix_spawn(argv[0], argv, {}, file_actions=actions, setpgroup=0)
    os.dup2(sink, descriptor)
    return pid


def _confine(rules: int) -> None:
    """This process and all that it starts, for good."""
    set_no_new_privs()
    landlock_sys.restrict_self(landlock_sys.RulesetFd(rules), None)
    # With root's capabilities a run could read the server's memory through /proc.
    version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
    if _libc.capset(version_3, (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "Capabilities could not be dropped")
