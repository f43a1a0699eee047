"""What an import would do. It changes nothing, and is what the preview shows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from itertools import count
from typing import Any

from django.utils.translation import gettext as _

from agents.packages.catalog import Catalog, name_of
from agents.packages.files.tree import folded
from agents.packages.format.links import LINKS
from agents.packages.format.package import Item, Kind, Package, free_slug
from agents.packages.format.skills import markdown_of
from agents.packages.importing.options import Options, Strategy
from agents.packages.importing.runtimes import Runtime, runtimes_of
from agents.staff.models import Agent
from agents.staff.services.skills import GUIDE
from companies.org.actor import Actor, Can
from companies.org.models import Company

MAX_WARNINGS = 200


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    SKIP = "skip"


@dataclass
class Step:
    item: Item
    action: Action
    name: str
    slug: str
    # The company's own row of this name, and after the import the row that stands for the item.
    row: Any = None
    is_conflict: bool = False


@dataclass
class Plan:
    actor: Actor
    package: Package
    options: Options
    company: Company | None
    catalog: Catalog
    steps: dict[Kind, dict[str, Step]] = field(default_factory=lambda: {k: {} for k in Kind})
    runtimes: dict[str, Runtime] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def is_trusted(self) -> bool:
        return self.actor.is_operator or self.actor.is_system

    @property
    def company_name(self) -> str:
        return self.company.name if self.company else self.options.name or self.package.company.name

    @property
    def company_action(self) -> str:
        if self.company is None:
            return Action.CREATE
        replaces = Kind.COMPANY in self.options.kinds and self.options.strategy == Strategy.REPLACE
        return Action.UPDATE if replaces and self.actor.can(Can.OWN, self.company.pk) else "none"

    @property
    def counts(self) -> dict[str, int]:
        counts = {kind.section: len(list(self.changing(kind))) for kind in Kind}
        return {section: count for section, count in counts.items() if count}

    def changing(self, *kinds: Kind) -> Iterator[Step]:
        for kind in kinds:
            yield from (step for step in self.steps[kind].values() if step.action != Action.SKIP)

    def find(self, kind: Kind, slug: str | None) -> Any:
        """The row that a slug stands for: one just imported, or else the company's own."""
        if step := self.steps[kind].get(slug or ""):
            return step.row
        return self.catalog.rows(kind).get(slug) if slug else None

    def id_of(self, kind: Kind, slug: str | None) -> Any:
        return getattr(self.find(kind, slug), "pk", None)

    def warn(self, text: str) -> None:
        if len(self.warnings) < MAX_WARNINGS and text not in self.warnings:
            self.warnings.append(text)


def import_plan(*, actor: Actor, package: Package, options: Options) -> Plan:
    company = None
    if options.company_id:
        company = Company.objects.visible_to(actor).need(pk=options.company_id)
        actor.require(Can.MANAGE, company.pk)
    else:
        actor.require(Can.OWN, None)
    plan = Plan(actor, package, options, company, Catalog(options.company_id))
    plan.catalog.task_ids = plan.catalog.tasks_named(_tasks(package)) if company else set()
    for warning in package.warnings:
        plan.warn(warning)
    for slug in sorted(set(options.agents or ()) - set(package.items[Kind.AGENT])):
        plan.errors.append(_("The package has no agent named %(name)s.") % {"name": slug})
    for kind in Kind:
        if items := _chosen(plan, kind):
            plan.steps[kind] = _steps(plan, kind, items)
    _check_links(plan)
    agents = [step.item for step in plan.changing(Kind.AGENT)]
    plan.runtimes = runtimes_of(agents, options, plan.warn, is_trusted=plan.is_trusted)
    _check_runtimes(plan)
    return plan


def _tasks(package: Package) -> set[str]:
    """The slugs of the tasks that the package holds or names."""
    slugs = set(package.items[Kind.TASK])
    for item in package.of(Kind.TASK, Kind.ROUTINE):
        slugs.update(filter(None, [item.values["parent"], *item.values.get("blocked_by", ())]))
    return slugs


def _chosen(plan: Plan, kind: Kind) -> list[Item]:
    options = plan.options
    items = list(plan.package.of(kind))
    if options.files is not None and kind not in (Kind.GOAL, Kind.LABEL):
        items = [item for item in items if item.path in options.files]
    if kind is Kind.AGENT and options.agents is not None:
        items = [item for item in items if item.slug in options.agents]
    if kind is Kind.SKILL and kind not in options.kinds:
        held = {slug for agent in _chosen(plan, Kind.AGENT) for slug in agent.values["skills"]}
        return [item for item in items if item.slug in held]
    return items if kind in options.kinds else []


def _steps(plan: Plan, kind: Kind, items: list[Item]) -> dict[str, Step]:
    ours = plan.catalog.rows(kind)
    by_name = {folded(name_of(row)): row for row in ours.values()}
    slugs, names, matched = set(ours), set(by_name), set()
    steps = {}
    for item in items:
        name = plan.options.names.get(item.slug, item.name) if kind in _NAMED else item.name
        row = ours.get(item.slug)
        if row is None and kind in (*_NAMED, Kind.GOAL, Kind.ROUTINE):
            row = by_name.get(folded(name))
        if row and (row.pk in matched or (kind is Kind.TASK and not _is_same_task(item, row))):
            row = None
        action = _action(plan, item, row)
        if action is Action.CREATE:
            name = _free_name(name, names) if kind in _NAMED else name
            slug = item.slug if kind is Kind.LABEL else free_slug(item.slug, slugs)
        else:
            assert row is not None
            matched.add(row.pk)
            slug = plan.catalog.slug(kind, row.pk) or item.slug
            name = name_of(row) if action is Action.SKIP else name
        is_conflict = row is not None and not _is_shared(item, row)
        if row is None and name not in (item.name, plan.options.names.get(item.slug)):
            note = _("%(path)s has the name of another, and arrives as %(name)s.")
            plan.warn(note % {"path": item.path, "name": name})
        steps[item.slug] = Step(item, action, name, slug, row, is_conflict)
    return steps


_NAMED = (Kind.AGENT, Kind.PROJECT)


def _free_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name[:190]} {number}" for number in count(2))
    if folded(name) in taken:
        name = next(each for each in numbered if folded(each) not in taken)
    taken.add(folded(name))
    return name


def _is_same_task(item: Item, issue: Any) -> bool:
    """Another company's ACM-1 is not ours."""
    created = item.values["created_at"]
    is_as_old = created and abs(created - issue.created_at) < timedelta(milliseconds=1)
    return bool(is_as_old) or item.name == issue.title


def _is_shared(item: Item, row: Any) -> bool:
    """Things of which a second copy would be no use."""
    if item.kind is Kind.SKILL:
        return (markdown_of(item), item.values["files"]) == (row.markdown, row.files)
    return item.kind in (Kind.GOAL, Kind.LABEL)


def _action(plan: Plan, item: Item, row: Any) -> Action:
    if row is None:
        return Action.CREATE
    if plan.options.strategy == Strategy.REPLACE:
        if item.kind is Kind.TASK and (row.execution_run_id or row.is_under_review):
            note = _("%(task)s is being worked on or reviewed, so it stays as it is.")
            plan.warn(note % {"task": row.identifier})
            return Action.SKIP
        return Action.UPDATE
    is_skipped = plan.options.strategy == Strategy.SKIP or _is_shared(item, row)
    return Action.SKIP if is_skipped else Action.CREATE


def _check_links(plan: Plan) -> None:
    for step in plan.changing(*LINKS):
        item = step.item
        for key, kind in LINKS[item.kind].items():
            named = item.values[key]
            for slug in named if isinstance(named, list) else filter(None, [named]):
                is_there = slug in plan.steps[kind] or slug in plan.catalog.rows(kind)
                if not is_there and (kind, slug) != (Kind.SKILL, GUIDE):
                    note = _("%(path)s names %(name)s, which is not imported. That is left empty.")
                    plan.warn(note % {"path": item.path, "name": slug})


def _check_runtimes(plan: Plan) -> None:
    steps = list(plan.changing(Kind.AGENT))
    for step in steps:
        if step.item.values["role"] not in ("", *Agent.Role.values):
            note = _("There is no role named %(role)s. Those who have it get the role General.")
            plan.warn(note % {"role": step.item.values["role"]})
    new = [plan.runtimes[step.item.slug] for step in steps if step.action is Action.CREATE]
    if unset := sum(runtime.is_unset for runtime in new):
        note = _("Agents with nothing to run on: %(count)s. Choose a runtime before resuming them.")
        plan.warn(note % {"count": unset})
    if not plan.is_trusted and any(runtime.is_own for runtime in new):
        plan.warn(
            _(
                "Agents that bring their own runtime or settings wait for the operator's approval. "
                "To avoid that, choose a runtime profile for all."
            )
        )
