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


def run_listeners() -> None:
    threading.Thread(target=_repeat, args=[Courier().turn], daemon=True).start()
    _repeat(Watcher().turn)


def _repeat(turn: Callable[[], None]) -> None:
    while True:
        try:
            turn()
        except Exception:
            log.exception("%s failed, and is tried again.", turn.__qualname__)
            connection.close()
            time.sleep(PAUSE_AFTER_FAILURE_SECONDS)
