import errno
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from companies.org.credentials import first_owner, login_link_create
from paperclip_site import demo, services
from paperclip_site.operations.schema import migrate_if_needed

ANYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(BaseCommand):
    help = "Run Paperclip in the foreground, and print a one-time sign-in link."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=3100)
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--demo", action="store_true", help="add a company of scripted agents")
        parser.add_argument("--web-only", action="store_true", help="leave agents to the workers")

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        with services.only_one_here(), _listen(host, port) as listener:
            _take_address(host, listener.getsockname()[1])
            migrate_if_needed()
            owner = first_owner()
            if options["demo"]:
                demo.ensure(owner)
            services.run(
                services.web(listener) + ([] if options["web_only"] else services.engine()),
                f"Paperclip is running, with its data in {settings.HOME}\n"
                f"Sign in (this link works once): {login_link_create(user=owner)}",
            )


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
