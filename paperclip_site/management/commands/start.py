import errno
import socket
from argparse import ArgumentParser
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from companies.org.credentials import first_owner, login_link_create
from paperclip_site import demo
from paperclip_site.launcher import Launcher, Service
from paperclip_site.locks import held
from paperclip_site.schema import migrate_if_needed
from paperclip_site.web.server import run_web
from runs.engine.cluster import run_cluster
from runs.engine.supervisor import Supervisor

LONGEST_GRACE_SECONDS = 3600
ANYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(BaseCommand):
    help = "Run Paperclip in the foreground, and print a one-time sign-in link."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=3100)
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--demo", action="store_true", help="add a company of scripted agents")

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        with ExitStack() as stack:
            try:
                # The processes of a start that was just killed may need a moment to go.
                stack.enter_context(held("start", patience=3))
            except BlockingIOError:
                raise CommandError(
                    f"Paperclip is already running on {settings.HOME}, at {settings.API_URL}: "
                    "stop it, or set PAPERCLIP_HOME to another folder."
                ) from None
            listener = stack.enter_context(_listen(host, port))
            _take_address(host, listener.getsockname()[1])
            migrate_if_needed()
            owner = first_owner()
            if options["demo"]:
                demo.ensure(owner)
            link = login_link_create(user=owner)
            for module in (settings.ROOT_URLCONF, "runs.engine.tasks"):
                import_module(module)
            Launcher(_services(listener)).run(on_started=partial(self._greet, link))

    def _greet(self, link: str) -> None:
        self.stdout.write(f"Paperclip is running, with its data in {settings.HOME}")
        self.stdout.write(f"Sign in (this link works once): {link}")
        self.stdout.flush()


def _services(listener: socket.socket) -> list[Service]:
    """At shutdown nothing new starts, then agents stop, and only then does their API go."""
    web = partial(run_web, listener)
    return [
        *(Service("web", web, stop_turn=3, patience=2) for _ in range(settings.WEB_PROCESSES)),
        Service("task cluster", run_cluster, stop_turn=1),
        Service("supervisor", lambda: Supervisor().run(), 2, patience=LONGEST_GRACE_SECONDS + 10),
    ]


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use: stop the program that has it, or pick another with --port."
            ) from None
        raise CommandError(
            f"Cannot listen on {host}, port {port} ({error}): check --host and --port."
        ) from None
    listener.setblocking(False)
    return listener


def _take_address(host: str, port: int) -> None:
    if host in ANYWHERE:
        settings.ALLOWED_HOSTS.append(socket.gethostname())
    name = ANYWHERE.get(host, host)
    name = f"[{name}]" if ":" in name else name
    settings.ALLOWED_HOSTS.append(name)
    settings.API_URL = f"http://{name}:{port}"
    (settings.HOME / "address").write_text(settings.API_URL, encoding="utf-8")
