from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from agents.packages import report
from agents.packages.files import git
from agents.packages.files.containers import file_content, from_path
from agents.packages.format.dates import Order
from agents.packages.format.reader import read_package
from agents.packages.format.spreadsheet import read_sheet
from agents.packages.importing.applying import package_import
from agents.packages.importing.options import Options, Strategy
from agents.packages.importing.planning import import_plan
from agents.packages.importing.spreadsheet import sheet_import, sheet_plan
from agents.packages.models import Import
from companies.base.admin.display import admin_url
from companies.base.errors import DomainError
from companies.org.actor import Actor
from companies.org.amounts import MICROS_PER_CENT, LimitField
from companies.org.credentials import actor_of, first_owner, public_url
from companies.org.models import Company
from paperclip_site.operations.progress import ProgressLine
from paperclip_site.operations.schema import migrate_if_needed


class Command(BaseCommand):
    help = "Import a company package, or tasks from a CSV file. Prints the company's id last."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("path", metavar="PATH", help="a folder, a zip, a git address or a .csv file")
        add("--dry-run", action="store_true", help="show what would happen, and change nothing")
        add("--company", metavar="ID", help="add to this company instead of founding one")
        add("--name", default="", help="the new company's name")
        add("--conflicts", choices=Strategy.values, help="default: rename; for a CSV file, skip")
        add("--runtime", default="", help="a runtime profile or a kind of runtime, for all agents")
        add("--budget", metavar="DOLLARS", help="each agent's monthly budget")
        add("--no-fetch", action="store_true", help="fetch no skill from its repository")
        add("--dates", choices=Order.values, default="", help="how a CSV file writes 01/02/2027")

    def handle(self, *args: Any, path: str, **given: Any) -> None:
        migrate_if_needed()
        actor = actor_of(first_owner())
        try:
            companies = Company.objects.visible_to(actor)
            company = companies.by_id(given["company"]) if given["company"] else None
            is_sheet = path.lower().endswith((".csv", ".tsv"))
            record = (self._sheet if is_sheet else self._package)(actor, company, path, given)
        except DomainError as error:
            raise CommandError(str(error)) from error
        except ValidationError as error:
            raise CommandError(f"--budget: {error.messages[0]}") from error
        if record:
            if record.paused_agent_ids or record.unstarted_issue_ids:
                self._say([f"Nothing runs until you resume it at {public_url(admin_url(record))}"])
            self._say([str(record.company_id)])

    def _say(self, lines: Any) -> None:
        for line in lines:
            self.stdout.write(report.printable(line))

    def _package(self, actor: Actor, company: Any, path: str, given: Any) -> Import | None:
        tree = git.from_git(path) if git.is_address(path) else from_path(Path(path))
        budget = LimitField(required=False).clean(given["budget"])
        if len(given["name"]) > 200:
            raise CommandError("--name: Keep it to 200 characters.")
        options = Options(
            company_id=company and company.pk,
            name=given["name"].strip(),
            strategy=given["conflicts"] or Strategy.RENAME,
            runtime=given["runtime"],
            budget_monthly_cents=budget and budget // MICROS_PER_CENT,
            fetches_skills=not given["no_fetch"],
        )
        work: Any = {"actor": actor, "package": read_package(tree), "options": options}
        if given["dry_run"]:
            self._say(report.preview(import_plan(**work)))
            return None
        record, plan = package_import(**work, progress=partial(ProgressLine(), "imported"))
        self._say(report.summary(plan))
        return record

    def _sheet(self, actor: Actor, company: Any, path: str, given: Any) -> Import | None:
        if company is None:
            raise CommandError("Tasks go into a company that exists: add --company ID.")
        if given["conflicts"] == Strategy.REPLACE:
            raise CommandError("A CSV file replaces no task: use --conflicts skip or rename.")
        sheet = read_sheet(Path(path).name, file_content(Path(path)), given["dates"])
        skips_repeats = given["conflicts"] != Strategy.RENAME
        work: Any = dict(actor=actor, company=company, sheet=sheet, skips_repeats=skips_repeats)
        plan = sheet_plan(**work)
        if given["dry_run"]:
            self._say(report.sheet_preview(plan, sheet))
            return None
        record = sheet_import(**work, progress=partial(ProgressLine(), "imported"))
        self._say(report.sheet_summary(plan, sheet))
        return record
