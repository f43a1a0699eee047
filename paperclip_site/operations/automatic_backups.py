"""The backups that Paperclip takes by itself: one a day, and one before each upgrade."""

import time
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from paperclip_site.operations.backup import UNFINISHED, back_up

DAY = 24 * 3600


def daily_backups() -> list[Path]:
    """Oldest first."""
    return sorted(settings.BACKUP_DIR.glob("daily-*.zip"))


def take_daily_if_due() -> None:
    """Prunes first as well, since a full disk is when pruning matters."""
    _prune("daily")
    if not any(time.time() - path.stat().st_mtime < DAY for path in daily_backups()):
        _take("daily")


def before_upgrade() -> Path:
    try:
        return _take("before-upgrade")
    except OSError as error:
        raise CommandError(
            f"The database was not upgraded, because its backup to {settings.BACKUP_DIR} failed "
            f"({error.strerror}): make room there, or set PAPERCLIP_BACKUP_DIR."
        ) from error


def _take(kind: str) -> Path:
    settings.BACKUP_DIR.mkdir(parents=True, exist_ok=True)
    path = settings.BACKUP_DIR / f"{kind}-{timezone.now():%Y-%m-%dT%H%M%SZ}.zip"
    back_up(path)
    _prune(kind)
    return path


def _prune(kind: str) -> None:
    drafts = settings.BACKUP_DIR.glob(f"{kind}-*{UNFINISHED}")
    abandoned = [path for path in drafts if time.time() - path.stat().st_mtime > 3600]
    surplus = sorted(settings.BACKUP_DIR.glob(f"{kind}-*.zip"))[: -settings.BACKUPS_KEPT]
    for path in abandoned + surplus:
        path.unlink(missing_ok=True)
