"""What makes an issue valid, whichever way it was made or changed."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue, Label
from agents.staff.models import Agent
from companies.base.errors import AgainstRule, Conflict, Forbidden
from companies.base.models import check_no_cycle, check_references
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
        raise Conflict(
            _("Another run holds %(task)s. Leave a comment on it instead.")
            % {"task": issue.identifier}
        )
    if issue.eviction:
        raise Conflict(
            _("%(task)s is no longer yours. End this run now.") % {"task": issue.identifier}
        )


def admit(actor: Actor, issue: Issue, values: dict[str, Any]) -> dict[str, Any]:
    """The values as they should be stored on this issue, which may not exist yet."""
    agent_id, user_id = values.get("assignee_agent_id"), values.get("assignee_user_id")
    if agent_id and user_id:
        raise AgainstRule(_("Assign a task to an agent or to a person, not to both."))
    if agent_id or user_id:
        values |= {"assignee_agent_id": agent_id, "assignee_user_id": user_id}
        if (agent_id, user_id) != (issue.assignee_agent_id, issue.assignee_user_id):
            check_assignee(actor, issue.company_id, agent_id, user_id)
    check_references(Issue, issue.company_id, values | {"assignee_agent_id": None})
    check_no_cycle(issue, "parent", values.get("parent_id"), _("A task cannot be part of itself."))
    return values


def check_assignee(
    actor: Actor, company_id: UUID, agent_id: UUID | None, user_id: UUID | None = None
) -> None:
    if agent_id is None:
        Member.objects.need(company_id=company_id, user_id=user_id)
        return
    if agent_id != actor.agent_id:
        actor.require(Can.ASSIGN, company_id)
    agent = Agent.objects.only("name", "status").need(company_id=company_id, pk=agent_id)
    if agent.status in (Agent.Status.TERMINATED, Agent.Status.PENDING_APPROVAL):
        raise Conflict(
            _("%(name)s is not employed. Choose another agent.") % {"name": agent},
            field="assignee_agent",
        )


def check_has_assignee_if_started(issue: Issue) -> None:
    if issue.status == Status.IN_PROGRESS and not (
        issue.assignee_agent_id or issue.assignee_user_id
    ):
        raise AgainstRule(_("A task in progress needs someone assigned to it."), field="status")


def status_stamps(issue: Issue, status: str) -> dict[str, Any]:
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
    return stamps


def labels_set(issue: Issue, label_ids: Collection[Any]) -> None:
    Label.objects.check_ids(issue.company_id, *label_ids)
    issue.labels.set(label_ids)


def blockers_set(issue: Issue, blocker_ids: Collection[Any]) -> None:
    Issue.objects.check_ids(issue.company_id, *blocker_ids)
    edges = Issue.blocked_by.through.objects
    seen: set[UUID] = set()
    frontier = set(blocker_ids)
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
