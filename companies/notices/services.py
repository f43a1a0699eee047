from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from companies.activity import audit, live
from companies.base.writes import editing, writing
from companies.notices.models import Alert
from companies.org.actor import SYSTEM, Actor, Can


def alert_raise(
    *, company_id: UUID, kind: str, subject: object, message: str, **links: Any
) -> Alert:
    """Tell people, once: while an alert on this subject is open, it is only brought up to date."""
    with writing(company_id):
        alert, is_new = Alert.objects.get_or_create(
            company_id=company_id,
            kind=kind,
            subject=str(subject)[:250],
            closed_at=None,
            defaults={"message": message, **links},
        )
        if is_new:
            audit.record(SYSTEM, "alert.raised", alert, kind=kind, **links)
        else:
            alert.change(message=message, **links)
    return alert


def alerts_close(company_id: UUID, *conditions: Q, **lookup: Any) -> None:
    """Close the open alerts that match, because their cause is gone."""
    with writing(company_id):
        alerts = Alert.objects.filter(*conditions, company_id=company_id, closed_at=None, **lookup)
        if alerts.update(closed_at=timezone.now()):
            live.publish(company_id, "alert.closed", {})


def alert_dismiss(*, actor: Actor, alert: Alert) -> Alert:
    with editing(actor, Can.DECIDE, alert) as alert:
        if alert.closed_at is None:
            alert.change(closed_at=timezone.now())
            audit.record(actor, "alert.dismissed", alert)
    return alert
