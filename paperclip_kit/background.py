"""Work off the main thread, which so stays free to time it and to hear a signal."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any


def in_thread(function: Callable[[], Any]) -> Future[Any]:
    """Unlike an executor's thread, one that hangs does not keep the process alive."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return future


def in_loop(coroutine: Any) -> Future[Any]:
    """Run a coroutine on the loop that the clients of models and MCP servers live on."""
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    in_thread(loop.run_forever)
    return loop
