"""The tools. Every word here is paid for in every session, so they are few and answer briefly."""

from typing import Any

from agents.issues.models import Issue
from companies.base.api.bodies import (
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Items,
    Name,
    Object,
    Text,
    Whole,
)
from companies.base.api.wire import Json, camel
from paperclip_site.mcp.caller import Caller, segment
from paperclip_site.mcp.toolbox import Toolbox

toolbox = Toolbox()

MAX_LISTED = 50
MAX_COMMENTS = 20
_BRIEF = "identifier title status priority assigneeAgentId"
_WHOLE = f"""id {_BRIEF} assigneeUserId description dueAt projectId executionState
    unblockDescriptor"""


def _only(row: Json, keys: str) -> Json:
    return {key: row[key] for key in keys.split() if row.get(key)}


def _standing(issue: Json) -> str:
    return f"{issue['identifier']} is {issue['status']}."


class OnTask(Body):
    task = Name(**OPTIONAL)


class Finishing(OnTask):
    comment = Text(help_text="What you did, and where the result is.")


@toolbox.add(Finishing)
def finish(caller: Caller, comment: str, task: str | None = None) -> str:
    """Report your task done. If it has reviewers, it goes to them. As reviewer, this approves."""
    return _standing(
        caller.send("PATCH", caller.task(task), {"status": "done", "comment": comment})
    )


class Remark(OnTask):
    body = Text()


@toolbox.add(Remark)
def comment(caller: Caller, body: str, task: str | None = None) -> str:
    """Comment on a task, in Markdown. @Name wakes that colleague."""
    caller.send("POST", f"{caller.task(task)}/comments", {"body": body})
    return "Posted."


class TaskFields(Body):
    title = Name(max_length=500, **OPTIONAL)
    description = Text(**OPTIONAL)
    assignee = Name(help_text="An agent's name, or me.", **OPTIONAL)
    priority = Choice(Issue.Priority, **OPTIONAL)
    blocked_by = Items(Name(), 50, help_text="Tasks to be done first.", **OPTIONAL)


def _as_issue(caller: Caller, fields: Json) -> Json:
    if "assignee" in fields:
        fields["assignee_agent_id"] = caller.agent_id(fields.pop("assignee"))
    if "blocked_by" in fields:
        fields["blocked_by_issue_ids"] = [caller.task_id(each) for each in fields.pop("blocked_by")]
    return {camel(name): value for name, value in fields.items()}


class TaskChanges(OnTask, TaskFields):
    status = Choice(Issue.Status, **OPTIONAL)
    comment = Text(**OPTIONAL)
    waiting_for = Text(2000, help_text="With blocked: what a person must do.", **OPTIONAL)
    wake_at = Name(help_text="When to wake you on it, such as 2027-01-31T09:00Z.", **OPTIONAL)


@toolbox.add(TaskChanges)
def update_task(caller: Caller, task: str | None = None, **fields: Any) -> str:
    """Change a task, hand it on, or mark it blocked. Give only what changes."""
    if "waiting_for" in fields:
        fields["unblock_descriptor"] = {"owner": "board", "action": fields.pop("waiting_for")}
    return _standing(caller.send("PATCH", caller.task(task), _as_issue(caller, fields)))


class NewTask(TaskFields):
    title = Name(max_length=500)
    parent_ = Name(source="within", help_text="Default: your task. Or none.", **OPTIONAL)
    wait = Flag(help_text="The parent waits until this is done.", **OPTIONAL)


@toolbox.add(NewTask)
def create_task(
    caller: Caller, within: str | None = None, wait: bool = False, **fields: Any
) -> str:
    """Create a sub-task. Its assignee starts at once and knows only what you write here."""
    body = _as_issue(caller, fields)
    if within == "none" or not (within or wait or caller.actor.run_issue_id):
        issue = caller.send("POST", f"{caller.company}/issues", body)
    else:
        body["blockParentUntilDone"] = wait
        issue = caller.send("POST", f"{caller.task(within)}/children", body)
    return ("That task exists already. " if issue.get("deduplicated") else "") + _standing(issue)


class Reading(OnTask):
    document = Name(help_text="A key, to read that document instead.", **OPTIONAL)


@toolbox.add(Reading, only_reads=True)
def read_task(caller: Caller, task: str | None = None, document: str | None = None) -> Json:
    """A task with its latest comments."""
    path = caller.task(task)
    if document:
        found = caller.send("GET", f"{path}/documents/{segment(document)}")
        return _only(found, "key title latestRevisionId body")
    issue = caller.send("GET", path)
    comments = caller.send("GET", f"{path}/comments", limit=MAX_COMMENTS)
    related = {
        "parents": [each["identifier"] for each in issue["ancestors"]],
        "blockedBy": [_only(each, "identifier status") for each in issue["blockedBy"]],
        "documents": [each["key"] for each in issue["documentSummaries"]],
        "workProducts": [_only(each, "title url") for each in issue["workProducts"]],
        "comments": [_only(each, "authorName authorType body") for each in reversed(comments)],
    }
    return _only(issue, _WHOLE) | {key: rows for key, rows in related.items() if rows}


class Search(Body):
    q = Name(help_text="Words in titles, comments or documents.", **OPTIONAL)
    status = Name(help_text="Such as todo,blocked.", **OPTIONAL)
    assignee = Name(**OPTIONAL)


@toolbox.add(Search, only_reads=True)
def find_tasks(caller: Caller, **filters: Any) -> list[Json]:
    """The company's first 50 matching tasks."""
    query = _as_issue(caller, filters)
    rows = caller.send("GET", f"{caller.company}/issues", limit=MAX_LISTED, **query)
    return [_only(row, _BRIEF) for row in rows]


class Writing(OnTask):
    key = Name(help_text="Such as plan or report.")
    body = Text()
    title = Name(**OPTIONAL)
    base_revision_id = Name(help_text="To update: the latestRevisionId you read.", **OPTIONAL)


@toolbox.add(Writing)
def write_document(caller: Caller, key: str, task: str | None = None, **fields: Any) -> Json:
    """Save a Markdown document on a task. Earlier revisions are kept."""
    body = {camel(name): value for name, value in fields.items()} | {"format": "markdown"}
    saved = caller.send("PUT", f"{caller.task(task)}/documents/{segment(key)}", body)
    return _only(saved, "key latestRevisionId")


class Asking(OnTask):
    question = Text(4000)
    options = Items(Name(), 20, help_text="Leave out for an answer in words.", **OPTIONAL)


@toolbox.add(Asking)
def ask(caller: Caller, question: str, task: str | None = None, **choices: list[str]) -> str:
    """Ask a person. Then end your run: the answer wakes you."""
    labels = dict.fromkeys(choices.get("options", ()))
    asked = {
        "id": "answer",
        "prompt": question,
        "selectionMode": "single",
        "required": True,
        "options": [{"id": label, "label": label} for label in labels],
    }
    body = {
        "kind": "ask_user_questions",
        "resolverPolicy": "human_only",
        "payload": {"version": 1, "questions": [asked]},
    }
    caller.send("POST", f"{caller.task(task)}/interactions", body)
    return "Asked. End your run."


class Requesting(OnTask):
    title = Name()
    summary = Text(20_000, help_text="What, why, and what happens without it.")
    amount_cents = Whole(help_text="If it costs money.", **OPTIONAL)


@toolbox.add(Requesting)
def request_approval(
    caller: Caller, title: str, summary: str, task: str | None = None, **amount: int
) -> str:
    """Ask a person to approve a purchase or a risky step. Then end your run."""
    body = {
        "type": "request_board_approval",
        "payload": {"title": title, "summary": summary},
        "issueIds": [caller.task_id(task)] if task or caller.actor.run_issue_id else [],
        **{camel(name): cents for name, cents in amount.items()},
    }
    approval = caller.send("POST", f"{caller.company}/approvals", body)
    return f"Request {approval['id']} is {approval['status']}. The decision will wake you."


class Note(Body):
    key = Name()
    value = Text(allow_blank=True, help_text="Empty to forget it.")


@toolbox.add(Note)
def remember(caller: Caller, key: str, value: str) -> str:
    """Keep a short note for your later runs, on any task."""
    path = f"agents/me/memory/{segment(key)}"
    caller.send("PUT" if value else "DELETE", path, {"value": value})
    return "Kept." if value else "Forgotten."


class AnyCall(Body):
    method = Choice(["GET", "POST", "PUT", "PATCH", "DELETE"])
    path = Name(max_length=4000, help_text="Under /api. {company} and {task} are filled in.")
    body = Object(**OPTIONAL)


@toolbox.add(AnyCall)
def api(caller: Caller, method: str, path: str, body: Json | None = None) -> Any:
    """Any other route of the API. A refusal names the valid routes or fields."""
    if "{company}" in path:
        path = path.replace("{company}", caller.company.removeprefix("companies/"))
    if "{task}" in path:
        path = path.replace("{task}", caller.task_id(None))
    return caller.send(method, path, body)
