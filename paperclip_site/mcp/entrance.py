"""Checks the token of an MCP request. The SDK is large, so the first good request loads it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, TypeVar

from django.db import close_old_connections

from companies.base.api.failures import describe
from companies.base.api.wire import dumps
from companies.base.errors import Unauthenticated
from companies.org.actor import Actor
from paperclip_site.web.handler import Receive, Scope, Send
from runs.authentication import actor_of_token, bearer

T = TypeVar("T")

_threads = ThreadPoolExecutor(3, "mcp")


async def on_thread(function: Callable[..., T], *args: Any) -> T:
    def call() -> T:
        close_old_connections()
        return function(*args)

    return await asyncio.get_running_loop().run_in_executor(_threads, call)


def _admit(scope: Scope) -> tuple[Actor, Any]:
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    token = bearer(headers.get(b"authorization", ""))
    if not token:
        raise Unauthenticated("Send a token as `Authorization: Bearer TOKEN`.")
    actor = actor_of_token(token, headers.get(b"x-paperclip-run-id"))
    return actor, import_module("paperclip_site.mcp.server")


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        actor, server = await on_thread(_admit, scope)
    except Exception as error:
        status, body = describe(error)
        headers = [(b"content-type", b"application/json")]
        headers += [(b"www-authenticate", b"Bearer")] if status == 401 else []
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": dumps(body)})
    else:
        await server.serve(scope | {"actor": actor}, receive, send)
