"""The live feed's reading side, in a web process: each follower reads on from its own cursor."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db import close_old_connections

from companies.activity import doorbell
from companies.activity.models import LiveEvent
from companies.base.prepared import prepared

T = TypeVar("T")

BATCH = 200
LOOK_SECONDS = 5

_readers = ThreadPoolExecutor(2, "feed")


class Event(NamedTuple):
    id: int
    type: str
    created_at: datetime
    payload: str  # JSON


async def in_database(function: Callable[..., T], *args: Any) -> T:
    def call() -> T:
        close_old_connections()
        return function(*args)

    return await asyncio.get_running_loop().run_in_executor(_readers, call)


def latest_id(company_id: UUID) -> int:
    events = LiveEvent.objects.filter(company_id=company_id).order_by("-pk")
    return events.values_list("pk", flat=True).first() or 0


def _read(company_id: UUID, after: int) -> list[Event]:
    events = prepared(LiveEvent).filter(company_id=company_id, pk__gt=after).order_by("pk")
    return [Event(*row) for row in events.values_list(*Event._fields)[:BATCH]]


@dataclass
class _Audience:
    size: int = 0
    rung: asyncio.Event = field(default_factory=asyncio.Event)
    # Followers at the same cursor share one query per ring.
    readings: dict[int, asyncio.Future[list[Event]]] = field(default_factory=dict)


_audiences: dict[str, _Audience] = {}


def _ring(companies: set[str]) -> None:
    for name in _audiences.keys() if "" in companies else _audiences.keys() & companies:
        audience = _audiences[name]
        audience.rung.set()
        audience.rung, audience.readings = asyncio.Event(), {}


@cache
def _hear_doorbell(loop: asyncio.AbstractEventLoop) -> None:
    def listen() -> None:
        bell = doorbell.Listener(doorbell.LIVE)
        while not loop.is_closed():
            notes = bell.wait(LOOK_SECONDS)
            if "" in notes or any(note in _audiences for note in notes):
                loop.call_soon_threadsafe(_ring, notes)

    threading.Thread(target=listen, name="doorbell", daemon=True).start()

    def look_anyway() -> None:
        _ring({""})
        loop.call_later(LOOK_SECONDS, look_anyway)

    loop.call_later(LOOK_SECONDS, look_anyway)


async def follow(company_id: UUID, after: int) -> AsyncGenerator[list[Event], None]:
    """The company's events past `after`, for ever. An empty batch comes every few seconds."""
    _hear_doorbell(asyncio.get_running_loop())
    audience = _audiences.setdefault(str(company_id), _Audience())
    audience.size += 1
    try:
        while True:
            rung = audience.rung
            if after not in audience.readings:
                reading = asyncio.ensure_future(in_database(_read, company_id, after))
                audience.readings[after] = reading
            batch = await asyncio.shield(audience.readings[after])
            yield batch
            after = batch[-1].id if batch else after
            if len(batch) < BATCH:
                await rung.wait()
    finally:
        audience.size -= 1
        if not audience.size:
            del _audiences[str(company_id)]
