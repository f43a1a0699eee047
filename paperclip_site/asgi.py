from channels.routing import URLRouter
from django.urls import path, re_path

from paperclip_site.mcp import entrance
from paperclip_site.web.front_door import FrontDoor
from paperclip_site.web.handler import PooledHandler, Receive, Scope, Send
from runs.sockets import CompanyEvents

_api = PooledHandler("api", threads=8, with_middleware=False)
_pages = PooledHandler("pages", threads=4, with_middleware=True)
_sockets = URLRouter(
    [
        path("api/companies/<company>/events/ws", CompanyEvents.as_asgi()),
        re_path("", CompanyEvents.as_asgi(), {"company": ""}),
    ]
)


async def _route(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await _sockets(scope, receive, send)
    elif scope["path"] == "/api/mcp":
        await entrance.serve(scope, receive, send)
    elif scope["path"].startswith("/api/"):
        await _api(scope, receive, send)
    else:
        await _pages(scope, receive, send)


application = FrontDoor(_route)
