"""Django's ASGI handler, with each request run start to end on one of a few lasting threads.

The stock handler makes a thread, and so a database connection, for every request, and crosses
between it and the event loop for each middleware.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

CHUNK_BYTES = 2**16
# More requests at once only fight over the interpreter, and slow the one that holds the write lock.
AT_ONCE = 2
# A request that takes longer than this gives up its turn, so that it holds up no others.
TURN_SECONDS = 0.05


class PooledHandler(ASGIHandler):
    def __init__(self, name: str, *, threads: int, with_middleware: bool) -> None:
        self._pool = ThreadPoolExecutor(threads, name)
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._is_bare = not with_middleware
        if with_middleware:
            self.load_middleware(is_async=False)
        else:
            self._view_middleware: list[Any] = []
            self._template_response_middleware: list[Any] = []
            self._exception_middleware: list[Any] = []
            self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            async with self._turns:
                loop = asyncio.get_running_loop()
                answer = loop.run_in_executor(self._pool, self._respond, scope, body)
                await asyncio.wait([answer], timeout=TURN_SECONDS)
            response = await answer
        if not response.streaming:
            await self.send_response(response, send)
            return
        sending = asyncio.ensure_future(self.send_response(response, send))
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            if not sending.cancel():
                sending.result()

    def _respond(self, scope: Scope, body: IO[bytes]) -> Any:
        signals.request_started.send(sender=type(self), scope=scope)
        request, refusal = self.create_request(scope, body)
        response: Any = refusal if request is None else self.get_response(request)
        if self._is_bare:
            response.headers["X-Content-Type-Options"] = "nosniff"
            response.headers.setdefault("Cache-Control", "no-store")
        if not response.streaming:
            response.headers.setdefault("Content-Length", len(response.content))
        elif not response.is_async:
            response.streaming_content = _drained(response.streaming_content)
        response.close()
        return response


def _drained(content: Iterator[bytes]) -> Any:
    """Read a synchronous stream now, on the thread whose connection it may use, into a file."""
    file = SpooledTemporaryFile(2**20, dir=str(settings.FILE_UPLOAD_TEMP_DIR))  # noqa: SIM115
    for part in content:
        file.write(part)
    file.seek(0)

    async def chunks() -> Any:
        with file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
                await asyncio.sleep(0)

    return chunks()
