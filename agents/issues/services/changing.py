"""Stores a change to an issue's own columns, with all that follows from it."""

from typing import Any

from agents.issues.models import Issue
from agents.issues.search.index import index_issues
from agents.issues.services import rules, waiting
from companies.activity import audit, doorbell
from companies.org.actor import Actor

Status = Issue.Status
_UNRECORDED = ("author_ids",)


def apply_changes(
    actor: Actor, issue: Issue, changes: dict[str, Any], *, wake_note: str = "", **details: Any
) -> dict[str, Any]:
    """Store and record changes that `review.steer` has passed. Returns what they replaced."""
    values: dict[str, Any] = {}
    status = changes.get("status", issue.status)
    is_moved = changes.get("assignee_agent_id", issue.assignee_agent_id) != issue.assignee_agent_id
    if status != issue.status:
        values |= rules.status_stamps(actor, issue, status)
    if is_moved:
        values["wake_at"] = None
    values |= _lock_changes(actor, issue, is_moved, status == Status.CANCELLED != issue.status)
    if actor.agent_id != issue.assignee_agent_id and changes.keys() & {"title", "description"}:
        values["has_news"] = issue.assignee_agent_id is not None
    previous = issue.change(**values | changes)

    rules.check_has_assignee_if_started(issue)
    if "wake_at" in previous or (issue.wake_at and (is_moved or wake_note)):
        waiting.schedule_wake(actor, issue, wake_note)
    if "status" in previous:
        waiting.check_way_forward(actor, issue)
    if "unblock_descriptor" in previous or ("status" in previous and issue.unblock_descriptor):
        waiting.ask_to_unblock(actor, issue)
    if previous.keys() & {"title", "description"}:
        index_issues([issue], is_new=False)
    shown = {name: previous[name] for name in previous if name in changes.keys() - _UNRECORDED}
    if shown or details:
        audit.record_change(
            actor, "issue.updated", issue, shown, identifier=issue.identifier, **details
        )
    return previous


def evict(reason: Issue.Eviction) -> dict[str, Any]:
    """The columns that have the supervisor end the run that holds an issue."""
    doorbell.ring(doorbell.RUNS)
    return {"checkout_run_id": None, "eviction": reason}


def _lock_changes(actor: Actor, issue: Issue, is_moved: bool, is_cancelled: bool) -> dict[str, Any]:
    """What becomes of the live run when its issue is given away or cancelled."""
    run = issue.execution_run if is_moved or is_cancelled else None
    if run is None or run.agent_id != issue.assignee_agent_id:
        return {}
    if run.pk != actor.run_id:
        # A run that has handed the issue on keeps its grace, and counts as a success.
        reason = Issue.Eviction.REASSIGNED if is_moved else Issue.Eviction.CANCELLED
        return {} if issue.eviction else evict(reason)
    if run.issue_id != issue.pk:
        return {"checkout_run_id": None, "execution_run_id": None}
    return evict(Issue.Eviction.HANDED_OFF) if is_moved else {}
