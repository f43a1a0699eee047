"""Starts a run as a process that outlives every process of ours.

    sh (wrapper, adopts orphans)
    ├── cat, cat   copy the two pipes to the spools; outside the confinement
    └── the agent's program, and all that it starts

The output goes through pipes because `echo … > /dev/stderr` would truncate a plain file.
A run that borrows a login has its keeper, `paperclip_kit.logins`, in place of the second `cat`.
"""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from django.conf import settings

from paperclip_kit import files
from paperclip_kit.logins import Borrowing
from runs.adapters.base import Command
from runs.adapters.host import loan_of
from runs.adapters.reports import kit_program
from runs.engine import forker
from runs.engine.launch_plan import LaunchPlan
from runs.engine.spool import Spool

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


class _Forker:
    """This process's line to its forker, which is started on first use and again if it dies."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def send(self, order: forker.Order, descriptors: list[int]) -> None:
        with self._turn:
            if self._process is None or self._process.poll() is not None:
                self._start()
            forker.send(self._line, order, descriptors)

    def _start(self) -> None:
        self._line, far_end = socket.socketpair()
        paths = [str(settings.BASE_DIR), *filter(os.path.isabs, sys.path)]
        program = (
            f"import sys; sys.path[:] = {paths!a}; from {forker.__name__} import serve; serve()"
        )
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", program],
                stdin=far_end.fileno(),
                cwd="/",
            )


_forker = _Forker()


def spawn(plan: LaunchPlan, spool: Spool, state: int) -> None:
    """Returns before the run starts. Its spools stay locked meanwhile, and tell the rest."""
    prompt = plan.tmp / "prompt"
    command, sandbox = plan.command, plan.sandbox
    prompt.write_text(command.stdin, encoding="utf-8")
    argv = ["/bin/sh", "-c", WRAPPER, "paperclip-run", str(prompt), *command.through, *command.argv]
    with spool.claim("stdout") as stdout, spool.claim("stderr") as stderr, ExitStack() as stack:
        borrowed = [
            stack.enter_context(loan_of(login).taken(link))
            for link, login in command.logins.items()
        ]
        rules = stack.enter_context(sandbox.prepared()) if sandbox else []
        order = forker.Order(
            argv=sandbox.wrap(argv) if sandbox else argv,
            env=command.env,
            cwd=plan.cwd,
            has_rules=bool(rules),
            stderr_copier=_keeper(borrowed) if borrowed else forker.CAT,
            furnishing=list(_furnishing(command)),
        )
        _forker.send(order, [state, stdout, stderr, *rules, *(each.hold for each in borrowed)])


def _keeper(borrowed: list[Borrowing]) -> list[str]:
    lent = (replace(each, hold=number) for number, each in enumerate(borrowed, forker.FIRST_LENT))
    python, *rest = kit_program("logins", *(text for each in lent for text in each.as_text()))
    return [python, "-I", "-S", *rest]


def _furnishing(command: Command) -> Iterator[Callable[[], object]]:
    """Steps that touch an agent's folders, and so are taken inside its confinement."""
    for path in command.removed:
        yield partial(files.remove, path)
    for path, text in command.files.items():
        yield partial(files.write, path, text.encode())
    for link, folder in command.links.items():
        yield partial(files.make_folder, folder)
        yield partial(files.link, link, folder)
    for link, login in command.logins.items():
        yield partial(files.link, link, loan_of(login).copy)
