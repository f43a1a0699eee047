"""The tools of an MCP server, ours included."""

import asyncio
import os
import re
from concurrent.futures import Future
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from paperclip_kit.background import in_loop
from paperclip_kit.tools.base import Json, Tool, ToolError, current_call

CONNECT_SECONDS = 60
MAX_PAGES = 20


def server_tools(server: Json, prefix: str) -> list[Tool]:
    """The connection lasts as long as the process does."""
    ready: Future[tuple[Client, list[types.Tool]]] = Future()
    holding = in_loop(_hold_open(server, ready))
    try:
        client, listed = ready.result(CONNECT_SECONDS)
    except TimeoutError:
        holding.cancel()
        raise ToolError(f"It did not answer within {CONNECT_SECONDS} seconds.") from None
    _connections.append(holding)
    return [
        Tool(
            re.sub(r"[^A-Za-z0-9_-]", "_", prefix + each.name)[:64],
            each.description or "",
            each.input_schema,
            partial(_call, client, each.name),
        )
        for each in listed
    ]


_connections: list[Future[None]] = []  # an event loop holds its tasks only weakly


async def _hold_open(server: Json, ready: Future[Any]) -> None:
    try:
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(Client(await _transport(server, stack)))
            listed, cursor = [], None
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                listed += page.tools
                if not (cursor := page.next_cursor):
                    break
            ready.set_result((client, listed))
            await asyncio.Event().wait()
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if not ready.done():
            ready.set_exception(ToolError(str(cause) or type(cause).__name__))


async def _transport(server: Json, stack: AsyncExitStack) -> Any:
    if not server.get("url"):
        return StdioServerParameters(
            command=server["command"],
            args=server.get("args") or [],
            env={"TMPDIR": os.environ.get("TMPDIR", "/tmp")} | (server.get("env") or {}),
        )
    timeout = httpx2.Timeout(CONNECT_SECONDS, read=None)
    http = httpx2.AsyncClient(headers=server.get("headers"), timeout=timeout)
    return streamable_http_client(server["url"], http_client=await stack.enter_async_context(http))


def _call(client: Client, name: str, arguments: Json) -> str:
    call = current_call()

    async def tell(progress: float, total: float | None, message: str | None) -> None:
        call.progress(message or f"{progress:g}" + (f" of {total:g}" if total else ""))

    pending = in_loop(client.call_tool(name, arguments, progress_callback=tell))
    call.abort = pending.cancel
    result = pending.result()
    text = "\n".join(map(_text_of, result.content))
    if result.is_error:
        raise ToolError(text)
    return text or result.structured_content or ""


def _text_of(block: Any) -> str:
    holder = block.resource if block.type == "resource" else block
    return holder.text if hasattr(holder, "text") else f"({block.type}, not shown)"
