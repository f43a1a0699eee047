import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from agents.routines import folders, variables
from agents.routines.models import Routine, Trigger
from agents.routines.services import files, schedules
from companies.activity import audit
from companies.base.api.wire import camel
from companies.base.errors import AgainstRule, Forbidden, Invalid
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can
from companies.org.credentials import new_token

Kind = Trigger.Kind
MOST_TRIGGERS = 20
# What each kind can be given, with the value that it starts from.
SETTINGS: dict[str, dict[str, Any]] = {
    Kind.SCHEDULE: {"cron_expression": "", "timezone": "UTC"},
    Kind.WEBHOOK: {"signing_mode": Trigger.Signing.BEARER, "replay_window_sec": 300},
    Kind.API: {},
    Kind.FILE: {
        "folder": "",
        "patterns": [],
        "ignored": [],
        "depth": 5,
        "agent_writes": Trigger.Writes.NOTHING,
    },
}
_UNATTENDED = (Kind.SCHEDULE, Kind.FILE)


def trigger_create(*, actor: Actor, routine: Routine, kind: str, **values: Any) -> Trigger:
    """A webhook's `secret` is for the caller to show, once."""
    with editing(actor, Can.WORK, routine) as routine:
        claim_authorship(actor, routine)
        _require_for_kind(actor, routine, kind)
        if routine.triggers.count() >= MOST_TRIGGERS:
            message = _("A routine may have %(count)s triggers. Remove one first.")
            raise AgainstRule(message % {"count": MOST_TRIGGERS})
        values = _admit(kind, SETTINGS[kind] | _stated(values))
        if kind == Kind.WEBHOOK:
            values |= {"public_id": secrets.token_hex(16), "secret": new_token()}
        trigger = Trigger(company_id=routine.company_id, routine=routine, kind=kind, **values)
        trigger.save(force_insert=True)
        _arm(trigger)
        audit.record(actor, "routine.trigger_created", trigger, routine_id=routine.pk, kind=kind)
    return trigger


def trigger_update(*, actor: Actor, trigger: Trigger, **changes: Any) -> Trigger:
    with _editing(actor, trigger) as trigger:
        changes = _admit(trigger.kind, _stated(changes))
        if changes.keys() & SETTINGS[trigger.kind].keys():
            _require_for_kind(actor, trigger.routine, trigger.kind)
        if previous := trigger.change(**changes):
            audit.record_change(actor, "routine.trigger_updated", trigger, previous)
        if previous.keys() - {"label"}:
            _arm(trigger)
    return trigger


def trigger_rotate_secret(*, actor: Actor, trigger: Trigger) -> Trigger:
    with _editing(actor, trigger) as trigger:
        if trigger.kind != Kind.WEBHOOK:
            raise AgainstRule(_("Only a webhook has a secret."))
        _require_for_kind(actor, trigger.routine, trigger.kind)
        trigger.change(secret=new_token())
        audit.record(actor, "routine.trigger_secret_rotated", trigger)
    return trigger


def trigger_delete(*, actor: Actor, trigger: Trigger) -> None:
    with _editing(actor, trigger) as trigger:
        delete_or_explain(trigger)
        audit.record(actor, "routine.trigger_deleted", trigger, routine_id=trigger.routine_id)
        alerts_close(trigger.company_id, subject=str(trigger.pk))
        files.ring()


def claim_authorship(actor: Actor, routine: Routine) -> None:
    """What an agent's routine does counts towards the task from which it was last changed."""
    if actor.is_agent and routine.author_agent_id != actor.agent_id:
        raise Forbidden(_("An agent changes only routines that it made. Ask a person to do it."))
    if actor.run_issue_id:
        routine.change(origin_issue_id=actor.run_issue_id)


def check_can_run_unattended(routine: Routine) -> None:
    if routine.triggers.filter(enabled=True, kind__in=_UNATTENDED).exists():
        variables.check_all_have_defaults(routine.variables)


def follow_status(routine: Routine, *, was: str) -> None:
    for trigger in routine.triggers.filter(kind=Kind.SCHEDULE):
        if Routine.Status.ARCHIVED in (was, routine.status):
            schedules.start(trigger)
        else:
            schedules.fire_due_slots(trigger)
    files.ring()


@contextmanager
def _editing(actor: Actor, trigger: Trigger) -> Iterator[Trigger]:
    with editing(actor, Can.WORK, trigger) as trigger:
        claim_authorship(actor, trigger.routine)
        yield trigger


def _require_for_kind(actor: Actor, routine: Routine, kind: str) -> None:
    if kind == Kind.FILE:
        actor.require_operator(_("a folder to watch"))
    elif kind == Kind.WEBHOOK and actor.is_agent:
        raise Forbidden(_("A webhook lets outsiders start work. Ask a person to set it up."))


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    """Clients send null for the settings of the other kinds."""
    return {
        name: value for name, value in values.items() if name == "label" or value not in (None, "")
    }


def _admit(kind: str, values: dict[str, Any]) -> dict[str, Any]:
    for name in values.keys() - {"label", "enabled", *SETTINGS[kind]}:
        message = _("A trigger of kind %(kind)s has no %(name)s. Leave it out.")
        raise Invalid(message % {"kind": kind, "name": camel(name)}, field=name)
    for name in ("cron_expression", "folder"):
        if values.get(name) == "":
            raise Invalid(_("This trigger needs %(name)s.") % {"name": camel(name)}, field=name)
    if "folder" in values:
        return values | {"folder": folders.checked_folder(values["folder"])}
    return values


def _arm(trigger: Trigger) -> None:
    """Start from now: nothing is owed for the time before a trigger was set as it is."""
    check_can_run_unattended(trigger.routine)
    if trigger.kind == Kind.SCHEDULE:
        schedules.schedule_of(trigger).check()
        schedules.start(trigger)
    elif trigger.kind == Kind.FILE:
        files.start(trigger)
