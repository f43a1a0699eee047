from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from companies.vault.rotation import rotate_key
from paperclip_site.locks import held
from paperclip_site.operations.schema import migrate_if_needed
from runs.engine import hosts


class Command(BaseCommand):
    help = "Encrypt all secrets and settings with a new key, and destroy the old one."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> str:
        migrate_if_needed()
        if others := list(hosts.alive().exclude(name=settings.HOST_NAME)):
            raise CommandError(
                f"{others[0]} shares this database and would be left with the old key: stop every "
                "other machine first, and afterwards copy the keys folder to each."
            )
        with held("keys"):
            return f"{rotate_key()} records are now encrypted with a new key."
