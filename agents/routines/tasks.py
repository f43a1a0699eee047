"""What the django-q2 cluster runs for routines. Both may be delivered twice, or on two hosts."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.routines.models import Firing, Routine, Trigger
from agents.routines.services import schedules
from companies.activity import tasks
from companies.base.writes import writing
from companies.org.models import Company

KEEP_HISTORY = timedelta(days=400)
SWEEP_BATCH = 1000


def tick(trigger_id: UUID) -> None:
    triggers = Trigger.objects.filter(pk=trigger_id)
    with writing(triggers.values_list("company_id", flat=True).first()):
        for trigger in triggers.select_related("routine__company"):
            schedules.fire_due_slots(trigger)


def sweep() -> None:
    """Queue the slots of the next minutes and any that are overdue, and drop old history."""
    now = timezone.now()
    in_service = Q(routine__status=Routine.Status.ACTIVE, company__status=Company.Status.ACTIVE)
    triggers = Trigger.objects.exclude(company__status=Company.Status.ARCHIVED)
    near = triggers.filter(next_run_at__lt=now + schedules.HORIZON).order_by("next_run_at")
    owing = triggers.filter(in_service, owed_since__isnull=False).values_list("pk", "owed_since")
    due = [*near.values_list("pk", "next_run_at")[:SWEEP_BATCH], *owing[:SWEEP_BATCH]]
    old = Firing.objects.filter(created_at__lt=now - KEEP_HISTORY).values_list("pk", flat=True)
    expired = list(old[:SWEEP_BATCH])
    if due or expired:
        with writing(None):
            for trigger_id, at in due:
                tasks.enqueue(schedules.TASK, trigger_id, at=at)
            Firing.objects.filter(pk__in=expired).delete()
