"""Routines and their triggers. Like agents, they wait until the import is resumed."""

from django.utils.translation import gettext as _

from agents.packages.format.package import Kind
from agents.packages.importing.job import Job
from agents.packages.importing.planning import Action, Step
from agents.routines.models import Routine, Trigger
from agents.routines.services.routines import routine_create, routine_update
from agents.routines.services.triggers import SETTINGS, trigger_create, trigger_update
from agents.staff.models import Agent

Status = Routine.Status
_AS_GIVEN = ("priority", "action", "concurrency_policy", "catch_up_policy", "variables")


def routine_import(job: Job, step: Step) -> None:
    plan, given = job.plan, step.item.values
    agent = _assignee(job, step)
    values = {
        "title": step.name,
        "description": step.item.body or given["description"],
        "status": Status.ARCHIVED if given["status"] == Status.ARCHIVED else Status.PAUSED,
        "assignee_agent_id": agent and agent.pk,
        "project_id": plan.id_of(Kind.PROJECT, given["project"]),
        "goal_id": plan.id_of(Kind.GOAL, given["goal"]),
        "parent_issue_id": plan.id_of(Kind.TASK, given["parent"]),
        **{key: given[key] for key in _AS_GIVEN},
    }
    if step.action is Action.CREATE:
        step.row = routine_create(actor=job.actor, company_id=job.company.pk, **values)
    else:
        step.row = routine_update(actor=job.actor, routine=step.row, **values)
    if agent and given["status"] not in (Status.PAUSED, Status.ARCHIVED):
        job.record.paused_routine_ids.append(str(step.row.pk))
    _triggers(job, step)
    job.keep(step)


def _assignee(job: Job, step: Step) -> Agent | None:
    given = step.item.values
    agent = job.plan.find(Kind.AGENT, given["assignee"])
    needs_python = given["action"] == Routine.Action.RUN_AGENT
    if agent and (
        agent.status == Agent.Status.PENDING_APPROVAL
        or (needs_python and agent.adapter_type != "python")
    ):
        note = _("%(agent)s cannot take the routine %(name)s yet. Choose its agent later.")
        job.plan.warn(note % {"agent": agent, "name": step.name})
        return None
    return agent


def _triggers(job: Job, step: Step) -> None:
    """A trigger that is replaced keeps its address and its secret."""
    had = list(step.row.triggers.order_by("created_at", "pk"))
    for given in step.item.values["triggers"]:
        kind = given["kind"]
        values = {key: given[key] for key in ("label", "enabled", *SETTINGS[kind]) if key in given}
        if kind == Trigger.Kind.FILE and not job.plan.is_trusted:
            note = _("%(name)s arrives without its folder. The operator may choose one.")
            job.plan.warn(note % {"name": step.name})
        elif trigger := next((each for each in had if each.kind == kind), None):
            had.remove(trigger)
            trigger_update(actor=job.actor, trigger=trigger, **values)
        else:
            trigger_create(actor=job.actor, routine=step.row, kind=kind, **values)
            if kind == Trigger.Kind.WEBHOOK:
                note = _("The webhook of %(name)s has a new address. Make a new secret for it.")
                job.plan.warn(note % {"name": step.name})
