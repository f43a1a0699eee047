"""What makes an issue valid, whichever way it was made or changed."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue, Label, Part
from agents.issues.services import parts
from agents.staff.models import Agent
from companies.base.errors import AgainstRule, Conflict, Forbidden
from companies.base.models import check_no_cycle, check_references, id_in
from companies.base.prepared import prepared
from companies.org.actor import Actor, Can
from companies.org.models import Member

Status = Issue.Status


def require_run(actor: Actor) -> None:
    if actor.is_agent and actor.run_id is None:
        raise Forbidden(
            _("An agent does this from inside a run. Send the run's id as X-Paperclip-Run-Id.")
        )


def check_not_held_by_another(actor: Actor, issue: Issue) -> None:
    if not actor.is_agent or issue.execution_run_id is None:
        return
    if issue.execution_run_id != actor.run_id:
        raise parts.held_by_another(issue)
    if issue.eviction:
        raise Conflict(
            _("%(task)s is no longer yours. End this run now.") % {"task": issue.identifier}
        )


def check_values(actor: Actor, issue: Issue, values: dict[str, Any]) -> None:
    """Refuse links that this issue, which may not exist yet, cannot have."""
    agent_id = values.get("assignee_agent_id", issue.assignee_agent_id)
    user_id = values.get("assignee_user_id", issue.assignee_user_id)
    if agent_id and user_id:
        raise AgainstRule(_("A task goes to an agent or to a person, not both. Clear the other."))
    is_new = (agent_id, user_id) != (issue.assignee_agent_id, issue.assignee_user_id)
    if is_new and (agent_id or user_id):
        check_assignee(actor, issue.company_id, agent_id, user_id)
    check_references(Issue, issue.company_id, values | {"assignee_agent_id": None})
    if not issue._state.adding:
        message = _("A task cannot be part of itself.")
        check_no_cycle(issue, "parent", values.get("parent_id"), message)


def check_assignee(
    actor: Actor, company_id: UUID, agent_id: UUID | None, user_id: UUID | None = None
) -> None:
    if agent_id is None:
        Member.objects.need(company_id=company_id, user_id=user_id)
        return
    if agent_id != actor.agent_id:
        actor.require(Can.ASSIGN, company_id)
    agent = prepared(Agent).need(company_id=company_id, pk=agent_id)
    if agent.status in (Agent.Status.TERMINATED, Agent.Status.PENDING_APPROVAL):
        raise Conflict(
            _("%(name)s is not employed. Choose another agent.") % {"name": agent},
            field="assignee_agent",
        )


def check_has_assignee_if_started(issue: Issue) -> None:
    if issue.status == Status.IN_PROGRESS and issue.assignee_id is None:
        raise AgainstRule(_("A task in progress needs someone assigned to it."), field="status")


def status_stamps(actor: Actor, issue: Issue, status: str) -> dict[str, Any]:
    """The columns that follow from moving to this status."""
    now = timezone.now()
    stamps: dict[str, Any] = {
        "status": status,
        "completed_at": now if status == Status.DONE else None,
        "cancelled_at": now if status == Status.CANCELLED else None,
    }
    if status == Status.IN_PROGRESS:
        stamps["started_at"] = issue.started_at or now
    else:
        stamps["checkout_run_id"] = None
    if issue.is_closed:
        stamps["reopened_by_run_id"] = actor.run_id
    if issue.status == Status.BLOCKED:
        stamps["unblock_descriptor"] = None
    if status not in Issue.ACTIVE:
        stamps["wake_at"] = None
    return stamps


def labels_set(issue: Issue, label_ids: Collection[Any]) -> None:
    Label.objects.check_ids(issue.company_id, *label_ids)
    issue.labels.set(label_ids)
    parts.touch(issue, Part.LABELS if label_ids else Part(0))


def blockers_set(issue: Issue, blocker_ids: Collection[Any]) -> None:
    Issue.objects.check_ids(issue.company_id, *blocker_ids)
    edges = Issue.blocked_by.through.objects
    seen: set[UUID] = set()
    frontier = {id_in(each) for each in blocker_ids}
    while frontier:
        if issue.pk in frontier:
            raise AgainstRule(
                _("A task cannot wait for itself, directly or through other tasks."),
                field="blocked_by",
            )
        seen |= frontier
        further = edges.filter(from_issue_id__in=frontier).values_list("to_issue_id", flat=True)
        frontier = set(further) - seen
    issue.blocked_by.set(blocker_ids)
    parts.touch(issue, Part.BLOCKERS if blocker_ids else Part(0))
    Issue.objects.filter(pk__in=blocker_ids).update(parts=F("parts").bitor(Part.DEPENDANTS.value))
