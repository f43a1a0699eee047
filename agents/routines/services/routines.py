from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.services.rules import check_assignee
from agents.routines import variables
from agents.routines.models import Routine
from agents.routines.services import schedules, starting, triggers
from companies.activity import audit
from companies.base.errors import AgainstRule, Forbidden
from companies.base.models import check_references
from companies.base.writes import editing, writing
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can

Status = Routine.Status
MOST_PER_AGENT = 20


def routine_create(*, actor: Actor, company_id: UUID, **values: Any) -> Routine:
    actor.require(Can.WORK, company_id)
    with writing(company_id):
        routine = Routine(
            company_id=company_id,
            author_agent_id=actor.agent_id,
            origin_issue_id=actor.run_issue_id,
        )
        if actor.is_agent:
            _check_has_room(actor)
        for name, value in _admit(actor, routine, values).items():
            setattr(routine, name, value)
        routine.save(force_insert=True)
        audit.record(actor, "routine.created", routine)
    return routine


def routine_update(*, actor: Actor, routine: Routine, **changes: Any) -> Routine:
    with editing(actor, Can.WORK, routine) as routine:
        triggers.claim_authorship(actor, routine)
        if changes.get("status") == Status.ACTIVE:
            _check_may_resume(actor, routine, changes)
        changes = _admit(actor, routine, changes)
        if changes.get("status", routine.status) != routine.status:
            schedules.note_slots_in_pause(routine)
        if previous := routine.change(**changes):
            audit.record_change(actor, "routine.updated", routine, previous)
            _note_attention(actor, routine)
        if "variables" in previous:
            triggers.check_can_run_unattended(routine)
        if "status" in previous:
            triggers.follow_status(routine, was=previous["status"])
    return routine


def routine_adopt(*, actor: Actor, routine: Routine) -> Routine:
    """A person takes over an agent's routine, which then runs for as long as they let it."""
    with editing(actor, Can.MANAGE, routine) as routine:
        if routine.change(author_agent_id=None, origin_issue_id=None):
            audit.record(actor, "routine.adopted", routine)
            _note_attention(actor, routine)
    return routine


def _admit(actor: Actor, routine: Routine, values: dict[str, Any]) -> dict[str, Any]:
    """The values as they should be stored on this routine, which may not exist yet."""
    check_references(Routine, routine.company_id, values)

    def after(name: str) -> Any:
        return values.get(name, getattr(routine, name))

    agent_id = after("assignee_agent_id")
    if agent_id and agent_id != routine.assignee_agent_id:
        check_assignee(actor, routine.company_id, agent_id)
    is_newly_aimed = values.keys() & {"action", "assignee_agent_id"}
    if agent_id and is_newly_aimed and after("action") == Routine.Action.RUN_AGENT:
        starting.check_takes_input(actor, agent_id)
    blanks = variables.declared(after("variables"), after("title"), after("description"))
    is_idle = not agent_id and after("status") == Status.ACTIVE
    return values | {"variables": blanks} | ({"status": Status.PAUSED} if is_idle else {})


def _check_has_room(actor: Actor) -> None:
    own = Routine.objects.filter(company_id__in=actor.roles, author_agent_id=actor.agent_id)
    if own.count() >= MOST_PER_AGENT:
        raise AgainstRule(
            _("An agent may have made %(count)s routines. Change one of those instead.")
            % {"count": MOST_PER_AGENT}
        )


def _check_may_resume(actor: Actor, routine: Routine, changes: dict[str, Any]) -> None:
    if not changes.get("assignee_agent_id", routine.assignee_agent_id):
        raise AgainstRule(_("Choose an agent for this routine first."), field="assignee_agent")
    if actor.is_agent and starting.has_run_too_long_alone(routine):
        raise Forbidden(_("This routine waits for a person. Ask one to resume it."))


def _note_attention(actor: Actor, routine: Routine) -> None:
    if actor.is_user:
        routine.change(unattended_firings=0)
        alerts_close(routine.company_id, subject=str(routine.pk))
