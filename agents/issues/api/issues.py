from rest_framework import serializers
from rest_framework.response import Response

from agents.issues.api.shapes import (
    ANCESTOR,
    COMMENT,
    ISSUE,
    ISSUE_SUMMARY,
    present_issue,
    present_issues,
)
from agents.issues.models import Issue
from agents.issues.selectors import BY_PRIORITY, ancestors, goal_of, issue_get, listed
from agents.issues.services.checkout import issue_checkout, issue_release
from agents.issues.services.creating import issue_create_once
from agents.issues.services.updating import issue_delete, issue_update
from agents.staff.api.agents import calling_agent_id
from companies.activity.audit import ACTIVITY
from companies.activity.models import Activity
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Items,
    Moment,
    Name,
    Object,
    Page,
    Query,
    Text,
    Whole,
    page_of,
)
from companies.base.api.routes import api, locator
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.planning.api import GOAL, present_project


class IssueFields(Body):
    title = Name(max_length=500)
    description = Text(**BLANKABLE)
    status = Choice(Issue.Status, **OPTIONAL)
    priority = Choice(Issue.Priority, **OPTIONAL)
    assignee_agent_id = Id(**NULLABLE)
    assignee_user_id = Id(**NULLABLE)
    project_id = Id(**NULLABLE)
    goal_id = Id(**NULLABLE)
    parent_id = Id(**NULLABLE)
    blocked_by_issue_ids = Items(Id(), **OPTIONAL)
    label_ids = Items(Id(), **OPTIONAL)
    due_at = Moment(**NULLABLE)
    billing_code = Name(**BLANKABLE)
    request_depth = Whole(max_value=1024, **OPTIONAL)
    unblock_descriptor = Object(**NULLABLE)


class NewIssue(IssueFields):
    idempotency_key = Name(max_length=255, **BLANKABLE)
    allow_duplicate = Flag(**OPTIONAL)


class IssueChanges(IssueFields):
    comment = Text(**OPTIONAL)
    reopen = Flag(**OPTIONAL)
    hidden_at = Moment(**NULLABLE)


class CheckoutBody(Body):
    agent_id = Id()
    expected_statuses = Items(Choice(Issue.Status), allow_empty=False)


class IssueFilters(Page):
    status = serializers.CharField(**OPTIONAL)
    assignee_agent_id = serializers.UUIDField(**OPTIONAL)
    project_id = serializers.UUIDField(**OPTIONAL)
    parent_id = serializers.UUIDField(**OPTIONAL)


class ContextQuery(Query):
    wake_comment_id = serializers.UUIDField(**OPTIONAL)


@locator("issue")
def find_issue(actor: Actor, text: str, query: Json) -> Issue:
    return issue_get(actor, text)


@api.get("companies/<company>/issues", query=IssueFilters)
def list_issues(company: Company, query: Json) -> list[Json]:
    filters = {name: query[name] for name in query.keys() - {"limit", "offset", "status"}}
    if "status" in query:
        filters["status__in"] = query["status"].split(",")
    issues = listed(company.pk).filter(**filters).order_by(*BY_PRIORITY)
    return present_issues(ISSUE.many(issues[page_of(query)]))


@api.post("companies/<company>/issues", body=NewIssue, needs=Can.WORK, status=201)
def create_issue(actor: Actor, company: Company, body: Json) -> Json | Response:
    issue, is_new = issue_create_once(actor=actor, company_id=company.pk, **body)
    row = present_issue(issue)
    return row if is_new else Response(row | {"deduplicated": True})


def _surroundings(issue: Issue) -> Json:
    goal = goal_of(issue)
    return {
        "ancestors": [ANCESTOR.one(ancestor) for ancestor in ancestors(issue)],
        "project": present_project(issue.project) if issue.project else None,
        "goal": GOAL.one(goal) if goal else None,
    }


@api.get("issues/<issue>")
def get_issue(issue: Issue) -> Json:
    return {
        **present_issue(issue),
        **_surroundings(issue),
        "blockedBy": ISSUE_SUMMARY.many(issue.blocked_by.all()),
        "blocks": ISSUE_SUMMARY.many(issue.blocks.all()),
    }


@api.get("issues/<issue>/heartbeat-context", query=ContextQuery)
def get_context(issue: Issue, query: Json) -> Json:
    latest = issue.comments.order_by("-created_at").values_list("pk", "created_at").first()
    wake_comment = None
    if "wake_comment_id" in query:
        wake_comment = issue.comments.filter(pk=query["wake_comment_id"]).first()
    return {
        "issue": ISSUE.one(issue),
        **_surroundings(issue),
        "commentCursor": {
            "totalComments": issue.comments.count() if latest else 0,
            "latestCommentId": latest and latest[0],
            "latestCommentAt": latest and latest[1],
        },
        "wakeComment": wake_comment and COMMENT.one(wake_comment),
    }


@api.patch("issues/<issue>", body=IssueChanges, needs=Can.WORK)
def update_issue(actor: Actor, issue: Issue, body: Json) -> Json:
    issue, comment = issue_update(actor=actor, issue=issue, **body)
    return present_issue(issue) | {"comment": comment and COMMENT.one(comment)}


@api.delete("issues/<issue>", needs=Can.MANAGE)
def delete_issue(actor: Actor, issue: Issue) -> Json:
    removed = present_issue(issue)
    issue_delete(actor=actor, issue=issue)
    return removed


@api.post("issues/<issue>/checkout", body=CheckoutBody, needs=Can.WORK)
def check_out_issue(actor: Actor, issue: Issue, body: Json) -> Json:
    return present_issue(issue_checkout(actor=actor, issue=issue, **body))


@api.post("issues/<issue>/release", needs=Can.WORK)
def release_issue(actor: Actor, issue: Issue) -> Json:
    return present_issue(issue_release(actor=actor, issue=issue))


@api.get("issues/<issue>/activity", query=Page)
def list_issue_activity(issue: Issue, query: Json) -> list[Json]:
    rows = Activity.objects.filter(company_id=issue.company_id, entity_id=str(issue.pk))
    return ACTIVITY.many(rows.order_by("-created_at")[page_of(query)])


@api.get("agents/me/inbox-lite", query=Page)
def list_inbox(actor: Actor, query: Json) -> list[Json]:
    statuses = (Issue.Status.TODO, Issue.Status.IN_PROGRESS, Issue.Status.BLOCKED)
    issues = Issue.objects.filter(
        assignee_agent_id=calling_agent_id(actor), status__in=statuses, hidden_at=None
    )
    return ISSUE_SUMMARY.many(issues.order_by("rank", "number")[page_of(query)])
