"""The company's WebSocket.

`?after=ID` replays the events since that one. `?logs=RUN_ID` leaves out other runs' output, and
`?logs=none` all of it.
"""

import asyncio
import logging
import time
from contextlib import aclosing
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl

import orjson
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http.cookie import parse_cookie

from companies.activity import feed
from companies.activity.feed import Event, in_database
from companies.base.api.wire import dumps
from companies.base.errors import DomainError
from companies.base.models import as_uuid
from companies.org.actor import Actor
from companies.org.credentials import person
from runs import logs
from runs.authentication import actor_of_token, bearer

log = logging.getLogger(__name__)

RECHECK_SECONDS = 4
ACCESS_ENDED = 4403


class CompanyEvents(AsyncWebsocketConsumer):
    _pushing: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self._query = dict(parse_qsl(self.scope["query_string"].decode("latin-1")))
        company_id = as_uuid(self.scope["url_route"]["kwargs"]["company"])
        if company_id is None:
            await self.close()
            return
        self._company_id = company_id
        if not await in_database(self._may_listen):
            await self.close()
            return
        cursor = self._query.get("after", "")[:18]
        after = int(cursor) if cursor.isdecimal() else await in_database(feed.latest_id, company_id)
        await self.accept()
        self._pushing = asyncio.create_task(self._push(after))

    async def disconnect(self, code: int) -> None:
        if self._pushing:
            self._pushing.cancel()

    def _may_listen(self) -> bool:
        try:
            actor = self._actor()
        except DomainError:
            return False
        return actor is not None and self._company_id in actor.roles

    def _actor(self) -> Actor | None:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        if token := bearer(headers.get("authorization", "")) or self._query.get("token"):
            return actor_of_token(token, is_request=False)
        if not headers.get("origin"):  # the front door has refused any Origin but ours
            return None
        key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request: Any = SimpleNamespace(
            session=import_module(settings.SESSION_ENGINE).SessionStore(key)
        )
        user = auth.get_user(request)
        return person(pk=user.pk) if user.is_authenticated else None

    async def _push(self, after: int) -> None:
        checked_at = time.monotonic()
        try:
            async with aclosing(feed.follow(self._company_id, after)) as batches:
                async for batch in batches:
                    if time.monotonic() - checked_at > RECHECK_SECONDS:
                        if not await in_database(self._may_listen):
                            break
                        checked_at = time.monotonic()
                    for event in batch:
                        await self._send_event(event)
        except Exception:
            log.exception("A socket's feed failed. Its client can reconnect from its cursor.")
            await self.close()
        else:
            await self.close(ACCESS_ENDED)

    async def _send_event(self, event: Event) -> None:
        payloads: list[Any] = [orjson.Fragment(event.payload)]
        if event.type == logs.LOG_EVENT:
            place = orjson.loads(event.payload)
            if self._query.get("logs", place["runId"]) != place["runId"]:
                return
            span = place["runId"], place.pop("start"), place.pop("end")
            payloads = await in_database(lambda: [place | line for line in logs.lines(*span)])
        frame = {
            "id": event.id,
            "companyId": self._company_id,
            "type": event.type,
            "createdAt": event.created_at,
        }
        for payload in payloads:
            await self.send(dumps(frame | {"payload": payload}).decode())
