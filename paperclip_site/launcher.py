"""Runs Paperclip's processes in the foreground, and restarts any that dies.

They are forked from one process that has already loaded the code, so they start at once and share
its memory. Each leads a process group, which goes down as a whole when the launcher does.
"""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.util import register_after_fork

from django.db import connections

log = logging.getLogger(__name__)

RESTART_PAUSE_SECONDS = 1
_SIGNALS = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM}


@dataclass
class Service:
    name: str
    run: Callable[[], object]
    # At shutdown, lower turns go first. A service with patience gets SIGTERM and that long.
    stop_turn: int
    patience: float = 0
    # A chore is meant to end, and is started again after this many seconds.
    every: float | None = None
    pid: int | None = None
    due: float = 0


class Launcher:
    def __init__(self, services: list[Service]) -> None:
        self._services = services
        self._stop_requests = 0
        self._lifeline, self._lifeline_end = os.pipe()

    def run(self, on_started: Callable[[], object]) -> None:
        connections.close_all()
        gc.collect()
        gc.freeze()  # or each child's collector would touch, and so copy, every shared page
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        for service in self._services:
            service.due = time.monotonic() + (service.every or 0)
        self._start_what_is_due()
        on_started()
        while not self._stop_requests:
            self._start_what_is_due()
            self._hear(signal.sigwait(_SIGNALS))
        self._shut_down()

    def _start_what_is_due(self) -> None:
        for service in self._services:
            if service.pid is None and service.due <= time.monotonic():
                self._start(service)
        if waiting := [service.due for service in self._services if service.pid is None]:
            signal.setitimer(signal.ITIMER_REAL, max(min(waiting) - time.monotonic(), 0.01))

    def _start(self, service: Service) -> None:
        service.due = time.monotonic() + (service.every or RESTART_PAUSE_SECONDS)
        if pid := os.fork():
            service.pid = pid
            with suppress(OSError):
                os.setpgid(pid, pid)
            return
        try:
            os.setpgid(0, 0)
            os.close(self._lifeline_end)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            self._watch_launcher()
            # The task cluster's own children must notice too, in case their parent died first.
            register_after_fork(self, Launcher._watch_launcher)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            service.run()
        except Exception:
            log.exception("The %s process failed.", service.name)
        finally:
            os._exit(0)

    def _watch_launcher(self) -> None:
        def die_with_it() -> None:
            os.read(self._lifeline, 1)
            os.killpg(0, signal.SIGKILL)

        threading.Thread(target=die_with_it, daemon=True).start()

    def _hear(self, number: int) -> None:
        self._stop_requests += number not in (signal.SIGCHLD, signal.SIGALRM)
        with suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                for service in self._services:
                    if service.pid == pid:
                        service.pid = None
                        _signal_group(pid, signal.SIGKILL)
                        if not (service.every or self._stop_requests):
                            log.warning("The %s process ended, and is restarted.", service.name)

    def _shut_down(self) -> None:
        """A second Ctrl-C skips the waiting. Agents then live on, and are adopted next time."""
        for turn in sorted({service.stop_turn for service in self._services}):
            stopping = [service for service in self._services if service.stop_turn == turn]
            deadline = time.monotonic() + max(service.patience for service in stopping)
            for service in stopping:
                _signal_group(service.pid, signal.SIGTERM if service.patience else signal.SIGKILL)
            while any(service.pid for service in stopping):
                if time.monotonic() > deadline or self._stop_requests > 1:
                    for service in stopping:
                        _signal_group(service.pid, signal.SIGKILL)
                time.sleep(0.02)
                while signal.sigpending() & _SIGNALS:
                    self._hear(signal.sigwait(_SIGNALS))


def _signal_group(pid: int | None, number: int) -> None:
    if pid:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, number)
