from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from agents.packages.exporting.bundle import Selection
from agents.packages.exporting.company import company_export
from agents.packages.files.containers import to_folder
from agents.packages.format.package import Kind
from agents.packages.report import printable
from companies.base.errors import DomainError
from companies.org.actor import SYSTEM
from companies.org.models import Company
from paperclip_site.operations.schema import migrate_if_needed


class Command(BaseCommand):
    help = "Write a company to a folder as a package, without its secrets."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("company", metavar="ID")
        parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
        parser.add_argument("--no-tasks", action="store_true", help="leave the tasks out")

    def handle(self, *args: Any, company: str, folder: Path, no_tasks: bool, **options: Any) -> str:
        migrate_if_needed()
        selection = Selection(set(Kind) - {Kind.TASK}) if no_tasks else None
        try:
            found = Company.objects.all().by_id(company)
            export = company_export(actor=SYSTEM, company=found, selection=selection)
            to_folder(export.tree, folder)
        except DomainError as error:
            raise CommandError(str(error)) from error
        for warning in export.warnings:
            self.stderr.write(printable(warning))
        return f"Wrote {len(export.tree):,} files to {folder}."
