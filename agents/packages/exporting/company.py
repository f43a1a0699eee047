from dataclasses import dataclass

from agents.packages.exporting import routines, staff, tasks
from agents.packages.exporting.bundle import Bundle, Selection, columns, said
from agents.packages.files import notation
from agents.packages.files.tree import Tree, unix_text
from agents.packages.format.package import EXTENSION, Kind, free_slug, slug_of
from agents.packages.format.reader import NEWEST_VERSION
from agents.packages.format.settings import declarations, portable
from agents.packages.models import LooseFile
from companies.activity import audit
from companies.base.api.wire import Json
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.planning.models import Goal, Project


@dataclass(frozen=True)
class Export:
    root: str
    tree: Tree
    warnings: list[str]


def company_export(*, actor: Actor, company: Company, selection: Selection | None = None) -> Export:
    actor.require(Can.MANAGE, company.pk)
    bundle = Bundle(company, selection or Selection())
    task_ids = tasks.tasks_choose(bundle)
    root = _company(bundle)
    _goals(bundle)
    for slug, project in bundle.chosen(Kind.PROJECT).items():
        _project(bundle, slug, project)
    staff.staff_export(bundle)
    tasks.tasks_export(bundle, task_ids)
    routines.routines_export(bundle)
    _extension(bundle)
    if Kind.COMPANY in bundle.selection.kinds:
        for file in LooseFile.objects.filter(company=company).order_by("path"):
            if file.path not in bundle.tree:
                bundle.add_file(file.path, bytes(file.content))
    with writing(company.pk):
        audit.record(actor, "company.exported", company, files=len(bundle.tree))
    return Export(root, dict(sorted(bundle.tree.items())), bundle.warnings)


def _company(bundle: Bundle) -> str:
    company, catalog = bundle.company, bundle.catalog
    kept, origin = catalog.kept(Kind.COMPANY, company.pk), catalog.origins(Kind.COMPANY)
    own_slug = origin[company.pk].slug if origin else ""
    slug = slug_of(bundle.safe_name(own_slug or company.name), "company")
    goals = [goal.title for goal in bundle.chosen(Kind.GOAL).values() if goal.level == "company"]
    front = columns(company, "name description") | {"slug": slug, "schema": "agentcompanies/v1"}
    front |= {key: value for key, value in kept["front"].items() if key.lower() not in front}
    bundle.add_markdown("COMPANY.md", front | said({"goals": goals}), kept.get("body", ""))
    bundle.extension = {"schema": "paperclip/v1", "schemaVersion": NEWEST_VERSION}
    if Kind.COMPANY in bundle.selection.kinds:
        rules = "require_board_approval_for_new_agents agents_hire_without_approval"
        own = columns(company, f"{rules} max_unattended_wakes") | said(bundle.budgets(company))
        bundle.extension |= portable(kept.get("others", {}))
        bundle.extension["company"] = portable(kept["extension"]) | own
    return slug


def _goals(bundle: Bundle) -> None:
    goal: Goal
    for slug, goal in bundle.chosen(Kind.GOAL).items():
        links = {
            "parent": bundle.catalog.slug(Kind.GOAL, goal.parent_id),
            "owner": bundle.catalog.slug(Kind.AGENT, goal.owner_agent_id),
        }
        values = {"name": goal.title} | columns(goal, "description level status")
        bundle.add_settings(Kind.GOAL, slug, goal, values | links)


def _project(bundle: Bundle, slug: str, project: Project) -> None:
    catalog = bundle.catalog
    kept = catalog.kept(Kind.PROJECT, project.pk)
    lead = catalog.slug(Kind.AGENT, project.lead_agent_id)
    summary = body = unix_text(project.description)
    if (start := kept.get("summary")) and f"{body}\n\n".startswith(f"{start}\n\n"):
        summary, body = start, body[len(start) + 2 :]
    goal_ids = project.goals.values_list("pk", flat=True)
    settings = columns(project, "status target_date color archived_at") | {
        "leadAgentSlug": lead,
        "goals": sorted(filter(None, (catalog.slug(Kind.GOAL, each) for each in goal_ids))),
        "inputs": declarations(kept.get("inputs", {}), project.env),
        "workspaces": _workspaces(bundle, project),
        **bundle.budgets(project),
    }
    front = {"name": project.name, "description": summary, "owner": lead}
    bundle.add(Kind.PROJECT, slug, project, front, body, settings)


def _workspaces(bundle: Bundle, project: Project) -> Json:
    found: Json = {}
    for workspace in project.workspaces.order_by("created_at", "pk"):
        given = columns(workspace, "name cwd repo_url repo_ref is_primary")
        settings = staff.travelling(bundle, project.name, given)
        if settings.keys() & {"cwd", "repoUrl"}:
            found[free_slug(slug_of(workspace.name, "workspace"), set(found))] = settings
    primary = next((each for each in found.values() if each["isPrimary"]), None)
    if found and primary is None:
        next(iter(found.values()))["isPrimary"] = True
    return found


def _extension(bundle: Bundle) -> None:
    """In an order that does not depend on when each thing was made, apart from the goals."""
    for kind in (Kind.SKILL, Kind.AGENT, Kind.PROJECT, Kind.TASK, Kind.ROUTINE):
        if section := bundle.extension.get(kind.section):
            bundle.extension[kind.section] = dict(sorted(section.items()))
    bundle.add_file(EXTENSION, notation.dump(bundle.concealed(bundle.extension)).encode())
