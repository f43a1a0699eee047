from typing import Any

from django.core.management import BaseCommand

from companies.vault.rotation import rotate_key
from paperclip_site.locks import held


class Command(BaseCommand):
    help = "Encrypt all secrets and settings with a new key, and destroy the old one."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> str:
        with held("keys"):
            return f"{rotate_key()} records are now encrypted with a new key."
