"""The prompt's account of a task. A resumed session is told only what it has not seen."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db.models import Q

from agents.approvals.models import Approval
from agents.issues.models import Interaction, Issue
from agents.issues.models.issue import Part
from agents.issues.selectors import ancestors
from companies.base.api.wire import Json, dumps
from companies.base.prepared import Prepared, prepared
from runs.models import Run

MAX_COMMENTS = 30
MAX_TEXT = 8000
MAX_RELATED = 50
MAX_RECENT = 10


def section(heading: str, items: Iterable[str]) -> str:
    lines = "".join("\n- " + item.replace("\n", "\n  ") for item in items)
    return lines and f"## {heading}{lines}"


def task_sections(run: Run, issue: Issue, seen_until: datetime | None) -> Iterator[str]:
    yield _heading(run, issue)
    yield issue.description
    if issue.project:
        yield f"Project: {issue.project.name}. {issue.project.description[:1000]}".strip()
    if parents := ancestors(issue):
        yield "Part of: " + " < ".join(map(str, parents))
    yield _review(run, issue)
    yield _tasks("Sub-tasks", prepared(Issue).filter(parent=issue))
    if issue.parts & Part.BLOCKERS:
        yield _tasks("Blocked by", prepared(Issue).filter(blocks=issue))
    yield section("On the task, to fetch if you need them", _outputs(issue))
    if issue.parts & Part.INTERACTIONS:
        yield _questions(issue, seen_until)
    if issue.parts & Part.COMMENTS:
        yield _comments(run, issue, seen_until)


def _heading(run: Run, issue: Issue) -> str:
    if issue.checkout_run_id == run.pk:
        standing = "It is checked out for you."
    elif issue.assignee_agent_id == run.agent_id:
        standing = "It is assigned to you."
    else:
        standing = "It is not yours: answer with a comment."
    due = f", due {issue.due_at:%Y-%m-%d %H:%M} UTC" if issue.due_at else ""
    return (
        f"## Task {issue.identifier}: {issue.title}\n"
        f"Id {issue.pk}, status {issue.status}, priority {issue.priority}{due}. {standing}"
    )


def _review(run: Run, issue: Issue) -> str:
    state = issue.execution_state or {}
    if not issue.stages or state.get("status") == "completed":
        return ""
    if issue.is_under_review:
        stage = f"stage {(state.get('currentStageIndex') or 0) + 1} of {len(issue.stages)}"
        if issue.assignee_agent_id != run.agent_id:
            return f"## Review\nIt waits for someone else's decision, at {stage}."
        return (
            f"## Review\nYou decide its {state.get('currentStageType')}, {stage}. Judge the work "
            "and do not redo it. Finish to approve, or set in_progress to send it back. Either "
            "needs a comment."
        )
    if state.get("status") == "changes_requested":
        return "## Review\nThe reviewer sent it back. Make the changes, then finish again."
    return "## Review\nWhen you finish, it goes to a reviewer."


def _tasks(heading: str, issues: Prepared[Issue]) -> str:
    rows = issues.order_by("number").values_list("identifier", "status", "title")[:MAX_RELATED]
    return section(heading, ("{} ({}): {}".format(*row) for row in rows))


def _outputs(issue: Issue) -> Iterator[str]:
    if issue.parts & Part.DOCUMENTS:
        documents = issue.documents.order_by("key").values_list(
            "key", "title", "latest_revision_id"
        )
        for key, title, revision_id in documents[:MAX_RELATED]:
            yield f"Document {key} (latestRevisionId {revision_id}) {title}".strip()
    if issue.parts & Part.ATTACHMENTS:
        for file in issue.attachments.order_by("-created_at")[:MAX_RELATED]:
            yield f"File {file}: GET /attachments/{file.pk}/content"
    if issue.parts & Part.WORK_PRODUCTS:
        products = issue.work_products.order_by("-created_at").values_list("type", "title", "url")
        for kind, title, url in products[:MAX_RECENT]:
            yield f"{kind}: {title} {url}".strip()


def _questions(issue: Issue, seen_until: datetime | None) -> str:
    rows = issue.interactions.order_by("-updated_at")
    if seen_until:
        rows = rows.filter(Q(status=Interaction.Status.PENDING) | Q(resolved_at__gte=seen_until))
    return section(
        "Questions", (_question(row)[:MAX_TEXT] for row in list(rows[:MAX_RECENT])[::-1])
    )


def _question(interaction: Interaction) -> str:
    payload, result = interaction.payload, interaction.result or {}
    if interaction.status == Interaction.Status.PENDING:
        asked = dumps(payload).decode()
        return f"Not answered yet ({interaction.kind}, id {interaction.pk}): {asked}"
    if interaction.kind == Interaction.Kind.QUESTIONS:
        answers = {answer["questionId"]: answer for answer in result.get("answers", ())}
        lines = [
            f"{question['prompt']} Answer: {_answer(question, answers.get(question['id'], {}))}"
            for question in payload["questions"]
        ]
    else:
        lines = [payload.get("prompt") or str(interaction)]
        lines.append(_chosen(payload, result.get("selectedOptionIds", ())))
        lines += [
            "Created {identifier}: {title}".format(**t) for t in result.get("createdTasks", ())
        ]
    lines += [result.get("reason", ""), result.get("summaryMarkdown", "")]
    return f"{interaction.status.capitalize()}: " + "\n".join(filter(None, lines))


def _chosen(offer: Json, ids: Collection[str]) -> str:
    return ", ".join(each["label"] for each in offer.get("options", ()) if each["id"] in ids)


def _answer(question: Json, answer: Json) -> str:
    parts = _chosen(question, answer.get("optionIds", ())), answer.get("otherText")
    return ". ".join(filter(None, parts)) or "none"


def requests(run: Run, seen_until: datetime | None) -> str:
    """The requests on this task or, on no task, the agent's own."""
    lookup = {"issues": run.issue_id} if run.issue_id else {"requested_by_agent": run.agent_id}
    rows = prepared(Approval).filter(**lookup).order_by("-updated_at")
    if seen_until:
        rows = rows.filter(Q(status__in=Approval.OPEN) | Q(decided_at__gte=seen_until))
    recent = rows.values_list("pk", "title", "status", "decision_note")[:MAX_RECENT]
    lines = []
    for pk, title, status, note in recent:
        line = f"{title} ({status}, id {pk}) {note[:MAX_TEXT]}".strip()
        if status == Approval.Status.REVISION_REQUESTED:
            line += f"\nTo answer, POST /approvals/{pk}/resubmit with a new payload."
        lines.append(line)
    return section("Requests for approval", lines)


def _comments(run: Run, issue: Issue, seen_until: datetime | None) -> str:
    comments = issue.comments.filter(deleted_at=None)
    if seen_until:
        comments = comments.filter(created_at__gte=seen_until).exclude(author_agent_id=run.agent_id)
    rows = comments.order_by("-created_at").values_list("author_name", "author_type", "body")
    newest = list(rows[: MAX_COMMENTS + 1])
    if not newest:
        return ""
    lines = ["## New comments" if seen_until else "## Comments"]
    if len(newest) > MAX_COMMENTS:
        lines.append("(Earlier ones are left out. Fetch them if you need them.)")
    for name, kind, body in reversed(newest[:MAX_COMMENTS]):
        cut = " (cut short)" if len(body) > MAX_TEXT else ""
        quoted = body[:MAX_TEXT].replace("\n", "\n> ")
        lines.append(f"{name} ({kind}){cut}:\n> {quoted}")
    return "\n".join(lines)
