"""Starts a run as a process that outlives every process of ours.

    sh (wrapper, adopts orphans)
    ├── cat, cat   copy the two pipes to the spools; outside the confinement
    └── the agent's program, and all that it starts

The output goes through pipes because `echo … > /dev/stderr` would truncate a plain file.
A run that borrows a login has its keeper, `paperclip_kit.logins`, in place of the second `cat`.
"""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from typing import NoReturn

from paperclip_kit import files
from paperclip_kit.logins import Borrowing
from paperclip_kit.report import SETUP_FAILED, SETUP_WORDS
from runs.adapters.base import Command
from runs.adapters.host import loan_of
from runs.adapters.reports import kit_program
from runs.engine.launch_plan import LaunchPlan
from runs.engine.spool import Spool

PR_SET_CHILD_SUBREAPER = 36
CAT = ["/bin/cat"]  # it runs unconfined, and PATH may hold a folder that agents write to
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
    command, sandbox = plan.command, plan.sandbox
    prompt.write_text(command.stdin, encoding="utf-8")
    argv = ["/bin/sh", "-c", WRAPPER, "paperclip-run", str(prompt), *command.through, *command.argv]

    with spool.claim("stdout") as stdout, spool.claim("stderr") as stderr, ExitStack() as stack:
        borrowed = [
            stack.enter_context(loan_of(login).taken(link))
            for link, login in command.logins.items()
        ]
        enter_sandbox = stack.enter_context(sandbox.prepared()) if sandbox else None

        def become_wrapper() -> None:
            if _libc.fork():  # os.fork would run Python's hooks, which cost more than the fork
                os._exit(0)
            os.setsid()
            os.umask(0o022)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            copiers = [
                _copy(1, stdout, CAT),
                _copy(2, stderr, _keeper(borrowed) if borrowed else CAT),
            ]
            os.write(0, " ".join(map(str, [os.getpid(), *copiers])).encode() + b"\n")
            try:
                if sys.platform == "linux":
                    _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
                if enter_sandbox:
                    enter_sandbox()
                _furnish(command)
            except Exception as error:
                _give_up(error)

        subprocess.run(
            sandbox.wrap(argv) if sandbox else argv,
            stdin=state,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=plan.cwd,
            env=command.env,
            preexec_fn=become_wrapper,
            check=True,
        )


def _copy(descriptor: int, spool_file: int, argv: list[str]) -> int:
    """Make the descriptor a pipe that a new program copies to the file. Returns its process id."""
    source, sink = os.pipe()
    actions = [
        (os.POSIX_SPAWN_DUP2, source, 0),
        (os.POSIX_SPAWN_DUP2, spool_file, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    pid = os.posix_spawn(argv[0], argv, {}, file_actions=actions, setpgroup=0)
    os.dup2(sink, descriptor)
    return pid


def _keeper(borrowed: list[Borrowing]) -> list[str]:
    for each in borrowed:
        os.set_inheritable(each.hold, True)
    python, *rest = kit_program("logins", *(text for each in borrowed for text in each.as_text()))
    return [python, "-I", "-S", *rest]


def _furnish(command: Command) -> None:
    for path in command.removed:
        files.remove(path)
    for path, text in command.files.items():
        files.write(path, text.encode())
    for link, folder in command.links.items():
        files.make_folder(folder)
        files.link(link, folder)
    for link, login in command.logins.items():
        files.link(link, loan_of(login).copy)


def _give_up(error: Exception) -> NoReturn:
    os.write(2, f"{SETUP_WORDS} {error}\n".encode(errors="replace"))
    os.write(0, f"{SETUP_FAILED}\n".encode())
    os._exit(SETUP_FAILED)
