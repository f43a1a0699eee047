"""Setting a routine off: whether it starts work this time, and the record of it."""

import hashlib
from dataclasses import replace
from datetime import timedelta

import orjson
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.routines import variables
from agents.routines.models import Firing, Routine, Trigger
from agents.routines.selectors import live_firing
from agents.routines.services import starting
from agents.routines.services.starting import Occasion
from agents.staff.selectors import agent_actor
from companies.activity import audit
from companies.base.api.wire import Json
from companies.base.errors import Conflict, DomainError
from companies.base.writes import editing
from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.actor import SYSTEM, Actor, Can
from companies.org.models import Company

Status = Firing.Status
MOST_PER_MINUTE = 600


class TooOften(DomainError):
    status = 429
    code = "too_often"


def routine_run(
    *,
    actor: Actor,
    routine: Routine,
    source: str = Firing.Source.MANUAL,
    trigger_id: object = None,
    variables: Json | None = None,
    payload: Json | None = None,
    idempotency_key: str = "",
) -> Firing:
    """Run it now. A person can do that to a paused routine too."""
    with editing(actor, Can.WORK, routine) as routine:
        trigger = None
        if trigger_id:
            trigger = Trigger.objects.need(routine=routine, pk=trigger_id)
        if routine.status == Routine.Status.ARCHIVED:
            raise Conflict(_("This routine is archived. Restore it first."))
        if actor.is_agent or trigger:
            check_in_service(routine, trigger)
        occasion = Occasion(source, trigger, variables or {}, payload or {}, idempotency_key)
        return earlier_firing(routine, occasion) or fire(actor, routine, occasion)


def is_in_service(routine: Routine) -> bool:
    is_active = routine.status == Routine.Status.ACTIVE
    return is_active and routine.company.status == Company.Status.ACTIVE


def check_in_service(routine: Routine, trigger: Trigger | None) -> None:
    if not is_in_service(routine) or (trigger and not trigger.enabled):
        raise Conflict(_("This routine, its trigger or its company is paused. Resume it first."))


def earlier_firing(routine: Routine, occasion: Occasion) -> Firing | None:
    if not occasion.key:
        return None
    return routine.firings.filter(idempotency_key=occasion.key, trigger=occasion.trigger).first()


def author_of(routine: Routine) -> Actor:
    """Whom the routine acts as when nobody set it off."""
    if routine.author_agent_id is None:
        return SYSTEM
    if author := agent_actor(pk=routine.author_agent_id):
        return replace(author, run_issue_id=routine.origin_issue_id)
    raise Conflict(_("The agent that made this routine has left. Take the routine over."))


def fire(actor: Actor, routine: Routine, occasion: Occasion) -> Firing:
    """Call it inside `writing()`."""
    _check_pace(routine)
    inner = occasion.payload.get("variables")
    offered = occasion.payload | (inner if isinstance(inner, dict) else {})
    values = variables.resolve(routine.variables, occasion.variables, offered)
    same = [values, occasion.payload, occasion.files]
    fingerprint = hashlib.sha256(orjson.dumps(same, option=orjson.OPT_SORT_KEYS)).hexdigest()
    may_overlap = routine.concurrency_policy == Routine.Overlap.ENQUEUE
    if not may_overlap and (live := live_firing(routine, fingerprint=fingerprint)):
        joins = routine.concurrency_policy == Routine.Overlap.COALESCE
        status = Status.COALESCED if joins else Status.SKIPPED
        work = {"issue_id": live.issue_id, "wake_id": live.wake_id}
    else:
        work = starting.start_work(actor, routine, occasion, values)
        status = Status.ISSUE_CREATED if work.get("issue_id") else Status.STARTED
        alerts_close(routine.company_id, kind=Alert.Kind.STALLED, subject=str(routine.pk))
        starting.count_firing(actor, routine)
    return _record(actor, routine, occasion, status=status, fingerprint=fingerprint, **work)


def fire_unattended(routine: Routine, occasion: Occasion) -> Firing:
    """With no caller to refuse, a refusal goes into the history and a person is told."""
    try:
        with transaction.atomic():
            return fire(author_of(routine), routine, occasion)
    except DomainError as error:
        last = routine.firings.order_by("-created_at").first()
        # Files are offered again at every look, which is no new failure.
        if occasion.files and last and (last.status, last.note) == (Status.FAILED, str(error)):
            return last
        alert_raise(
            company_id=routine.company_id,
            kind=Alert.Kind.STALLED,
            subject=routine.pk,
            message=_("The routine “%(title)s” could not start. %(cause)s")
            % {"title": routine, "cause": error},
            page=routine.page,
        )
        return _record(SYSTEM, routine, occasion, status=Status.FAILED, note=str(error))


def note_skipped(routine: Routine, occasion: Occasion, note: str) -> Firing:
    return _record(SYSTEM, routine, occasion, status=Status.SKIPPED, note=note)


def _check_pace(routine: Routine) -> None:
    last_minute = routine.firings.filter(created_at__gt=timezone.now() - timedelta(minutes=1))
    if last_minute.count() >= MOST_PER_MINUTE:
        message = _("This routine was set off %(count)s times in a minute. Wait, and try again.")
        raise TooOften(message % {"count": MOST_PER_MINUTE})


def _record(actor: Actor, routine: Routine, occasion: Occasion, **outcome: object) -> Firing:
    firing = Firing.objects.create(
        company_id=routine.company_id,
        routine=routine,
        trigger=occasion.trigger,
        source=occasion.source,
        slot=occasion.slot,
        idempotency_key=occasion.key,
        proof=occasion.proof,
        **outcome,
    )
    routine.change(last_triggered_at=firing.created_at)
    if occasion.trigger:
        occasion.trigger.change(last_fired_at=firing.created_at)
    told = {"source": firing.source, "status": firing.status, "issue_id": firing.issue_id}
    audit.record(actor, "routine.run_triggered", routine, **told)
    return firing
