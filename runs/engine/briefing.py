"""What an agent is told: standing instructions, and a prompt that needs no API call to act on."""

import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db.models.functions import Left
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.selectors import goal_chain
from agents.staff.models import Agent, Memory
from agents.wakes.models import Reason, Wake
from companies.base.api.wire import Json, dumps
from companies.base.prepared import prepared
from runs.adapters.base import Cause, Failure
from runs.engine.confinement import read_confined
from runs.engine.sessions import Recollection
from runs.engine.task_briefing import MAX_TEXT, requests, section, task_sections
from runs.models import Run

MAX_COLLEAGUES = 20
MAX_NOTES_TEXT = 8000
MAX_INBOX = 20
_COLLEAGUE = "pk", "name", "title", "role", "status", Left("capabilities", 160)
_REASONS = dict(Reason.choices)
# Parts of a wake's context that have a section of their own.
_TOLD_ELSEWHERE = ("wakeCommentId", "interactionResult")
_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


@cache
def guide() -> str:
    return Path(__file__).with_name("guide.md").read_text(encoding="utf-8")


def instructions(agent: Agent, config: Json) -> str:
    parts = [
        guide(),
        f"You are {agent.name}, {agent.title or agent.role} at {agent.company.name}.",
        f"Your id is {agent.pk}." + (" You may ask to hire." if agent.can_create_agents else ""),
        _personalised(agent),
    ]
    if path := config.get("instructions_file_path"):
        try:
            parts.append(read_confined(Path(config.get("cwd", "/"), Path(path).expanduser())))
        except (OSError, UnicodeDecodeError) as error:
            problem = _("The instructions file %(path)s cannot be read: %(error)s")
            raise Failure(Cause.SETUP, problem % {"path": path, "error": error}) from error
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _personalised(agent: Agent) -> str:
    """Fill in `{{agent.name}}` and the like. Other braces may be code, and stay."""
    names = {f"agent.{key}": value for key, value in _fields(agent, "id name role title").items()}
    names |= {"company.id": agent.company_id, "company.name": agent.company.name}
    return _PLACEHOLDER.sub(lambda match: str(names.get(match[1], match[0])), agent.instructions)


def prompt(run: Run, wakes: list[Wake], memory: Recollection, template: str) -> str:
    sections = [_fill(template, run), _why(wakes)]
    if memory.hand_over:
        sections.append(
            f"## Hand-over\nThis is a fresh session. Your last one ended with:\n{memory.hand_over}"
        )
    if run.issue:
        sections += task_sections(run, run.issue, memory.seen_until)
    else:
        sections.append(_inbox(run.agent))
    sections += [requests(run, memory.seen_until), _notes(run.agent, memory.seen_until)]
    if not memory.session_id:
        goals = goal_chain(run.issue, run.company_id)
        lines = (f"{goal.title}: {goal.description[:500]}".rstrip(": ") for goal in goals)
        sections.append(section("Goals this serves, nearest first", lines))
        if run.agent.can_assign_tasks:
            sections.append(_colleagues(run.agent))
    return "\n\n".join(filter(None, sections)) + "\n"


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

    return _PLACEHOLDER.sub(look_up, template)


def _fields(row: object, names: str) -> Json:
    return {name: getattr(row, name) for name in names.split()}


def _why(wakes: list[Wake]) -> str:
    lines = []
    for wake in wakes:
        line = f"- {wake.reason or 'You were asked to run'}"
        if wake.reason in _REASONS:
            line = f"- {_REASONS[wake.reason]} ({wake.reason})"
        if news := {
            key: value for key, value in wake.context.items() if key not in _TOLD_ELSEWHERE
        }:
            line += f": {dumps(news).decode()[:MAX_TEXT]}"
        lines.append(line)
        if wake.retry_of:
            lines.append(f"- Your last run on this ended early. {wake.retry_of.error} Carry on.")
    return "## Why you were woken\n" + "\n".join(dict.fromkeys(lines))


def _inbox(agent: Agent) -> str:
    issues = prepared(Issue).filter(assignee_agent=agent, status__in=Issue.ACTIVE, hidden_at=None)
    rows = issues.order_by("rank", "number").values_list("identifier", "status", "title")[
        :MAX_INBOX
    ]
    listed = section("Your open tasks", ("{} ({}): {}".format(*row) for row in rows))
    return listed or "You have no open tasks."


def _notes(agent: Agent, seen_until: datetime | None) -> str:
    """The newest in full, as far as they fit, and the rest by name."""
    whole, named, room = [], [], MAX_NOTES_TEXT
    notes = prepared(Memory).filter(agent=agent).order_by("-updated_at")
    for key, value, updated_at in notes.values_list("key", "value", "updated_at"):
        if len(value) > room or (seen_until and updated_at < seen_until):
            named.append(key)
        else:
            room -= len(value)
            whole.append(f"{key}: {value}")
    rest = [f"Also, at GET /agents/me/memory/KEY: {', '.join(named)}"] if named else []
    return section("Your notes", whole + rest)


def _colleagues(agent: Agent) -> str:
    gone = (Agent.Status.TERMINATED, Agent.Status.PENDING_APPROVAL)
    staff = prepared(Agent).filter(company_id=agent.company_id).exclude(status__in=gone)
    others = staff.exclude(pk=agent.pk).order_by("name").values_list(*_COLLEAGUE)
    circles = {
        "reports to you": others.filter(reports_to=agent.pk),
        "your manager": others.filter(pk__in=[agent.reports_to_id]),
        "": others,
    }
    lines: dict[UUID, str] = {}
    for standing, circle in circles.items():
        for pk, name, title, role, status, good_at in circle[: MAX_COLLEAGUES + 1]:
            facts = [title or role, standing, "paused" if status == Agent.Status.PAUSED else ""]
            told = ", ".join(filter(None, [*facts, f"id {pk}"]))
            lines.setdefault(pk, f"{name} ({told}) {good_at}".strip())
    more = ["More are in the org chart."] if len(lines) > MAX_COLLEAGUES else []
    return section("Colleagues you can give tasks to", [*lines.values()][:MAX_COLLEAGUES] + more)
