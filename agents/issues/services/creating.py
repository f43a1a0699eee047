from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.utils import timezone

from agents.budgets.services.coverage import keep_under_limits
from agents.issues.models import Issue
from agents.issues.search.index import index_issues
from agents.issues.services import parts, review, rules, stages, waiting
from agents.issues.services.waking import wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit
from companies.base.prepared import prepared
from companies.base.statements import insert
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company

DUPLICATE_WINDOW = timedelta(hours=48)


def issue_create_once(
    *, actor: Actor, company_id: UUID, allow_duplicate: bool = False, **values: Any
) -> tuple[Issue, bool]:
    """The issue, and whether it is new: a repeated key or a recent open title gives the old one."""
    actor.require(Can.WORK, company_id)
    issues = prepared(Issue).filter(company_id=company_id)
    with writing(company_id):
        if (key := values.get("idempotency_key")) and (
            same := issues.filter(idempotency_key=key).exclude(idempotency_key="").first()
        ):
            return same, False
        if not allow_duplicate:
            twins = issues.filter(
                title=values["title"], created_at__gt=timezone.now() - DUPLICATE_WINDOW
            )
            for twin_id, parent_id, status in twins.values_list("pk", "parent_id", "status"):
                if parent_id == values.get("parent_id") and status not in Issue.CLOSED:
                    return issues.need(pk=twin_id), False
        return issue_create(actor=actor, company_id=company_id, **values), True


def issue_create(
    *,
    actor: Actor,
    company_id: UUID,
    label_ids: Collection[UUID] = (),
    blocked_by_issue_ids: Collection[UUID] = (),
    block_parent_until_done: bool = False,
    **values: Any,
) -> Issue:
    actor.require(Can.WORK, company_id)
    with writing(company_id):
        issue = Issue(
            company_id=company_id,
            created_by_agent_id=actor.agent_id,
            created_by_user_id=actor.user_id,
        )
        values, stage_reason = _admitted(actor, issue, values)
        for name, value in (rules.status_stamps(actor, issue, values["status"]) | values).items():
            setattr(issue, name, value)
        rules.check_has_assignee_if_started(issue)
        _inherit(issue)
        _trace_origin(actor, issue)
        _number(issue)
        issue.has_news = bool(issue.assignee_agent_id)
        insert(issue)
        keep_under_limits(actor, issue, is_new=True)
        index_issues([issue], is_new=True)

        if label_ids:
            rules.labels_set(issue, label_ids)
        if blocked_by_issue_ids:
            rules.blockers_set(issue, blocked_by_issue_ids)
        if block_parent_until_done and issue.parent:
            parts.check_may_add(actor, issue.parent)
            others = issue.parent.blocked_by.values_list("pk", flat=True)
            rules.blockers_set(issue.parent, [*others, issue.pk])
        audit.record(
            actor,
            "issue.created",
            issue,
            identifier=issue.identifier,
            title=issue.title,
            assignee_user_id=issue.assignee_user_id,
        )
        wake_assignee(actor, issue, stage_reason or Reason.ASSIGNED)
        if issue.wake_at:
            waiting.schedule_wake(actor, issue)
        if issue.unblock_descriptor:
            waiting.ask_to_unblock(actor, issue)
    return issue


def _admitted(actor: Actor, issue: Issue, values: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """An issue that is made as done goes to its first stage, like any other that is finished."""
    rules.check_values(actor, issue, values)
    is_assigned = values.get("assignee_agent_id") or values.get("assignee_user_id")
    default = Issue.Status.TODO if is_assigned else Issue.Status.BACKLOG
    values = values | {"status": values.get("status") or default}
    if values.get("execution_policy") is not None:
        values |= stages.policy_values(actor, issue, values["execution_policy"])
    return review.steer(actor, issue, values, has_comment=False)


def _inherit(issue: Issue) -> None:
    if parent := issue.parent:
        issue.project_id = issue.project_id or parent.project_id
        issue.goal_id = issue.goal_id or parent.goal_id
        issue.billing_code = issue.billing_code or parent.billing_code
        issue.request_depth = max(issue.request_depth, parent.request_depth + 1)


def _trace_origin(actor: Actor, issue: Issue) -> None:
    """What an agent makes counts towards the task it was on, whatever parent it names."""
    if not actor.is_agent:
        return
    origin = Issue.objects.filter(pk=actor.run_issue_id).first() if actor.run_issue_id else None
    if origin := origin or issue.parent:
        issue.root_id = origin.root_id or origin.pk
        issue.chain_depth = origin.chain_depth + 1


def _number(issue: Issue) -> None:
    """In SQL, because the ORM cannot update a row and read it in one query."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Company._meta.db_table} SET issue_counter = issue_counter + 1 "
            "WHERE id = %s RETURNING issue_prefix, issue_counter",
            [Company._meta.pk.get_db_prep_value(issue.company_id, connection)],
        )
        prefix, issue.number = cursor.fetchone()
    issue.identifier = f"{prefix}-{issue.number}"
