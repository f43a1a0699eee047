"""Goals, projects and their workspaces."""

from django.utils.translation import gettext as _

from agents.packages.format.package import Kind
from agents.packages.format.settings import presets
from agents.packages.importing.job import Job, blaming
from agents.packages.importing.planning import Action, Step
from companies.planning import services


def goal_import(job: Job, step: Step) -> None:
    given = step.item.values
    values = {key: given[key] for key in ("description", "level", "status")}
    values |= {"title": step.name, "owner_agent_id": job.plan.id_of(Kind.AGENT, given["owner"])}
    if step.action is Action.CREATE:
        step.row = services.goal_create(actor=job.actor, company_id=job.company.pk, **values)
    elif step.item.path != job.plan.package.company.path:  # a bare title says nothing new
        step.row = services.goal_update(actor=job.actor, goal=step.row, **values)
    job.keep(step)


def goals_link(job: Job) -> None:
    for step in job.plan.changing(Kind.GOAL):
        if parent_id := job.plan.id_of(Kind.GOAL, step.item.values["parent"]):
            with blaming(step.item):
                services.goal_update(actor=job.actor, goal=step.row, parent_id=parent_id)


def project_import(job: Job, step: Step) -> None:
    plan, item, given = job.plan, step.item, step.item.values
    summary = given["description"] if item.body.strip() != given["description"].strip() else ""
    goal_ids = (plan.id_of(Kind.GOAL, slug) for slug in given["goals"])
    values = {
        "name": step.name,
        "description": "\n\n".join(filter(None, [summary, item.body])),
        "lead_agent_id": plan.id_of(Kind.AGENT, given["lead_agent_slug"] or given["owner"]),
        "goal_ids": [each for each in goal_ids if each],
        **{key: given[key] for key in ("status", "target_date", "color", "archived_at")},
    }
    if plan.is_trusted:
        stored = step.row.env if step.action is Action.UPDATE else {}
        values["env"] = stored | presets(given["inputs"]) | job.given_secrets(item)
    elif presets(given["inputs"]) or given["workspaces"]:
        note = _("%(name)s arrives without its folders and variables. The operator may set them.")
        plan.warn(note % {"name": step.name})
    if step.action is Action.CREATE:
        step.row = services.project_create(actor=job.actor, company_id=job.company.pk, **values)
    else:
        step.row = services.project_update(actor=job.actor, project=step.row, **values)
    step.row.change(name=step.name)  # the service numbers names that differ only in punctuation
    if plan.is_trusted:
        _workspaces(job, step)
    job.limit(step.row, item)
    job.keep(step, inputs=given["inputs"], summary=summary)


def _workspaces(job: Job, step: Step) -> None:
    ours = {(each.name, each.repo_url): each for each in step.row.workspaces.all()}
    for given in step.item.values["workspaces"].values():
        if workspace := ours.get((given["name"], given["repo_url"])):
            changes = given | {"cwd": given["cwd"] or workspace.cwd}
            services.workspace_update(actor=job.actor, workspace=workspace, **changes)
        elif given["cwd"] or given["repo_url"]:
            services.workspace_create(actor=job.actor, project=step.row, **given)
