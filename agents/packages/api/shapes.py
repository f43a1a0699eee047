"""Packages, plans and results as upstream's clients read them."""

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.packages.format.package import Item, Kind, Package
from agents.packages.format.reader import NEWEST_VERSION
from agents.packages.importing import review
from agents.packages.importing.planning import Action, Plan, Step
from agents.packages.importing.runtimes import PROCESS
from agents.packages.models import Import
from companies.base.api.wire import Json

_DONE: dict[str, str] = {Action.CREATE: "created", Action.UPDATE: "updated", Action.SKIP: "skipped"}
_EXISTING = {Kind.AGENT: "existingAgentId", Kind.PROJECT: "existingProjectId"}


def manifest(package: Package, parts: dict[str, bool]) -> Json:
    company = package.company
    return {
        "schemaVersion": NEWEST_VERSION,
        "generatedAt": timezone.now(),
        "includes": parts,
        "company": _entry(company) | {"description": company.values["description"] or None},
        "agents": [_agent(each) for each in package.of(Kind.AGENT)],
        "skills": [_entry(each) | {"key": each.slug} for each in package.of(Kind.SKILL)],
        "teams": [_entry(each) for each in package.of(Kind.TEAM)],
        "projects": [_entry(each) for each in package.of(Kind.PROJECT)],
        "issues": [_work(each) for each in package.of(Kind.TASK, Kind.ROUTINE)],
        "envInputs": _inputs(list(package.of(Kind.AGENT, Kind.PROJECT))),
    }


def _entry(item: Item) -> Json:
    return {"slug": item.slug, "name": item.name, "path": item.path}


def _agent(item: Item) -> Json:
    given = item.values
    return _entry(item) | {
        "title": given["title"] or None,
        "role": given["role"] or None,
        "reportsToSlug": given["reports_to"],
        "skills": given["skills"],
        "adapterType": (given["adapter"] or {}).get("type") or PROCESS,
    }


def _work(item: Item) -> Json:
    given = item.values
    return _entry(item) | {
        "title": item.name,
        "identifier": given.get("identifier") or None,
        "projectSlug": given["project"],
        "assigneeAgentSlug": given["assignee"],
        "recurring": item.kind is Kind.ROUTINE,
    }


def _inputs(items: list[Item]) -> list[Json]:
    return [
        {
            "key": name,
            "description": declared["description"] or None,
            "agentSlug": item.slug if item.kind is Kind.AGENT else None,
            "projectSlug": item.slug if item.kind is Kind.PROJECT else None,
            "kind": declared["kind"],
            "requirement": declared["requirement"],
        }
        for item in items
        for name, declared in item.values["inputs"].items()
    ]


def _needed(plan: Plan) -> list[Json]:
    return _inputs([step.item for step in plan.changing(Kind.AGENT, Kind.PROJECT)])


def preview(plan: Plan, parts: dict[str, bool]) -> Json:
    def planned(*kinds: Kind) -> list[Json]:
        return [_planned(step) for kind in kinds for step in plan.steps[kind].values()]

    return {
        "include": parts,
        "targetCompanyId": plan.options.company_id,
        "targetCompanyName": plan.company_name,
        "collisionStrategy": plan.options.strategy,
        "selectedAgentSlugs": list(plan.steps[Kind.AGENT]),
        "plan": {
            "companyAction": plan.company_action,
            "agentPlans": planned(Kind.AGENT),
            "skillPlans": planned(Kind.SKILL),
            "projectPlans": planned(Kind.PROJECT),
            "issuePlans": planned(Kind.TASK, Kind.ROUTINE),
        },
        "manifest": manifest(plan.package, parts),
        "envInputs": _needed(plan),
        "hostSettings": [each._asdict() for each in review.host_settings(plan)],
        "repositories": review.repositories(plan),
        "warnings": [*plan.warnings, *review.powers(plan)],
        "errors": plan.errors,
    }


def _reason(step: Step) -> str | None:
    return _("The company has one of this name.") if step.is_conflict else None


def _planned(step: Step) -> Json:
    item = step.item
    name = "plannedTitle" if item.kind in (Kind.TASK, Kind.ROUTINE) else "plannedName"
    existing = step.row.pk if step.action is not Action.CREATE else None
    found = {"slug": item.slug, "action": step.action, name: step.name, "reason": _reason(step)}
    return found | ({_EXISTING[item.kind]: existing} if item.kind in _EXISTING else {})


def result(record: Import, plan: Plan) -> Json:
    def done(kind: Kind) -> list[Json]:
        return [_done(step) for step in plan.steps[kind].values()]

    action = _DONE.get(plan.company_action, "unchanged")
    return {
        "company": {"id": record.company_id, "name": plan.company_name, "action": action},
        "agents": done(Kind.AGENT),
        "skills": done(Kind.SKILL),
        "projects": done(Kind.PROJECT),
        "routines": done(Kind.ROUTINE),
        "envInputs": _needed(plan),
        "warnings": plan.warnings,
    }


def _done(step: Step) -> Json:
    item = step.item
    slugs = {"slug": step.slug, "originalSlug": item.slug} if item.kind is Kind.SKILL else {}
    return {
        "slug": item.slug,
        "id": step.row.pk,
        "action": _DONE[step.action],
        "name": step.name,
        "reason": _reason(step),
        **slugs,
    }
