"""A run's log as Server-Sent Events. An event's id is the byte offset at which its line ends."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from companies.activity import feed
from companies.activity.feed import in_database
from companies.base.api.bodies import Query
from companies.base.api.routes import api
from companies.base.api.wire import Json, bad_field, dumps
from companies.base.errors import DomainError
from runs import logs
from runs.authentication import actor_of_token, bearer
from runs.models import Run

PAGE_BYTES = 2**18  # more than the longest line
QUIET_SECONDS = 4


class StreamStart(Query):
    offset = serializers.IntegerField(min_value=0, max_value=2**53, default=0)


@api.get("heartbeat-runs/<run>/log/stream", query=StreamStart)
def stream_log(run: Run, query: Json, request: Request) -> StreamingHttpResponse:
    """Server-Sent Events: a `{ts, stream, chunk}` message per line, then one `end` event.

    It starts after the event named by the `Last-Event-ID` header, or else by `offset`.
    """
    start = request.headers.get("Last-Event-ID") or str(query["offset"])
    if not (start.isdecimal() and len(start) < 18 and _starts_a_line(run, int(start))):
        problem = "Give the id of an event of this run's log, or leave it out to start afresh."
        raise bad_field(["Last-Event-ID"], problem, "invalid")
    return StreamingHttpResponse(
        _events(run, int(start), bearer(request.headers["Authorization"])),
        content_type="text/event-stream; charset=utf-8",
        headers={"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"},
    )


def _starts_a_line(run: Run, offset: int) -> bool:
    return offset == 0 or b"".join(logs.pieces(run.pk, offset - 1, offset)) == b"\n"


def _look(run: Run, offset: int, token: str) -> tuple[Run, bytes]:
    """The run as it is now and its next lines, if the token may still see them."""
    actor = actor_of_token(token, is_request=False)
    run = Run.objects.visible_to(actor).only("status", "log_bytes").need(pk=run.pk)
    return run, logs.page(run, offset, PAGE_BYTES)[0].encode() if offset < run.log_bytes else b""


async def _events(run: Run, offset: int, token: str) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    cursor, name = await in_database(feed.latest_id, run.company_id), str(run.pk)
    looked_at = None
    async with aclosing(feed.follow(run.company_id, cursor)) as batches:
        async for batch in batches:
            if looked_at and not any(name in event.payload for event in batch):
                if time.monotonic() - looked_at < QUIET_SECONDS:
                    continue
                yield b": keep-alive\n\n"
            looked_at = time.monotonic()
            while True:
                try:
                    now, content = await in_database(_look, run, offset, token)
                except DomainError:  # the token or the run is gone, as reconnecting will tell
                    return
                events = []
                for line in content.splitlines():
                    offset += len(line) + 1
                    events.append(b"id: %d\ndata: %b\n\n" % (offset, line))
                if events:
                    yield b"".join(events)
                if not events or offset >= now.log_bytes:
                    break
            if not now.is_live:
                yield b"event: end\ndata: %b\n\n" % dumps({"runId": name, "status": now.status})
                return
