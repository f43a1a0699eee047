"""The SDK's streamable HTTP transport. It keeps no session, so any web process can answer."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from companies.base.api.wire import MAX_BODY_BYTES
from paperclip_site.mcp.entrance import on_thread
from paperclip_site.mcp.tools import toolbox
from paperclip_site.web.handler import Receive, Scope, Send

_LISTED = [types.Tool.model_validate(each) for each in toolbox.descriptions()]


async def _list_tools(context: Any, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)


async def _call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    actor = context.request.scope["actor"]
    text, is_error = await on_thread(toolbox.use, actor, params.name, params.arguments or {})
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


_server: Server[Any] = Server(
    "paperclip", version=version("paperclip"), on_list_tools=_list_tools, on_call_tool=_call_tool
)


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    # One manager per request, because daphne has no lifespan in which to keep one running.
    manager = StreamableHTTPSessionManager(
        _server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)  # type: ignore[arg-type]
