from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from paperclip_site.operations.backup import back_up
from paperclip_site.operations.progress import ProgressLine


class Command(BaseCommand):
    help = "Save the database, attachments and keys to one file. Paperclip may be running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        if not connection.introspection.table_names():
            raise CommandError(f"{settings.HOME} holds no data yet: check PAPERCLIP_HOME.")
        if file.is_dir():
            raise CommandError(f"{file} is a folder: name the file to write.")
        try:
            missing = back_up(file.absolute(), ProgressLine())
        except OSError as error:
            raise CommandError(f"{file} cannot be written ({error.strerror}).") from error
        for name in missing:
            self.stderr.write(f"The attachment {name} was already missing from storage.")
        return f"Saved to {file}. It opens every secret, so keep it where agents cannot read."
