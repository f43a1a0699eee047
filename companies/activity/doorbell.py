"""Tells other processes to look at the database. A lost ring costs time, never data.

On PostgreSQL a ring is a NOTIFY. On SQLite each listener owns a named pipe in the data folder:
unlike a socket's, its path may be of any length, and confinement guards it like any file.
"""

import errno
import logging
import os
import select
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol
from uuid import uuid4

from django.conf import settings
from django.db import connection, transaction

from companies.base.writes import before_commit

log = logging.getLogger(__name__)

TASKS = "tasks"  # for the django-q2 cluster: a task was queued
RUNS = "runs"  # for supervisors: a live run, or just the named one, has begun or may have to stop
LIVE = "live"  # for web processes: the named company has new events


def ring(topic: str, note: str = "") -> None:
    """Ring when the open transaction commits. Call it inside `writing()`."""
    before_commit(("ring", topic, note), partial(ring_now, topic, note))


def ring_now(topic: str, note: str = "") -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_notify(%s, %s)", [f"paperclip_{topic}", note])
    else:
        transaction.on_commit(lambda: _write_to_pipes(topic, note), robust=True)


def _folder(topic: str) -> Path:
    return Path(settings.HOME, "bells", topic)


def _write_to_pipes(topic: str, note: str) -> None:
    try:
        pipes = [entry.path for entry in os.scandir(_folder(topic)) if entry.name[0] != "."]
    except FileNotFoundError:
        return
    for pipe in pipes:
        try:
            with open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as file:
                file.write(f"{note}\n".encode())
        except OSError as error:
            if error.errno == errno.ENXIO:  # its listener has died
                Path(pipe).unlink(missing_ok=True)


class _Line(Protocol):
    def fileno(self) -> int: ...
    def read(self) -> set[str]: ...
    def close(self) -> None: ...


class _Pipe:
    def __init__(self, topic: str) -> None:
        self._path = _folder(topic) / uuid4().hex
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # Made under a hidden name, or a ring could find it without a reader and remove it.
        hidden = self._path.with_name(f".{self._path.name}")
        os.mkfifo(hidden, 0o600)
        self._fd = os.open(hidden, os.O_RDWR | os.O_NONBLOCK)
        hidden.rename(self._path)

    def fileno(self) -> int:
        return self._fd

    def read(self) -> set[str]:
        with suppress(BlockingIOError):
            return set(os.read(self._fd, 2**20).decode().splitlines())
        return set()

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._fd)


class _Notifications:
    def __init__(self, topic: str) -> None:
        database: Any = connection
        self._error = database.Database.Error
        try:
            parameters = database.get_connection_params()
            self._connection = database.Database.connect(**parameters, autocommit=True)
            self._connection.execute(f"LISTEN paperclip_{topic}")
        except self._error as error:
            raise ConnectionError(str(error)) from error

    def fileno(self) -> int:
        return self._connection.fileno()

    def read(self) -> set[str]:
        try:
            return {notice.payload for notice in self._connection.notifies(timeout=0)}
        except self._error as error:
            raise ConnectionError(str(error)) from error

    def close(self) -> None:
        self._connection.close()


class Listener:
    """Hears one topic, and reconnects by itself. After a gap it reports one empty note."""

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._line: _Line | None = None

    def wait(self, seconds: float, *also: int) -> set[str]:
        """The notes rung since the last call. Returns early when one of `also` is readable."""
        try:
            if self._line is None:
                kind = _Notifications if connection.vendor == "postgresql" else _Pipe
                self._line = kind(self._topic)
                return {""}
            poller = select.poll()
            for descriptor in (self._line.fileno(), *also):
                poller.register(descriptor, select.POLLIN)
            poller.poll(max(seconds, 0) * 1000)
            return self._line.read()
        except ConnectionError as error:
            log.warning("The doorbell is cut off from the database: %s", error)
            self.close()
            time.sleep(1)
            return set()

    def close(self) -> None:
        if self._line:
            self._line.close()
            self._line = None
