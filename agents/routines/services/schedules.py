"""Moves schedules on. A slot fires once: under the company's lock, and by a unique constraint."""

from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.routines.models import Firing, Routine, Trigger
from agents.routines.services.firing import Occasion, fire_unattended, is_in_service, note_skipped
from agents.routines.slots import Schedule
from companies.activity import tasks

TASK = "agents.routines.tasks.tick"
CATCH_UP_CAP = 25
# A slot that is this late was not missed, only kept waiting by a restart or a lost task.
GRACE = timedelta(minutes=3)
# Slots further off have no task yet. The sweep, which comes every minute, gives them one.
HORIZON = timedelta(seconds=150)


def schedule_of(trigger: Trigger) -> Schedule:
    return Schedule(trigger.cron_expression, trigger.timezone)


def start(trigger: Trigger) -> None:
    if trigger.enabled and trigger.routine.status != Routine.Status.ARCHIVED:
        _move_on(trigger, timezone.now(), owed_since=None)
    else:
        trigger.change(next_run_at=None, owed_since=None)


def note_slots_in_pause(routine: Routine) -> None:
    """Before a resume, so that no slot from the pause can pass for one that is merely late."""
    if routine.status == Routine.Status.PAUSED:
        for trigger in routine.triggers.filter(kind=Trigger.Kind.SCHEDULE):
            fire_due_slots(trigger)


def fire_due_slots(trigger: Trigger) -> None:
    """Call it inside `writing()`, with the trigger as it is now. An extra call does nothing."""
    now, routine, due = timezone.now(), trigger.routine, trigger.next_run_at
    if due is None:
        return
    catches_up = routine.catch_up_policy == Routine.CatchUp.ENQUEUE
    first = (trigger.owed_since if catches_up else None) or due
    if first > now:
        trigger.change(owed_since=None)
        return
    if not is_in_service(routine):
        _move_on(trigger, now, owed_since=first if catches_up else None)
        return
    _move_on(trigger, now, owed_since=None)
    slots = schedule_of(trigger).latest(CATCH_UP_CAP if catches_up else 1, first, now)
    if not catches_up and now - due > GRACE:
        slots = []
    if not slots or slots[0] > first:
        note = _("Times from %(time)s UTC on were missed, and were let go.")
        occasion = Occasion(Firing.Source.SCHEDULE, trigger)
        note_skipped(routine, occasion, note % {"time": f"{first:%Y-%m-%d %H:%M}"})
    fired = set(trigger.firings.filter(slot__in=slots).values_list("slot", flat=True))
    for slot in slots:
        if slot not in fired and is_in_service(routine):
            fire_unattended(routine, Occasion(Firing.Source.SCHEDULE, trigger, slot=slot))


def _move_on(trigger: Trigger, now: datetime, *, owed_since: datetime | None) -> None:
    due = schedule_of(trigger).next_after(now)
    previous = trigger.change(next_run_at=due, owed_since=owed_since)
    if "next_run_at" in previous and due < now + HORIZON:
        tasks.enqueue(TASK, trigger.pk, at=due)
