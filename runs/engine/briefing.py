"""What an agent is told: standing instructions, and a prompt that needs no API call to act on."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.selectors import ancestors, goal_chain
from agents.staff.models import Agent
from agents.wakes.models import Reason, Wake
from companies.base.api.wire import Json, dumps
from runs.adapters.base import Cause, Failure
from runs.engine.confinement import read_confined
from runs.engine.sessions import Recollection
from runs.models import Run

MAX_COMMENTS = 30
MAX_COMMENT_TEXT = 8000
MAX_INBOX = 20
_REASONS = dict(Reason.choices)


@cache
def guide() -> str:
    return Path(__file__).with_name("guide.md").read_text(encoding="utf-8")


def instructions(agent: Agent, config: Json) -> str:
    parts = [
        guide(),
        f"You are {agent.name}, {agent.title or agent.role} at {agent.company.name}.",
        agent.instructions,
    ]
    if path := config.get("instructions_file_path"):
        try:
            parts.append(read_confined(Path(config.get("cwd", "/"), Path(path).expanduser())))
        except (OSError, UnicodeDecodeError) as error:
            problem = _("The instructions file %(path)s cannot be read: %(error)s")
            raise Failure(Cause.SETUP, problem % {"path": path, "error": error}) from error
    return "\n\n".join(part.strip() for part in parts if part.strip())


def prompt(run: Run, wakes: list[Wake], memory: Recollection, template: str) -> str:
    sections = [_fill(template, run), _why(wakes)]
    if memory.hand_over:
        sections.append(
            f"## Hand-over\nThis is a fresh session. Your last one ended with:\n{memory.hand_over}"
        )
    if run.issue:
        sections += _task(run, run.issue, memory)
    else:
        sections.append(_inbox(run.agent))
    if not memory.session_id and (goals := goal_chain(run.issue, run.company_id)):
        lines = (f"- {goal.title}: {goal.description[:500]}".rstrip(": ") for goal in goals)
        sections.append("## Goals this serves, nearest first\n" + "\n".join(lines))
    return "\n\n".join(section for section in sections if section) + "\n"


def _fill(template: str, run: Run) -> str:
    """Replace `{{agent.name}}` and the like. A name that means nothing here becomes empty."""
    if not template:
        return ""
    agent, issue = run.agent, run.issue
    values: Json = {
        "agent": _fields(agent, "id name role title") | {"companyId": agent.company_id},
        "company": _fields(agent.company, "id name"),
        "issue": _fields(issue, "id identifier title description status") if issue else {},
        "run": {"id": run.pk, "source": run.invocation_source},
        "context": run.context,
        "agentId": agent.pk,
        "companyId": agent.company_id,
        "runId": run.pk,
    }

    def look_up(match: re.Match[str]) -> str:
        value: Any = values
        for key in match[1].split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, dict | list):
            return dumps(value).decode()
        return "" if value is None else str(value)

    return re.sub(r"\{\{\s*([\w.]+)\s*\}\}", look_up, template)


def _fields(row: object, names: str) -> Json:
    return {name: getattr(row, name) for name in names.split()}


def _why(wakes: list[Wake]) -> str:
    lines = []
    for wake in wakes:
        line = f"- {wake.reason or 'You were asked to run'}"
        if wake.reason in _REASONS:
            line = f"- {_REASONS[wake.reason]} ({wake.reason})"
        if news := {key: value for key, value in wake.context.items() if key != "wakeCommentId"}:
            line += f": {dumps(news).decode()[:MAX_COMMENT_TEXT]}"
        lines.append(line)
        if wake.retry_of:
            lines.append(f"- Your last run on this ended early. {wake.retry_of.error} Carry on.")
    return "## Why you were woken\n" + "\n".join(dict.fromkeys(lines))


def _task(run: Run, issue: Issue, memory: Recollection) -> Iterator[str]:
    if issue.checkout_run_id == run.pk:
        standing = "It is checked out for you."
    elif issue.assignee_agent_id == run.agent_id:
        standing = "It is assigned to you."
    else:
        standing = "It is not yours: answer with a comment."
    yield (
        f"## Task {issue.identifier}: {issue.title}\n"
        f"Id {issue.pk}, status {issue.status}, priority {issue.priority}. {standing}"
    )
    yield issue.description
    if issue.project:
        yield f"Project: {issue.project.name}. {issue.project.description[:1000]}".strip()
    if parents := ancestors(issue):
        yield "Part of: " + " < ".join(map(str, parents))
    for heading, related in (("Sub-tasks", issue.children), ("Blocked by", issue.blocked_by)):
        if rows := related.order_by("number").values_list("identifier", "status", "title")[:50]:
            yield f"## {heading}\n" + "\n".join("- {} ({}): {}".format(*row) for row in rows)
    yield _comments(run, issue, memory)


def _comments(run: Run, issue: Issue, memory: Recollection) -> str:
    """A resumed session has seen the earlier comments, and wrote its own."""
    comments = issue.comments.filter(deleted_at=None)
    if memory.seen_until:
        comments = comments.filter(created_at__gte=memory.seen_until)
        comments = comments.exclude(author_agent_id=run.agent_id)
    rows = comments.order_by("-created_at").values_list("author_name", "author_type", "body")
    newest = list(rows[: MAX_COMMENTS + 1])
    if not newest:
        return ""
    lines = ["## New comments" if memory.seen_until else "## Comments"]
    if len(newest) > MAX_COMMENTS:
        lines.append("(Earlier ones are left out. Fetch them if you need them.)")
    for name, kind, body in reversed(newest[:MAX_COMMENTS]):
        cut = " (cut short)" if len(body) > MAX_COMMENT_TEXT else ""
        quoted = body[:MAX_COMMENT_TEXT].replace("\n", "\n> ")
        lines.append(f"{name} ({kind}){cut}:\n> {quoted}")
    return "\n".join(lines)


def _inbox(agent: Agent) -> str:
    issues = agent.issues.filter(status__in=Issue.ACTIVE, hidden_at=None).order_by("rank", "number")
    rows = issues.values_list("identifier", "status", "title")[:MAX_INBOX]
    return "## Your open tasks\n" + ("\n".join("- {} ({}): {}".format(*r) for r in rows) or "None.")
