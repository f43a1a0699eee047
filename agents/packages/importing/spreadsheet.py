"""A sheet's rows as tasks of a company: first the plan, then the import."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue, Label
from agents.issues.services.labels import label_create
from agents.packages.files.tree import BadFile
from agents.packages.format.fields import LABEL_COLOR
from agents.packages.format.spreadsheet import Row, Sheet
from agents.packages.importing.applying import Progress, check_not_imported
from agents.packages.importing.history import BATCH, NewTask, numbers_give, tasks_store
from agents.packages.models import Import
from agents.staff.models import Agent
from agents.staff.selectors import employed
from companies.activity import audit
from companies.base.api.bodies import MAX_TEXT
from companies.base.models import new_id
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company, User
from companies.planning.models import Project
from companies.planning.services import project_create
from companies.vault.concealment import Concealer, known_values

Status = Issue.Status
MOST_NEW_NAMES = 200


@dataclass
class Line:
    row: Row
    assignee: Agent | User | None
    status: Status
    description: str

    @property
    def priority(self) -> Issue.Priority:
        return Issue.Priority(self.row.priority or Issue.Priority.MEDIUM)


@dataclass
class SheetPlan:
    lines: list[Line] = field(default_factory=list)
    repeats: list[Row] = field(default_factory=list)
    # By `_key`. Those that the company lacks are not saved yet.
    projects: dict[str, Project] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def sheet_plan(
    *, actor: Actor, company: Company, sheet: Sheet, skips_repeats: bool = True
) -> SheetPlan:
    """A repeat has the title of a task that the company has."""
    actor.require(Can.MANAGE, company.pk)
    _conceal(company, sheet)
    plan, people = SheetPlan(), _people(company)
    titles = Issue.objects.filter(company=company, title__in={row.title for row in sheet.rows})
    taken = set(titles.values_list("title", flat=True))
    for row in sheet.rows:
        if row.title in taken:
            plan.repeats.append(row)
        if not (skips_repeats and row.title in taken):
            plan.lines.append(_line(sheet, row, people.get(_key(row.assignee))))
    rows = [line.row for line in plan.lines]
    plan.projects = _named(sheet, Project, company, (row.project for row in rows))
    plan.labels = _named(sheet, Label, company, (name for row in rows for name in row.labels))
    strangers = [line.row.assignee for line in plan.lines if not line.assignee]
    for note, names in (
        (_("Nobody here has these names, so their tasks go to nobody: %(names)s."), strangers),
        (_("New projects: %(names)s."), _new(plan.projects)),
        (_("New labels: %(names)s."), _new(plan.labels)),
        (
            _("These columns are added to each description: %(names)s."),
            [heading or "?" for row in rows for heading, _cell in row.others],
        ),
    ):
        if listed := list(dict.fromkeys(filter(None, names))):
            plan.warnings.append(note % {"names": ", ".join(listed[:50])[:2000]})
    return plan


def _key(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _conceal(company: Company, sheet: Sheet) -> None:
    concealer = Concealer(known_values(company.pk))
    for row in sheet.rows:
        row.others = [(concealer.in_json(a), concealer.in_json(b)) for a, b in row.others]
        vars(row).update(concealer.in_json(vars(row)))


def _people(company: Company) -> dict[str, Any]:
    """Agents and members by each name that only one of them has."""
    agents = employed(company.pk).exclude(status=Agent.Status.PENDING_APPROVAL)
    users = User.objects.filter(memberships__company=company)
    names: dict[Any, tuple[str, ...]] = {
        **{each: (each.name, each.url_key) for each in agents.only("name", "url_key")},
        **{each: (each.username, each.email, each.get_full_name()) for each in users},
    }
    pairs = {(_key(name), who) for who, own in names.items() for name in own if name}
    counts = Counter(name for name, _who in pairs)
    return {name: who for name, who in pairs if counts[name] == 1}


def _line(sheet: Sheet, row: Row, assignee: Any) -> Line:
    status = Status(row.status or (Status.TODO if assignee else Status.BACKLOG))
    if status is Status.IN_PROGRESS and not assignee:
        status = Status.TODO
    others = [*row.others, *([(_("Assignee"), row.assignee)] if not assignee else [])]
    listed = "\n".join(
        f"- {name}: {cell}" if name else f"- {cell}" for name, cell in others if cell
    )
    description = "\n\n".join(filter(None, [row.description, listed]))
    if len(description) > MAX_TEXT:
        problem = _("The text is over %(most)s characters.") % {"most": MAX_TEXT}
        raise BadFile(f"{sheet.name}:{row.line}", problem)
    return Line(row, assignee, status, description)


def _named(sheet: Sheet, model: Any, company: Company, names: Iterable[str]) -> dict[str, Any]:
    found = {_key(each.name): each for each in model.objects.filter(company=company)}
    room = len(found) + MOST_NEW_NAMES
    for name in filter(None, names):
        if _key(name) not in found:
            found[_key(name)] = model(name=name)
        if len(found) > room:
            problem = _("This would make over %(count)s %(kind)s. Check that column's heading.")
            kind = model._meta.verbose_name_plural
            raise BadFile(sheet.name, problem % {"count": MOST_NEW_NAMES, "kind": kind})
    return found


def _new(rows: dict[str, Any]) -> list[str]:
    return [row.name for row in rows.values() if row._state.adding]


def sheet_import(
    *,
    actor: Actor,
    company: Company,
    sheet: Sheet,
    skips_repeats: bool = True,
    record_id: UUID | None = None,
    progress: Progress = lambda done, total: None,
) -> Import:
    """All the tasks or none. No agent is woken until the import is resumed."""
    with writing(company.pk):
        check_not_imported(record_id)
        plan = sheet_plan(actor=actor, company=company, sheet=sheet, skips_repeats=skips_repeats)
        here: Any = {"actor": actor, "company_id": company.pk}
        for name in _new(plan.projects):
            plan.projects[_key(name)] = project_create(name=name, **here)
        for name in _new(plan.labels):
            plan.labels[_key(name)] = label_create(name=name, color=LABEL_COLOR, **here)
        tasks = [_task(company, plan, line) for line in plan.lines]
        numbers_give(company.pk, [task.issue for task in tasks])
        for start in range(0, len(tasks), BATCH):
            tasks_store(actor, tasks[start : start + BATCH])
            progress(min(start + BATCH, len(tasks)), len(tasks))
        record = Import.objects.create(
            id=record_id or new_id(),
            company=company,
            name=sheet.name[:300],
            author_name=actor.name[:300],
            counts={"tasks": len(tasks)},
            warnings=plan.warnings,
            unstarted_issue_ids=[str(task.issue.pk) for task in tasks if task.is_for_an_agent_now],
        )
        audit.record(actor, "company.imported", company, name=record.name, **record.counts)
    return record


def _task(company: Company, plan: SheetPlan, line: Line) -> NewTask:
    row, now = line.row, timezone.now()
    issue = Issue(
        company=company,
        title=row.title,
        description=line.description,
        status=line.status.value,
        priority=line.priority.value,
        assignee_agent=line.assignee if isinstance(line.assignee, Agent) else None,
        assignee_user=line.assignee if isinstance(line.assignee, User) else None,
        project=plan.projects.get(_key(row.project)),
        due_at=row.due,
        started_at=now if line.status is Status.IN_PROGRESS else None,
        completed_at=now if line.status is Status.DONE else None,
        cancelled_at=now if line.status is Status.CANCELLED else None,
    )
    return NewTask(issue, {plan.labels[_key(name)].pk for name in row.labels})
