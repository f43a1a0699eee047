from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from companies.activity import audit, live
from companies.base.prepared import prepared
from companies.base.writes import editing, writing
from companies.notices.models import Alert
from companies.org.actor import SYSTEM, Actor, Can


def alert_raise(
    *,
    company_id: UUID,
    kind: str,
    subject: object,
    message: str,
    unless_dismissed_since: datetime | None = None,
    **links: Any,
) -> Alert:
    """Tell people, once: while an alert on this subject is open, it is only brought up to date."""
    with writing(company_id):
        same: dict[str, Any] = {
            "company_id": company_id,
            "kind": kind,
            "subject": str(subject)[:250],
        }
        if unless_dismissed_since:
            dismissed = Alert.objects.filter(is_dismissed=True, **same)
            if known := dismissed.filter(closed_at__gte=unless_dismissed_since).first():
                return known
        alert, is_new = Alert.objects.get_or_create(
            closed_at=None, defaults={"message": message, **links}, **same
        )
        if is_new:
            audit.record(SYSTEM, "alert.raised", alert, kind=kind, **links)
        else:
            alert.change(message=message, **links)
    return alert


def alerts_close(company_id: UUID, *conditions: Q, **lookup: Any) -> None:
    """Close the open alerts that match, because their cause is gone."""
    with writing(company_id):
        alerts = prepared(Alert).filter(
            *conditions, company_id=company_id, closed_at=None, **lookup
        )
        if alerts.update(closed_at=timezone.now()):
            live.publish(company_id, "alert.closed", {})


def alert_dismiss(*, actor: Actor, alert: Alert) -> Alert:
    with editing(actor, Can.DECIDE, alert) as alert:
        if alert.closed_at is None:
            alert.change(closed_at=timezone.now(), is_dismissed=True)
            audit.record(actor, "alert.dismissed", alert)
    return alert
