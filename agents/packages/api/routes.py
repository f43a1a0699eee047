from agents.packages.api import bodies, shapes
from agents.packages.exporting.company import company_export
from agents.packages.files.containers import to_inline
from agents.packages.format.package import EXTENSION, Kind
from agents.packages.format.reader import read_package
from agents.packages.importing.applying import package_import
from agents.packages.importing.options import PARTS, Strategy
from agents.packages.importing.planning import import_plan
from agents.packages.importing.runtimes import PROCESS
from agents.packages.models import Import
from agents.packages.services import import_resume
from agents.packages.sources import PackageParser
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.errors import Forbidden
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.vault.concealment import conceal

_IMPORTING: Json = {
    "needs": Can.MANAGE,
    "parser": PackageParser,
    "raw": ("source", "adapter_overrides", "secret_values"),
}


@api.post(
    "companies/<company>/export",
    "companies/<company>/exports",
    "companies/<company>/exports/preview",
    body=bodies.ExportBody,
    needs=Can.MANAGE,
)
def export_company(actor: Actor, company: Company, body: Json) -> Json:
    """The company as a package, without secrets. With no `include`, all of it."""
    selection = bodies.selection_of(body)
    export = company_export(actor=actor, company=company, selection=selection)
    parts = {part: kinds[0] in selection.kinds for part, kinds in PARTS.items()}
    return {
        "rootPath": export.root,
        "files": to_inline(export.tree),
        "manifest": shapes.manifest(read_package(export.tree), parts),
        "warnings": export.warnings,
        "paperclipExtensionPath": EXTENSION,
    }


@api.post("companies/import/preview", body=bodies.ImportBody, **_IMPORTING)
def preview_import(actor: Actor, body: Json) -> Json:
    """What an import would do. Nothing changes."""
    tree, options = bodies.tree_of_source(actor, body["source"]), bodies.options_of(body)
    plan = import_plan(actor=actor, package=read_package(tree), options=options)
    shown = shapes.preview(plan, bodies.included(body)) | {"files": to_inline(tree)}
    return conceal(options.company_id, shown)


@api.post("companies/import", body=bodies.ImportBody, **_IMPORTING)
def import_package(actor: Actor, body: Json) -> Json:
    """Import all of a package or none of it. Agents and routines arrive paused."""
    package = read_package(bodies.tree_of_source(actor, body["source"]))
    options = bodies.options_of(body)
    return shapes.result(*package_import(actor=actor, package=package, options=options))


@api.post("companies/<company>/imports/preview", body=bodies.ImportHereBody, **_IMPORTING)
def preview_import_here(actor: Actor, company: Company, body: Json) -> Json:
    return preview_import(actor, _only_adding(company, body))


@api.post("companies/<company>/imports/apply", body=bodies.ImportHereBody, **_IMPORTING)
def import_package_here(actor: Actor, company: Company, body: Json) -> Json:
    """Add a package to this company. It replaces nothing and brings no bare command."""
    options = bodies.options_of(_only_adding(company, body))
    package = read_package(bodies.tree_of_source(actor, body["source"]))
    plan = import_plan(actor=actor, package=package, options=options)
    for step in plan.changing(Kind.AGENT):
        runtime = plan.runtimes[step.item.slug]
        if runtime.type == PROCESS and runtime.profile is None:
            raise Forbidden(
                f"{step.item.path}: This route takes no process agent. Name a runtime, or use "
                "/api/companies/import."
            )
    return shapes.result(*package_import(actor=actor, package=package, options=options))


def _only_adding(company: Company, body: Json) -> Json:
    if body["collision_strategy"] == Strategy.REPLACE:
        raise Forbidden("This route replaces nothing. Use /api/companies/import for that.")
    target = body.get("target") or {"company_id": company.pk}
    if target.get("company_id") not in (None, company.pk):
        raise Forbidden("This route imports into the company in its path, and no other.")
    return body | {"target": target}


@api.post("companies/<company>/imports/resume", body=bodies.ResumeBody, needs=Can.MANAGE)
def resume_imports(actor: Actor, company: Company, body: Json) -> Json:
    """Resume all that imports left paused. Agents with nothing to run on get `runtime`."""
    with writing(company.pk):
        records = Import.objects.filter(company=company).order_by("created_at")
        count = sum(import_resume(actor=actor, record=each, **body) for each in records)
    return {"resumedAgents": count}
