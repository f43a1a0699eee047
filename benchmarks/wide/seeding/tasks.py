"""Tasks, and what gathers around them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from agents.approvals.models import Approval
from agents.issues import models as issues
from agents.issues.models import Issue, Part
from agents.issues.search.folding import fold
from agents.routines.models import ORIGIN_KIND, Firing
from agents.staff.models import Agent
from benchmarks.wide.seeding.chance import Chance
from benchmarks.wide.seeding.staff import Staff
from benchmarks.wide.seeding.tables import Tables, as_json, stamp
from companies.notices.models import Alert, Delivery

OPEN_PER_AGENT = 4
OPEN = ["todo"] * 4 + ["in_progress"] * 3 + ["in_review", "blocked"]
EARLIER = ["done"] * 46 + ["cancelled"] * 3 + ["backlog"]
PRIORITIES = ["medium"] * 12 + ["high"] * 4 + ["low"] * 3 + ["critical"]
LONG_THREAD = 40


@dataclass
class Task:
    id: str
    name: str
    at: datetime
    agent: Agent
    project_id: str
    is_open: bool
    # The company and times of every row that belongs to this task.
    common: dict[str, str]


class TaskMaker:
    """The latest tasks are open. The very last has every kind of part, and a long thread."""

    def __init__(self, staff: Staff, count: int, chance: Chance, tables: Tables) -> None:
        self.staff, self.count, self.chance, self.tables = staff, count, chance, tables
        self._agent, self._label = chance.skewed(staff.agents), chance.skewed(staff.labels)
        self._plan = chance.skewed(list(zip(staff.projects, staff.goals, strict=True)))
        self._routine = chance.skewed(staff.routines)
        self._recent: list[str] = []

    def make(self, number: int, at: datetime) -> Task:
        chance, (project, goal) = self.chance, self._plan()
        identifier, title = f"{self.staff.company.issue_prefix}-{number}", chance.text(3, 9)
        is_last, is_open = number == self.count, self._is_open(number)
        task = Task(
            id=chance.id_at(at),
            name=f"{identifier} {title}",
            at=at,
            agent=self.staff.agents[0] if is_last else self._agent(),
            project_id=project.pk.hex,
            is_open=is_open,
            common={
                "company_id": self.staff.company.pk.hex,
                "created_at": stamp(at),
                "updated_at": stamp(at),
            },
        )
        status = "todo" if is_last else chance.choice(OPEN if is_open else EARLIER)
        description = chance.text(10, 60)
        self._index(task, task.id, f"{fold(identifier)}\n{fold(title)}", is_title=True)
        self._index(task, task.id, fold(description))
        self.tables.add(
            Issue,
            id=task.id,
            number=number,
            identifier=identifier,
            title=title,
            description=description,
            status=status,
            priority=chance.choice(PRIORITIES),
            project_id=task.project_id,
            goal_id=goal.pk.hex,
            due_at=stamp(at + timedelta(days=7)) if chance.one_in(10) else None,
            completed_at=stamp(at) if status == "done" else None,
            parts=int(self._add_parts(task, is_last)),
            **self._assignee(task, is_last) | self._origin(task) | task.common,
        )
        self._recent = [*self._recent[-20:], task.id]
        return task

    def _is_open(self, number: int) -> bool:
        return number > self.count - OPEN_PER_AGENT * len(self.staff.agents)

    def _assignee(self, task: Task, is_last: bool) -> dict[str, str]:
        if self.chance.one_in(30) and not is_last:
            return {"assignee_user_id": self.staff.owner.pk.hex}
        return {"assignee_agent_id": task.agent.pk.hex}

    def _origin(self, task: Task) -> dict[str, Any]:
        if self.chance.one_in(20):
            routine = self._routine().pk
            told = {"source": "api", "status": "issue_created"}
            self._add(Firing, task, routine_id=routine.hex, issue_id=task.id, **told)
            return {"origin_kind": ORIGIN_KIND, "origin_id": str(routine)}
        if self._recent and self.chance.one_in(3):
            parent = self.chance.choice(self._recent)
            return {"parent_id": parent, "created_by_agent_id": self._agent().pk.hex}
        return {"created_by_user_id": self.staff.owner.pk.hex}

    def _add(self, model: Any, task: Task, **values: Any) -> str:
        values = {"id": self.chance.id_at(task.at)} | task.common | values
        self.tables.add(model, **values)
        return values["id"]

    def _index(self, task: Task, source_id: str, text: str, is_title: bool = False) -> None:
        entry = {"issue_id": task.id, "source_id": source_id, "is_title": is_title}
        self.tables.add(issues.SearchEntry, text=text, **entry)

    def _add_parts(self, task: Task, has_all: bool) -> Part:
        parts = Part.DEPENDANTS  # a later task may come to wait for this one
        for part, rarity, add in (
            (Part.LABELS, 2, self._add_label),
            (Part.BLOCKERS, 20, self._add_blocker),
            (Part.DOCUMENTS, 10, self._add_document),
            (Part.WORK_PRODUCTS, 10, self._add_product),
            (Part.INTERACTIONS, 20, self._add_question),
            (Part(0), 30, self._add_request),
            (Part(0), 30, self._add_alert),
        ):
            if has_all or self.chance.one_in(rarity):
                add(task)
                parts |= part
        for place in range(LONG_THREAD if has_all else self.chance.randint(0, 4)):
            self._add_comment(task, place)
            parts |= Part.COMMENTS
        return parts

    def _by_agent(self, task: Task) -> dict[str, str]:
        return {"author_name": task.agent.name, "created_by_agent_id": task.agent.pk.hex}

    def _add_comment(self, task: Task, place: int) -> None:
        kind, who = ("user", self.staff.owner) if self.chance.one_in(8) else ("agent", task.agent)
        author = {"author_type": kind, "author_name": str(who), f"author_{kind}_id": who.pk.hex}
        body, at = self.chance.text(5, 40), stamp(task.at + timedelta(milliseconds=place))
        comment = self._add(
            issues.Comment, task, issue_id=task.id, body=body, created_at=at, **author
        )
        self._index(task, comment, fold(body))

    def _add_label(self, task: Task) -> None:
        self.tables.add(Issue.labels.through, issue_id=task.id, label_id=self._label().pk.hex)

    def _add_blocker(self, task: Task) -> None:
        for blocker in self._recent[:1]:
            self.tables.add(Issue.blocked_by.through, from_issue_id=task.id, to_issue_id=blocker)

    def _add_document(self, task: Task) -> None:
        text = {"title": "Plan", "body": self.chance.text(50, 200)} | self._by_agent(task)
        revision = self.chance.id_at(task.at)
        latest = {"latest_revision_id": revision, "latest_revision_number": 1}
        document = self._add(issues.Document, task, issue_id=task.id, key="plan", **text | latest)
        first = {"id": revision, "document_id": document, "revision_number": 1}
        self._add(issues.DocumentRevision, task, **first | text)
        self._index(task, document, fold(text["body"]))

    def _add_product(self, task: Task) -> None:
        product = {"type": "pull_request", "provider": "git", "title": self.chance.text(3, 8)}
        product["review_state"] = "needs_board_review" if task.is_open else "approved"
        self._add(issues.WorkProduct, task, issue_id=task.id, **product | self._by_agent(task))

    def _add_question(self, task: Task) -> None:
        self._add(
            issues.Interaction,
            task,
            issue_id=task.id,
            kind="request_confirmation",
            status="pending" if task.is_open else "accepted",
            payload=as_json({"version": 1, "prompt": self.chance.text(5, 15)}),
            continuation_policy="wake_assignee",
            resolver_policy="human_only",
            **self._by_agent(task),
        )

    def _add_request(self, task: Task) -> None:
        title, at = self.chance.text(3, 8), stamp(task.at)
        request = self._add(
            Approval,
            task,
            type=Approval.Type.GENERAL.value,
            status="pending" if task.is_open else "approved",
            title=title,
            payload=as_json({"title": title, "summary": self.chance.text(20, 60)}),
            amount_micros=self.chance.randint(1, 500) * 10**6,
            submitted_at=at,
            decided_at=None if task.is_open else at,
            requested_by_agent_id=task.agent.pk.hex,
            requester_name=task.agent.name,
        )
        self.tables.add(Approval.issues.through, approval_id=request, issue_id=task.id)

    def _add_alert(self, task: Task) -> None:
        message, at = self.chance.text(8, 20), stamp(task.at)
        alert = {"kind": "stalled", "subject": task.id, "closed_at": None if task.is_open else at}
        about = {"issue_id": task.id, "agent_id": task.agent.pk.hex}
        self._add(Alert, task, message=message, **alert | about)
        sent = {"status": "sent", "due_at": at, "title": message, "notices": "[]"}
        self._add(Delivery, task, channel_id=self.staff.channel.pk.hex, **sent)
