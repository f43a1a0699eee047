from typing import Any

from django.core.management import BaseCommand

from companies.org.credentials import first_owner, login_link_create
from paperclip_site.operations.schema import migrate_if_needed


class Command(BaseCommand):
    help = "Print a new one-time sign-in link for the first owner."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> str:
        migrate_if_needed()
        return login_link_create(user=first_owner())
