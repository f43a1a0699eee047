"""Carries out a plan, in one transaction."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Attachment
from agents.packages.format.links import LINKS
from agents.packages.format.package import Item, Kind, Package
from agents.packages.importing import planning_rows, routines, staff, tasks
from agents.packages.importing.job import Job, blaming
from agents.packages.importing.options import Options, Strategy
from agents.packages.importing.planning import Action, Plan, Step, import_plan
from agents.packages.models import Import, LooseFile, Origin
from companies.activity import audit
from companies.base.errors import AgainstRule, Conflict
from companies.base.models import new_id
from companies.base.writes import writing
from companies.org.actor import Actor, Role
from companies.org.models import Company
from companies.org.services import company_create, company_update
from companies.vault.concealment import Concealer, known_values

Progress = Callable[[int, int], None]
_EACH: dict[Kind, Callable[[Job, Step], None]] = {
    Kind.SKILL: staff.skill_import,
    Kind.AGENT: staff.agent_import,
    Kind.TEAM: staff.team_import,
    Kind.GOAL: planning_rows.goal_import,
    Kind.PROJECT: planning_rows.project_import,
    Kind.LABEL: tasks.label_import,
}
_SETTINGS = (
    "description",
    "require_board_approval_for_new_agents",
    "agents_hire_without_approval",
    "max_unattended_wakes",
)


def package_import(
    *,
    actor: Actor,
    package: Package,
    options: Options,
    record_id: UUID | None = None,
    progress: Progress = lambda done, total: None,
) -> tuple[Import, Plan]:
    """All of it or none. `progress` is told how many things are done, of how many."""
    attachments: list[Attachment] = []
    try:
        with writing(options.company_id):
            check_not_imported(record_id)
            _conceal(package, options)
            plan = import_plan(actor=actor, package=package, options=options)
            if plan.errors:
                raise AgainstRule(" ".join(plan.errors))
            job = _start(plan, record_id or new_id(), _counter(plan, progress), attachments)
            _carry_out(job)
    except BaseException:
        for attachment in attachments:
            attachment.file.delete(save=False)
        raise
    return job.record, plan


def check_not_imported(record_id: UUID | None) -> None:
    if record_id and Import.objects.filter(pk=record_id).exists():
        raise Conflict(_("This has been imported already."))


def _conceal(package: Package, options: Options) -> None:
    """Settings may hold secrets, and are stored encrypted. Other text may not."""
    concealer = Concealer({*known_values(options.company_id), *options.secret_values.values()})
    for item in (package.company, *package.of(*Kind)):
        spared = ("adapter", "inputs", *LINKS.get(item.kind, ()))
        raw = {key: item.values[key] for key in spared if key in item.values}
        item.values, item.body = concealer.in_json(item.values) | raw, concealer.in_json(item.body)
    package.loose = {path: concealer.in_bytes(data) for path, data in package.loose.items()}


def _counter(plan: Plan, progress: Progress) -> Callable[[int], None]:
    done, total = 0, sum(plan.counts.values())

    def advance(by: int) -> None:
        nonlocal done
        done += by
        progress(done, total)

    return advance


def _start(
    plan: Plan, record_id: UUID, advance: Callable[[int], None], attachments: list[Attachment]
) -> Job:
    actor, company = plan.actor, plan.company
    if company is None:
        company = company_create(actor=actor, name=plan.company_name)
        actor = replace(actor, roles={**actor.roles, company.pk: Role.OWNER})
    record = Import(
        id=record_id, company=company, name=plan.package.company.name, author_name=actor.name[:300]
    )
    return Job(plan, actor, company, record, advance, attachments)


def _carry_out(job: Job) -> None:
    plan, record = job.plan, job.record
    for kind, import_one in _EACH.items():
        for step in plan.changing(kind):
            with blaming(step.item):
                import_one(job, step)
            job.advance(1)
    planning_rows.goals_link(job)
    tasks.tasks_import(job)
    for step in plan.changing(Kind.ROUTINE):
        with blaming(step.item):
            routines.routine_import(job, step)
        job.advance(1)
    if Kind.COMPANY in plan.options.kinds:
        _company(job, plan.package.company)
    Origin.objects.bulk_create(
        job.origins.values(),
        update_conflicts=True,
        unique_fields=["subject_id"],
        update_fields=["slug", "kept"],
    )
    record.counts, record.warnings = plan.counts, plan.warnings
    record.save(force_insert=True)
    audit.record(job.actor, "company.imported", job.company, name=record.name, **record.counts)


def _company(job: Job, item: Item) -> None:
    """Last, so that a new company's rule on hiring does not hold up its own founding staff."""
    plan = job.plan
    is_described = plan.company_action in (Action.CREATE, Action.UPDATE)
    if is_described:
        settings = {name: item.values[name] for name in _SETTINGS if name in item.values}
        job.company = company_update(actor=job.actor, company=job.company, **settings)
        job.limit(job.company, item)
    if is_described or not plan.catalog.origins(Kind.COMPANY):
        slug = item.slug if is_described else ""
        job.keep(Step(item, Action.UPDATE, item.name, slug, job.company))
    _keep_loose_files(job, job.company)


def _keep_loose_files(job: Job, company: Company) -> None:
    """A second package's licence goes beside the first's, in a folder of its name."""
    package = job.plan.package
    ours = dict(LooseFile.objects.filter(company=company).values_list("path", "content"))
    replaces = job.plan.options.strategy == Strategy.REPLACE
    rows = {}
    for path, content in package.loose.items():
        if not replaces and bytes(ours.get(path, content)) != content:
            path = f"imported/{package.company.slug}/{path}"[:600]
        rows[path] = LooseFile(company=company, path=path, content=content)
    LooseFile.objects.bulk_create(
        rows.values(),
        update_conflicts=True,
        unique_fields=["company", "path"],
        update_fields=["content"],
    )
