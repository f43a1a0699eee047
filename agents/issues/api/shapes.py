from collections import defaultdict
from uuid import UUID

from agents.issues.models import (
    Attachment,
    Comment,
    Document,
    DocumentRevision,
    Interaction,
    Issue,
    Label,
    Part,
    WorkProduct,
)
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.base.prepared import prepared

_AUTHORED = f"{STANDARD} created_by_agent_id created_by_user_id"
_DOCUMENT = f"{_AUTHORED} issue_id key title format latest_revision_id latest_revision_number"

# `_parts` tells which further queries a row needs, and is taken out before it is sent.
ISSUE = Shape(
    Issue,
    f"""{_AUTHORED} identifier title description status priority assignee_agent_id assignee_user_id
    project_id goal_id parent_id due_at billing_code request_depth execution_policy execution_state
    unblock_descriptor wake_at checkout_run_id execution_run_id origin_kind origin_id started_at
    completed_at cancelled_at hidden_at""",
    _parts="parts",
    issueNumber="number",
)
INBOX = Shape(
    Issue,
    "id identifier title status priority project_id goal_id parent_id due_at updated_at",
    _parts="parts",
    activeRun="execution_run_id",
)
ISSUE_SUMMARY = Shape(Issue, "id identifier title status priority")
ANCESTOR = Shape(
    Issue, "id identifier title description status priority assignee_agent_id project_id goal_id"
)
LABEL = Shape(Label, f"{STANDARD} name color")
COMMENT = Shape(
    Comment,
    f"""{STANDARD} issue_id body author_type author_name author_agent_id author_user_id
    created_by_run_id deleted_at""",
)
DOCUMENT_SUMMARY = Shape(Document, _DOCUMENT)
DOCUMENT = Shape(Document, f"{_DOCUMENT} body")
REVISION = Shape(
    DocumentRevision, f"{_AUTHORED} document_id revision_number title body change_summary"
)
ATTACHMENT = Shape(
    Attachment,
    f"{_AUTHORED} issue_id original_filename content_type byte_size sha256",
    issueCommentId="comment_id",
)
WORK_PRODUCT = Shape(
    WorkProduct,
    f"""{_AUTHORED} issue_id type provider external_id title url summary status review_state
    health_status is_primary metadata""",
)
INTERACTION = Shape(
    Interaction,
    f"""{_AUTHORED} issue_id kind status title summary payload result continuation_policy
    resolver_policy idempotency_key addressee_agent_id resolved_by_agent_id resolved_by_user_id
    resolved_at""",
)


def present_issues(rows: list[Json]) -> list[Json]:
    parts = {row["id"]: row.pop("_parts") for row in rows}
    labels: dict[UUID, list[Json]] = defaultdict(list)
    if ids := _having(parts, Part.LABELS):
        links = prepared(Issue.labels.through).filter(issue_id__in=ids).order_by("label__name")
        columns = ("issue_id", "label_id", "label__name", "label__color")
        for issue_id, label_id, name, color in links.values_list(*columns):
            labels[issue_id].append({"id": label_id, "name": name, "color": color})
    blockers: dict[UUID, list[UUID]] = defaultdict(list)
    if ids := _having(parts, Part.BLOCKERS):
        edges = prepared(Issue.blocked_by.through).filter(from_issue_id__in=ids)
        for issue_id, blocker_id in edges.values_list("from_issue_id", "to_issue_id"):
            blockers[issue_id].append(blocker_id)
    for row in rows:
        row["labels"] = labels[row["id"]]
        row["labelIds"] = [label["id"] for label in row["labels"]]
        row["blockedByIssueIds"] = blockers[row["id"]]
        row["monitorNextCheckAt"] = row["wakeAt"]
    return rows


def _having(parts: dict[UUID, int], part: Part) -> list[UUID]:
    bit = part.value
    return [issue_id for issue_id, held in parts.items() if held & bit]


def present_issue(issue: Issue) -> Json:
    return present_issues([ISSUE.one(issue)])[0]


def with_content_path(attachment: Json) -> Json:
    return attachment | {"contentPath": f"/api/attachments/{attachment['id']}/content"}
