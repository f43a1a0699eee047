from typing import Any

from django.core.management import BaseCommand

from companies.org.credentials import board_token_create, first_owner
from paperclip_site.operations.schema import migrate_if_needed


class Command(BaseCommand):
    help = "Print a new API token for the first owner."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> str:
        migrate_if_needed()
        return board_token_create(user=first_owner(), name="Command line")
