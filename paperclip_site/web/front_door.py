"""What every request and socket must pass before any of it is read."""

from collections.abc import Awaitable, Callable
from functools import lru_cache

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from companies.base.api.wire import dumps
from paperclip_site.web.handler import Receive, Scope, Send

Application = Callable[[Scope, Receive, Send], Awaitable[None]]
READING = ("GET", "HEAD", "OPTIONS")


@lru_cache(maxsize=64)
def _is_our_host(host: str) -> bool:
    domain, _port = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def _refusal(scope: Scope) -> tuple[int, str] | None:
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"").decode("latin-1")
    if not _is_our_host(host):
        return 400, "Unknown Host. Set PAPERCLIP_PUBLIC_URL to the address that people use."
    origin = headers.get(b"origin", b"").decode("latin-1")
    ours = (f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)
    if origin and origin not in ours and scope.get("method") not in READING:
        return 403, "A page of another site may not write or listen here."
    length = headers.get(b"content-length", b"0")
    if not length.isdigit() or int(length) > settings.MAX_REQUEST_BYTES:
        return 413, f"A request may hold at most {settings.MAX_REQUEST_BYTES // 2**20} MiB."
    return None


def _is_behind_our_https_proxy(scope: Scope) -> bool:
    """Paperclip itself speaks no TLS, so a request for its https address came through a proxy."""
    public = settings.PUBLIC_URL.partition("https://")[2]
    return bool(public) and (b"host", public.encode()) in scope["headers"]


class FrontDoor:
    def __init__(self, application: Application) -> None:
        self._application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(scope)
        if refusal is None:
            if scope["type"] == "http" and _is_behind_our_https_proxy(scope):
                scope["scheme"] = "https"
            await self._application(scope, receive, send)
        elif scope["type"] == "websocket":
            await receive()
            await send({"type": "websocket.close"})
        else:
            status, message = refusal
            headers = [(b"content-type", b"application/json")]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": dumps({"error": message})})
