from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Comment, Issue
from agents.issues.services import rules
from agents.issues.services.comments import comment_store
from agents.issues.services.waking import announce_closing, note_attention, wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit, doorbell
from companies.base.errors import AgainstRule, Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can

Status = Issue.Status


def issue_update(
    *,
    actor: Actor,
    issue: Issue,
    comment: str = "",
    reopen: bool = False,
    label_ids: Collection[UUID] | None = None,
    blocked_by_issue_ids: Collection[UUID] | None = None,
    **changes: Any,
) -> tuple[Issue, Comment | None]:
    rules.require_run(actor)
    with editing(actor, Can.WORK, issue) as issue:
        rules.check_not_held_by_another(actor, issue)
        changes = rules.admit(actor, issue, changes)
        if reopen and issue.is_closed:
            changes.setdefault("status", Status.TODO)
        sets = {}
        was_blocked = blocked_by_issue_ids is not None and issue.open_blockers().exists()
        if label_ids is not None:
            rules.labels_set(issue, label_ids)
            sets["label_ids"] = list(label_ids)
        if blocked_by_issue_ids is not None:
            rules.blockers_set(issue, blocked_by_issue_ids)
            sets["blocked_by_issue_ids"] = list(blocked_by_issue_ids)

        previous = _apply(actor, issue, changes)
        if previous or sets:
            shown = {name: was for name, was in previous.items() if name in changes}
            audit.record_change(
                actor, "issue.updated", issue, shown, identifier=issue.identifier, **sets
            )
            note_attention(actor, issue)

        reason = _wake_reason(issue, previous, has_comment=bool(comment))
        if was_blocked and not reason and not issue.open_blockers().exists():
            reason = Reason.BLOCKERS_RESOLVED
        added = comment_store(actor, issue, comment, reason) if comment else None
        if reason and not added:
            wake_assignee(actor, issue, reason)
        if issue.is_closed and "status" in previous:
            alerts_close(issue.company_id, issue=issue)
            announce_closing(actor, issue)
    return issue, added


def issue_delete(*, actor: Actor, issue: Issue) -> None:
    with editing(actor, Can.MANAGE, issue) as issue:
        if issue.runs.filter(status="running").exists() or issue.execution_run_id:
            raise Conflict(
                _("A run is working on %(task)s. Stop it first.") % {"task": issue.identifier}
            )
        waiting = list(issue.blocks.filter(status__in=Issue.ACTIVE))
        issue.runs.filter(status="queued").delete()
        issue.children.update(parent_id=issue.parent_id)
        delete_or_explain(issue)
        audit.record(actor, "issue.deleted", issue)
        for freed in waiting:
            if not freed.open_blockers().exists():
                wake_assignee(actor, freed, Reason.BLOCKERS_RESOLVED)


def _apply(actor: Actor, issue: Issue, changes: dict[str, Any]) -> dict[str, Any]:
    """Store the changes with all that follows from them, and return the values they replaced."""
    values = dict(changes)
    status = changes.get("status", issue.status)
    if status != issue.status:
        values |= rules.status_stamps(issue, status)
        if issue.is_closed:
            values["reopened_by_run_id"] = actor.run_id
    values |= _lock_changes(actor, issue, changes)
    if actor.agent_id != issue.assignee_agent_id and changes.keys() & {"title", "description"}:
        values["has_news"] = issue.assignee_agent_id is not None
    previous = issue.change(**values)
    rules.check_has_assignee_if_started(issue)
    if "status" in previous:
        _check_way_forward(actor, issue)
    return previous


def _lock_changes(actor: Actor, issue: Issue, changes: dict[str, Any]) -> dict[str, Any]:
    """What becomes of the live run when its issue is given away or cancelled."""
    run = issue.execution_run
    is_moved = changes.get("assignee_agent_id", issue.assignee_agent_id) != issue.assignee_agent_id
    is_cancelled = changes.get("status") == Status.CANCELLED
    if run is None or run.agent_id != issue.assignee_agent_id or not (is_moved or is_cancelled):
        return {}
    if run.pk != actor.run_id:
        eviction = Issue.Eviction.REASSIGNED if is_moved else Issue.Eviction.CANCELLED
    elif run.issue_id != issue.pk:
        return {"checkout_run_id": None, "execution_run_id": None}
    elif is_moved:
        eviction = Issue.Eviction.HANDED_OFF
    else:
        return {}
    doorbell.ring(doorbell.RUNS)
    return {"checkout_run_id": None, "eviction": eviction}


def _check_way_forward(actor: Actor, issue: Issue) -> None:
    """A task may wait only for something that can end the wait."""
    if issue.status == Status.BLOCKED and not (
        issue.unblock_descriptor or issue.open_blockers().exists()
    ):
        raise AgainstRule(
            _("Say what blocks the task: name a blocking task, or who must do what to unblock it."),
            field="status",
        )


def _wake_reason(issue: Issue, previous: dict[str, Any], *, has_comment: bool) -> str:
    was = previous.get("status")
    if "assignee_agent_id" in previous:
        return Reason.ASSIGNED
    if was in Issue.CLOSED:
        return Reason.REOPENED if has_comment else Reason.STATUS_CHANGED
    if was and issue.status in (Status.TODO, Status.IN_PROGRESS):
        return Reason.STATUS_CHANGED
    return ""
