"""Starts a run as a process that outlives every process of ours.

    sh (wrapper, adopts orphans)
    ├── cat, cat   copy the two pipes to the spools; outside the confinement
    └── the agent's program, and all that it starts

The output goes through pipes because `echo … > /dev/stderr` would truncate a plain file.
"""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import NoReturn

from runs.adapters.base import Command
from runs.engine.launch_plan import LaunchPlan
from runs.engine.spool import Spool

PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 126
_libc = ctypes.CDLL(None, use_errno=True)

# Its standard input is the state file. It then stays, stopped, so that whatever the program left
# behind is still its descendant when the supervisor comes to end it.
WRAPPER = """
trap : TERM INT HUP PIPE
prompt=$1; shift
"$@" <"$prompt"
code=$?
exec >&- 2>&-
echo $code >&0
while :; do kill -STOP $$; done
"""


def spawn(plan: LaunchPlan, spool: Spool, state: int) -> None:
    prompt = plan.tmp / "prompt"
    prompt.write_text(plan.command.stdin, encoding="utf-8")
    sandbox = plan.sandbox
    argv = ["/bin/sh", "-c", WRAPPER, "paperclip-run", str(prompt), *plan.command.argv]

    with spool.claim("stdout") as stdout, spool.claim("stderr") as stderr, ExitStack() as stack:
        enter_sandbox = stack.enter_context(sandbox.prepared()) if sandbox else None

        def become_wrapper() -> None:
            if _libc.fork():  # os.fork would run Python's hooks, which cost more than the fork
                os._exit(0)
            os.setsid()
            os.umask(0o022)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            copiers = [_copy(1, stdout), _copy(2, stderr)]
            os.write(0, " ".join(map(str, [os.getpid(), *copiers])).encode() + b"\n")
            try:
                if sys.platform == "linux":
                    _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
                if enter_sandbox:
                    enter_sandbox()
                _furnish(plan.command)
            except Exception as error:
                _give_up(error)

        subprocess.run(
            sandbox.wrap(argv) if sandbox else argv,
            stdin=state,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=plan.cwd,
            env=plan.command.env,
            preexec_fn=become_wrapper,
            check=True,
        )


def _copy(descriptor: int, spool_file: int) -> int:
    """Make the descriptor a pipe that a new `cat` copies to the file. Returns its process id."""
    source, sink = os.pipe()
    actions = [
        (os.POSIX_SPAWN_DUP2, source, 0),
        (os.POSIX_SPAWN_DUP2, spool_file, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    pid = os.posix_spawnp("cat", ["cat"], {}, file_actions=actions, setpgroup=0)
    os.dup2(sink, descriptor)
    return pid


def _furnish(command: Command) -> None:
    for path, text in command.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8")
    for link, login in command.logins.items():
        if not (link.is_symlink() and link.readlink() == login):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            with suppress(FileExistsError):  # another run of this agent was quicker
                link.symlink_to(login)


def _give_up(error: Exception) -> NoReturn:
    os.write(2, f"The run could not be set up: {error}\n".encode(errors="replace"))
    os.write(0, f"{CANNOT_START}\n".encode())
    os._exit(CANNOT_START)
