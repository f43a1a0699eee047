from collections import defaultdict
from uuid import UUID

from agents.issues.models import Comment, Issue, Label
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json

ISSUE = Shape(
    Issue,
    f"""{STANDARD} identifier title description status priority assignee_agent_id assignee_user_id
    project_id goal_id parent_id due_at billing_code request_depth execution_policy execution_state
    unblock_descriptor checkout_run_id execution_run_id created_by_agent_id created_by_user_id
    origin_kind origin_id started_at completed_at cancelled_at hidden_at""",
    issueNumber="number",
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


def present_issues(rows: list[Json]) -> list[Json]:
    ids = [row["id"] for row in rows]
    labels: dict[UUID, list[Json]] = defaultdict(list)
    links = Issue.labels.through.objects.filter(issue_id__in=ids).order_by("label__name")
    for issue_id, *label in links.values_list(
        "issue_id", "label_id", "label__name", "label__color"
    ):
        labels[issue_id].append(dict(zip(("id", "name", "color"), label, strict=True)))
    blockers: dict[UUID, list[UUID]] = defaultdict(list)
    edges = Issue.blocked_by.through.objects.filter(from_issue_id__in=ids)
    for issue_id, blocker_id in edges.values_list("from_issue_id", "to_issue_id"):
        blockers[issue_id].append(blocker_id)
    for row in rows:
        row["labels"] = labels[row["id"]]
        row["labelIds"] = [label["id"] for label in row["labels"]]
        row["blockedByIssueIds"] = blockers[row["id"]]
    return rows


def present_issue(issue: Issue) -> Json:
    return present_issues([ISSUE.one(issue)])[0]
