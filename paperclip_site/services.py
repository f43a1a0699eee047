"""The processes that `paperclip start` and `paperclip worker` run.

At shutdown nothing new starts, then agents stop, and only then does their API go.
"""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module

from django.conf import settings
from django.core.management import CommandError

from paperclip_site.launcher import Launcher, Service
from paperclip_site.listeners import run_listeners
from paperclip_site.locks import held
from paperclip_site.operations.housekeeping import keep_house
from paperclip_site.operations.logs import start_sentry
from paperclip_site.web.server import run_web
from runs.engine.cluster import run_cluster
from runs.engine.supervisor import Supervisor

LONGEST_GRACE_SECONDS = 3600


def web(listener: socket.socket) -> list[Service]:
    # Loaded before the fork, so that the web processes share them. None makes an event loop.
    for module in ("daphne.http_protocol", "daphne.ws_protocol", "paperclip_site.asgi"):
        import_module(module)
    serve = partial(run_web, listener)
    return [
        *(Service("web", serve, stop_turn=3, patience=2) for _ in range(settings.WEB_PROCESSES)),
        Service("housekeeping", keep_house, stop_turn=1, every=settings.HOUSEKEEPING_SEC),
    ]


def engine() -> list[Service]:
    return [
        Service("task cluster", run_cluster, stop_turn=1),
        Service("listeners", run_listeners, stop_turn=1),
        Service("supervisor", lambda: Supervisor().run(), 2, patience=LONGEST_GRACE_SECONDS + 10),
    ]


@contextmanager
def only_one_here() -> Iterator[None]:
    with ExitStack() as stack:
        try:
            # The processes of a start that was just killed may need a moment to go.
            stack.enter_context(held(f"host-{settings.HOST_NAME}", patience=3))
        except BlockingIOError:
            raise CommandError(
                f"Paperclip is already running on {settings.HOME}, at {settings.API_URL}: "
                "stop it, or set PAPERCLIP_HOME to another folder."
            ) from None
        yield


def run(services: list[Service], greeting: str) -> None:
    if settings.SENTRY_DSN:
        start_sentry()
    for module in (settings.ROOT_URLCONF, "runs.engine.tasks"):
        import_module(module)
    Launcher(services).run(on_started=lambda: print(greeting, flush=True))
