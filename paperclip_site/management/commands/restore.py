from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from paperclip_site.locks import held
from paperclip_site.operations.progress import ProgressLine
from paperclip_site.operations.restore import restore


class Command(BaseCommand):
    help = "Rebuild an empty installation from a backup, on either database."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        try:
            with held("migrate"):
                restore(file, ProgressLine())
        except OSError as error:
            raise CommandError(f"{file} cannot be restored ({error.strerror}).") from error
        return f"Restored into {settings.HOME}. Run `paperclip start`."
