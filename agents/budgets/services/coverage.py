"""Keeps work under the limit that it started under, however tasks are split up or moved."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.budgets.models import Limit, Scope
from agents.budgets.standing import limits_on
from agents.issues.models import Issue
from companies.base.errors import Forbidden
from companies.org.actor import Actor


def keep_under_limits(actor: Actor, issue: Issue, *, is_new: bool) -> None:
    """Call it inside `writing()`, once a task is saved as new or with a new parent."""
    origin_ids = {issue.parent_id, actor.run_issue_id if is_new else None} - {None}
    if not origin_ids:
        return
    projects = Issue.objects.filter(pk__in=origin_ids).values_list("project_id", flat=True)
    holds_to_project = is_new and actor.is_agent
    for limit in limits_on({*origin_ids, *(projects if holds_to_project else ())}):
        if limit.scope_type == Scope.ISSUE:
            cover(limit, issue.pk)
        elif issue.project_id is None:
            issue.change(project_id=limit.scope_id)
        elif issue.project_id != limit.scope_id:
            raise _must_stay(limit)


def check_may_move(actor: Actor, issue: Issue, project_id: UUID | None) -> None:
    """Call it before a task's project changes."""
    if actor.is_agent and issue.project_id and project_id != issue.project_id:
        for limit in Limit.objects.filter(scope_id=issue.project_id, micros__gt=0):
            raise _must_stay(limit)


def cover(limit: Limit, issue_id: UUID) -> None:
    """Put a task, and all that is below it, under a task's limit."""
    level = {issue_id}
    while level:
        limit.sub_tasks.add(*level - {limit.scope_id})  # type: ignore[arg-type]
        level = set(Issue.objects.filter(parent_id__in=level).values_list("pk", flat=True))


def _must_stay(limit: Limit) -> Forbidden:
    message = _("This work counts against %(budget)s, so only a person may put it elsewhere.")
    return Forbidden(message % {"budget": limit})
