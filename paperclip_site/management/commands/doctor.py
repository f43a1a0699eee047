import sys
from typing import Any

from django.core.management import BaseCommand

from paperclip_site.operations.doctor import examine


class Command(BaseCommand):
    help = "Check this installation. Exits with 1 if something fails."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        styles = {"ok": self.style.SUCCESS, "warn": self.style.WARNING, "FAIL": self.style.ERROR}
        has_failed = False
        for name, finding in examine():
            has_failed |= finding.level == "FAIL"
            self.stdout.write(
                f"{styles[finding.level](f'{finding.level:4}')}  {name:12} {finding.text}"
            )
        if has_failed:
            sys.exit(1)
