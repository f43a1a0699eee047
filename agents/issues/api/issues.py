from uuid import UUID

from django.db.models import Count, Window
from rest_framework.response import Response

from agents.issues.api import shapes
from agents.issues.api.bodies import CheckoutBody, IssueChanges, NewChild, NewIssue
from agents.issues.api.shapes import COMMENT, present_issue
from agents.issues.models import Issue, Part
from agents.issues.selectors import ancestors, goal_of, issue_get
from agents.issues.services.checkout import issue_checkout, issue_release
from agents.issues.services.creating import issue_create_once
from agents.issues.services.updating import issue_delete, issue_update
from agents.staff.models import Agent
from companies.activity.audit import ACTIVITY
from companies.activity.models import Activity
from companies.base.api.bodies import Page, page_of
from companies.base.api.routes import api, locator
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json
from companies.base.models import as_uuid, url_key
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.planning.api import GOAL, present_project

MAX_RELATED = 500


@locator("issue")
def find_issue(actor: Actor, text: str, query: Json) -> Issue:
    return issue_get(actor, text)


def _with_assignee_id(company_id: UUID, body: Json) -> Json:
    if "assignee_agent_id" not in body:
        return body
    text = body["assignee_agent_id"]
    agent_id = as_uuid(text)
    if text and not agent_id:
        agent_id = Agent.objects.need(company_id=company_id, url_key=url_key(text, "")).pk
    return body | {"assignee_agent_id": agent_id}


def _create(actor: Actor, company_id: UUID, body: Json) -> Json | Response:
    values = _with_assignee_id(company_id, body)
    issue, is_new = issue_create_once(actor=actor, company_id=company_id, **values)
    row = present_issue(issue)
    return row if is_new else Response(row | {"deduplicated": True})


@api.post("companies/<company>/issues", body=NewIssue, needs=Can.WORK, status=201)
def create_issue(actor: Actor, company: Company, body: Json) -> Json | Response:
    """Create an issue, or return the one that this repeats."""
    return _create(actor, company.pk, body)


@api.post("issues/<issue>/children", body=NewChild, needs=Can.WORK, status=201)
def create_child(actor: Actor, issue: Issue, body: Json) -> Json | Response:
    """Create a sub-issue, which inherits the project and goal."""
    if criteria := body.pop("acceptance_criteria", None):
        section = "## Done when\n" + "".join(f"\n- {line}" for line in criteria)
        body["description"] = f"{body.get('description', '')}\n\n{section}".lstrip("\n")
    return _create(actor, issue.company_id, body | {"parent_id": issue.pk})


def _related(issue: Issue, part: Part, relation: str, shape: Shape) -> list[Json]:
    if not issue.parts & part:
        return []
    return shape.many(getattr(issue, relation).order_by("created_at")[:MAX_RELATED])


def _with_blockers(issue: Issue) -> Json:
    return present_issue(issue) | {
        "blockedBy": _related(issue, Part.BLOCKERS, "blocked_by", shapes.ISSUE_SUMMARY),
        "blocks": _related(issue, Part.DEPENDANTS, "blocks", shapes.ISSUE_SUMMARY),
    }


def _surroundings(issue: Issue) -> Json:
    goal = goal_of(issue)
    return {
        "ancestors": [shapes.ANCESTOR.one(ancestor) for ancestor in ancestors(issue)],
        "project": present_project(issue.project) if issue.project else None,
        "goal": GOAL.one(goal) if goal else None,
    }


@api.get("issues/<issue>")
def get_issue(issue: Issue) -> Json:
    """Read an issue with its ancestors, blockers, documents and work products."""
    documents = _related(issue, Part.DOCUMENTS, "documents", shapes.DOCUMENT_SUMMARY)
    has_plan = any(document["key"] == "plan" for document in documents)
    plan = issue.documents.filter(key="plan").first() if has_plan else None
    return {
        **_with_blockers(issue),
        **_surroundings(issue),
        "planDocument": plan and shapes.DOCUMENT.one(plan),
        "documentSummaries": documents,
        "workProducts": _related(issue, Part.WORK_PRODUCTS, "work_products", shapes.WORK_PRODUCT),
    }


def _comment_cursor(issue: Issue) -> Json:
    latest = None
    if issue.parts & Part.COMMENTS:
        comments = issue.comments.annotate(total=Window(Count("pk")))
        latest = comments.order_by("-created_at").values_list("total", "pk", "created_at").first()
    total, comment_id, at = latest or (0, None, None)
    return {"totalComments": total, "latestCommentId": comment_id, "latestCommentAt": at}


def present_context(issue: Issue, wake_comment_id: UUID | None = None) -> Json:
    wake_comment = issue.comments.filter(pk=wake_comment_id).first() if wake_comment_id else None
    attachments = _related(issue, Part.ATTACHMENTS, "attachments", shapes.ATTACHMENT)
    return {
        "issue": _with_blockers(issue),
        **_surroundings(issue),
        "commentCursor": _comment_cursor(issue),
        "wakeComment": wake_comment and COMMENT.one(wake_comment),
        "attachments": [shapes.with_content_path(row) for row in attachments],
    }


@api.patch("issues/<issue>", body=IssueChanges, needs=Can.WORK)
def update_issue(actor: Actor, issue: Issue, body: Json) -> Json:
    """Change an issue, with a comment if wanted. Review decisions are made this way too."""
    changes = _with_assignee_id(issue.company_id, body)
    issue, comment = issue_update(actor=actor, issue=issue, **changes)
    return present_issue(issue) | {"comment": comment and COMMENT.one(comment)}


@api.delete("issues/<issue>", needs=Can.MANAGE)
def delete_issue(actor: Actor, issue: Issue) -> Json:
    """Delete an issue. Its sub-issues move up a level."""
    removed = present_issue(issue)
    issue_delete(actor=actor, issue=issue)
    return removed


@api.post("issues/<issue>/checkout", body=CheckoutBody, needs=Can.WORK)
def check_out_issue(actor: Actor, issue: Issue, body: Json) -> Json:
    """Take an issue and start it. Of several contenders, one wins."""
    return present_issue(issue_checkout(actor=actor, issue=issue, **body))


@api.post("issues/<issue>/release", needs=Can.WORK)
def release_issue(actor: Actor, issue: Issue) -> Json:
    """Give an issue back: to todo, and to nobody."""
    return present_issue(issue_release(actor=actor, issue=issue))


@api.get("issues/<issue>/activity", query=Page)
def list_issue_activity(issue: Issue, query: Json) -> list[Json]:
    """List what happened to an issue, newest first."""
    rows = Activity.objects.filter(company_id=issue.company_id, entity_id=str(issue.pk))
    return ACTIVITY.many(rows.order_by("-created_at")[page_of(query)])
