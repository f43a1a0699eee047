"""The standing jobs that mostly sleep, and so share a process: notices out, and folders watched."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from agents.routines.watcher import Watcher
from companies.notices.courier import Courier

log = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 3


def start_errands() -> list[threading.Thread]:
    turns = [Courier().turn, Watcher().turn]
    threads = [threading.Thread(target=_repeat, args=[turn], daemon=True) for turn in turns]
    for thread in threads:
        thread.start()
    return threads


def run_errands() -> None:
    for thread in start_errands():
        thread.join()


def _repeat(turn: Callable[[], None]) -> None:
    while True:
        try:
            turn()
        except Exception:
            log.exception("An errand failed, and is tried again.")
            connection.close()
            time.sleep(PAUSE_AFTER_FAILURE_SECONDS)
