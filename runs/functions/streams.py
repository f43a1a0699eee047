"""Replies that take long. They are written from the event loop, and hold no thread meanwhile."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from uuid import UUID

from agents.staff.models import Agent
from companies.activity import feed
from companies.activity.feed import in_database
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json, dumps
from companies.base.errors import DomainError
from runs.authentication import actor_of_token
from runs.functions.selectors import outcome_of
from runs.models import Run, RunEvent

PAGE = 200
QUIET_SECONDS = 4
ENTRY = Shape(RunEvent, "id run_id seq event_type level message payload created_at")


async def _news(company_id: UUID, agent_id: UUID, kind: str) -> AsyncIterator[bool]:
    """True at once and whenever the agent has such an event, and else False every few seconds."""
    cursor, name = await in_database(feed.latest_id, company_id), str(agent_id)
    yield True
    told_at = time.monotonic()
    async with aclosing(feed.follow(company_id, cursor)) as batches:
        async for batch in batches:
            has_news = any(event.type == kind and name in event.payload for event in batch)
            if has_news or time.monotonic() - told_at > QUIET_SECONDS:
                yield has_news
                told_at = time.monotonic()


async def awaited_outcome(run: Run, seconds: float) -> AsyncIterator[bytes]:
    """One JSON object: the outcome once there is one, or how things stand when time is up."""
    news = _news(run.company_id, run.agent_id, "heartbeat.run.status")
    outcome = None
    with suppress(TimeoutError):
        async with aclosing(news), asyncio.timeout(seconds):  # type: ignore[type-var]
            async for _ in news:
                now = await in_database(outcome_of, run.pk)
                if now["status"] not in Run.LIVE:
                    outcome = now
                    break
    yield dumps(outcome or await in_database(outcome_of, run.pk))


def start_of_latest_run(agent: Agent) -> int:
    latest = agent.runs.exclude(started_at=None).order_by("-created_at").values("pk")[:1]
    first = RunEvent.objects.filter(run_id=latest, seq=1).values_list("pk", flat=True).first()
    if first:
        return first - 1
    return RunEvent.objects.order_by("-pk").values_list("pk", flat=True).first() or 0


def _check_access(agent_id: UUID, token: str) -> None:
    Agent.objects.visible_to(actor_of_token(token)).only("pk").need(pk=agent_id)


def _entries_after(agent_id: UUID, after: int) -> list[Json]:
    entries = RunEvent.objects.filter(run__agent_id=agent_id, pk__gt=after)
    return ENTRY.many(entries.order_by("pk")[:PAGE])


async def agent_entries(agent: Agent, after: int, token: str) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    news = _news(agent.company_id, agent.pk, "heartbeat.run.event")
    with suppress(DomainError):  # the token or the agent is gone, as reconnecting will tell
        async with aclosing(news):  # type: ignore[type-var]
            async for has_news in news:
                await in_database(_check_access, agent.pk, token)
                while has_news and (entries := await in_database(_entries_after, agent.pk, after)):
                    after = entries[-1]["id"]
                    yield b"".join(b"id: %d\ndata: %b\n\n" % (e["id"], dumps(e)) for e in entries)
                yield b": keep-alive\n\n"
