"""The slow chores, run every few minutes in a process that then exits."""

import logging
import os
import shutil
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.models import Company, Member
from paperclip_site.operations import automatic_backups
from runs import logs

log = logging.getLogger(__name__)

LOW_DISK_BYTES = 500 * 2**20


def keep_house() -> None:
    """Deleting comes before writing, so that it still happens when the disk is full."""
    os.nice(10)
    if settings.LOG_RETENTION_DAYS:
        logs.expire(before=timezone.now() - timedelta(days=settings.LOG_RETENTION_DAYS))
    SessionStore.clear_expired()
    _tell_operator("backup", _daily_backup_problem())
    _tell_operator("disk", low_disk_problem())


def _daily_backup_problem() -> str:
    try:
        automatic_backups.take_daily_if_due()
    except OSError as error:
        return _("The daily backup to %(folder)s failed: %(cause)s. Make room there.") % {
            "folder": settings.BACKUP_DIR,
            "cause": error.strerror,
        }
    return ""


def low_disk_problem() -> str:
    free = shutil.disk_usage(settings.HOME).free
    if free >= LOW_DISK_BYTES:
        return ""
    return _("Only %(free)s MB are free on the disk that holds %(folder)s. Make room there.") % {
        "free": free // 2**20,
        "folder": settings.HOME,
    }


def _tell_operator(topic: str, problem: str) -> None:
    subject = f"{settings.HOST_NAME} {topic}"
    if not problem:
        told = Alert.objects.filter(kind=Alert.Kind.HOST, subject=subject, closed_at=None)
        for company_id in told.values_list("company_id", flat=True):
            alerts_close(company_id, kind=Alert.Kind.HOST, subject=subject)
        return
    log.error(problem)
    companies = Company.objects.exclude(status=Company.Status.ARCHIVED)
    operated = Member.objects.filter(user__is_operator=True, company__in=companies)
    for company_id in operated.values_list("company_id", flat=True).distinct():
        alert_raise(
            company_id=company_id,
            kind=Alert.Kind.HOST,
            subject=subject,
            message=problem,
            unless_dismissed_since=timezone.now() - timedelta(days=1),
        )
