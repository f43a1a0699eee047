from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from paperclip_site import services
from paperclip_site.operations.schema import migrate_if_needed
from runs.engine import hosts


class Command(BaseCommand):
    help = "Run agents on this machine, for an installation whose web nodes are elsewhere."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--api-url",
            default=settings.PUBLIC_URL,
            help="where this machine's agents reach the API (default: PAPERCLIP_PUBLIC_URL)",
        )

    def handle(self, *args: Any, api_url: str, **options: Any) -> None:
        if not hosts.are_possible():
            raise CommandError("A worker shares a PostgreSQL database: set DATABASE_URL.")
        if not api_url.startswith(("http://", "https://")):
            raise CommandError(
                "Agents need the API's address: set PAPERCLIP_PUBLIC_URL or --api-url."
            )
        settings.API_URL = api_url.rstrip("/")
        with services.only_one_here():
            migrate_if_needed()
            greeting = f"The worker {settings.HOST_NAME} runs up to {settings.MAX_RUNS} agents."
            services.run(services.engine(), greeting)
