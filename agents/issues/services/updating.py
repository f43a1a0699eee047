from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.budgets.services.coverage import check_may_move, keep_under_limits
from agents.issues.models import Comment, Issue
from agents.issues.search.index import forget_issue
from agents.issues.services import outcomes, review, rules, stages
from agents.issues.services.changing import apply_changes
from agents.issues.services.comments import comment_store, interrupt_run
from agents.issues.services.waking import (
    announce_closing,
    announce_if_childless,
    note_attention,
    wake_assignee,
)
from agents.wakes.models import Reason
from companies.activity import audit
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.notices.models import Alert
from companies.notices.services import alerts_close
from companies.org.actor import SYSTEM, Actor, Can

Status = Issue.Status


def issue_update(
    *,
    actor: Actor,
    issue: Issue,
    comment: str = "",
    reopen: bool = False,
    interrupt: bool = False,
    wake_note: str = "",
    label_ids: Collection[UUID] | None = None,
    blocked_by_issue_ids: Collection[UUID] | None = None,
    **changes: Any,
) -> tuple[Issue, Comment | None]:
    rules.require_run(actor)
    with editing(actor, Can.WORK, issue) as issue:
        if reopen and issue.is_closed:
            changes.setdefault("status", Status.TODO)
        changes, stage_reason = _allowed(actor, issue, changes, has_comment=bool(comment.strip()))
        was_blocked = blocked_by_issue_ids is not None and issue.open_blockers().exists()
        sets = _replace_sets(issue, label_ids, blocked_by_issue_ids)
        previous = apply_changes(actor, issue, changes, wake_note=wake_note, **sets)
        if "parent_id" in previous:
            keep_under_limits(actor, issue, is_new=False)
        if interrupt:
            interrupt_run(actor, issue)

        reason = stage_reason or _wake_reason(issue, previous, has_comment=bool(comment))
        if was_blocked and not reason and not issue.open_blockers().exists():
            reason = Reason.BLOCKERS_RESOLVED
        is_moved = bool(previous.keys() & {"status", "assignee_agent_id"})
        added = comment_store(actor, issue, comment, reason, is_moved) if comment else None
        if (previous or sets) and not added:
            note_attention(actor, issue)
        if reason and not added:
            wake_assignee(actor, issue, reason)
        if stage_reason and actor.is_agent and actor.agent_id == issue.assignee_agent_id:
            # The next stage is this reviewer's too. The wake lapses if it decides that one now.
            wake_assignee(SYSTEM, issue, stage_reason)
        _tell_relatives(actor, issue, previous)
    return issue, added


def issue_delete(*, actor: Actor, issue: Issue) -> None:
    with editing(actor, Can.MANAGE, issue) as issue:
        if issue.runs.filter(status="running").exists() or issue.execution_run_id:
            raise Conflict(
                _("A run is working on %(task)s. Stop it first.") % {"task": issue.identifier}
            )
        if issue.costs.exists():
            raise Conflict(
                _("%(task)s has spend on record. Cancel or hide it instead.")
                % {"task": issue.identifier}
            )
        is_blocking = issue.status != Status.DONE
        waiting = list(issue.blocks.filter(status__in=Issue.ACTIVE)) if is_blocking else []
        issue.runs.filter(status="queued").delete()
        issue.children.update(parent_id=issue.parent_id)
        forget_issue(issue)
        delete_or_explain(issue)
        audit.record(actor, "issue.deleted", issue)
        for freed in waiting:
            if not freed.open_blockers().exists():
                alerts_close(issue.company_id, kind=Alert.Kind.BLOCKER_CANCELLED, issue=freed)
                wake_assignee(actor, freed, Reason.BLOCKERS_RESOLVED)
        if not issue.is_closed:
            announce_if_childless(actor, issue.parent_id)


def _allowed(
    actor: Actor, issue: Issue, changes: dict[str, Any], *, has_comment: bool
) -> tuple[dict[str, Any], str]:
    rules.check_values(actor, issue, changes)
    if "project_id" in changes:
        check_may_move(actor, issue, changes["project_id"])
    if "execution_policy" in changes:
        policy = stages.policy_values(actor, issue, changes.pop("execution_policy"))
        changes = policy | changes
    steered = review.steer(actor, issue, changes, has_comment=has_comment)
    rules.check_not_held_by_another(actor, issue)
    return steered


def _replace_sets(
    issue: Issue, label_ids: Collection[UUID] | None, blocker_ids: Collection[UUID] | None
) -> dict[str, list[UUID]]:
    sets = {}
    if label_ids is not None:
        rules.labels_set(issue, label_ids)
        sets["label_ids"] = list(label_ids)
    if blocker_ids is not None:
        rules.blockers_set(issue, blocker_ids)
        sets["blocked_by_issue_ids"] = list(blocker_ids)
        if not issue.blocked_by.filter(status=Status.CANCELLED).exists():
            alerts_close(issue.company_id, kind=Alert.Kind.BLOCKER_CANCELLED, issue=issue)
    return sets


def _wake_reason(issue: Issue, previous: dict[str, Any], *, has_comment: bool) -> str:
    was = previous.get("status")
    if was in Issue.CLOSED and has_comment:
        return Reason.REOPENED
    if "assignee_agent_id" in previous:
        return Reason.ASSIGNED
    if was in Issue.CLOSED or (was and issue.status in (Status.TODO, Status.IN_PROGRESS)):
        return Reason.STATUS_CHANGED
    return ""


def _tell_relatives(actor: Actor, issue: Issue, previous: dict[str, Any]) -> None:
    was_open = previous.get("status", issue.status) not in Issue.CLOSED
    if issue.is_closed and "status" in previous:
        alerts_close(issue.company_id, issue=issue)
        outcomes.expire_on_closing(actor, issue)
        announce_closing(actor, issue)
        if was_open:
            announce_if_childless(actor, issue.parent_id, completedChildIssueId=issue.pk)
    if was_open:
        announce_if_childless(actor, previous.get("parent_id"))
