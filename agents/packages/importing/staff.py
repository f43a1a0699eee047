"""Skills, agents and teams."""

from dataclasses import replace

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.services.hiring import agent_hire
from agents.budgets.models import Limit, Scope
from agents.packages.format.package import Kind
from agents.packages.format.settings import is_portable
from agents.packages.format.skills import PACKAGING, digest, markdown_of, pointer_of
from agents.packages.importing.job import Job
from agents.packages.importing.planning import Action, Step
from agents.packages.models import Origin
from agents.packages.skill_fetching import fetch_soon
from agents.staff.models import Agent
from agents.staff.runtimes import RUNTIMES
from agents.staff.services.agents import agent_update, settings_of
from agents.staff.services.memory import memory_set
from agents.staff.services.skills import skill_create, skill_update
from agents.staff.services.status import agent_pause
from companies.activity import audit
from companies.base.api.bodies import MAX_NAME
from companies.base.api.wire import Json
from companies.org.amounts import MICROS_PER_CENT


def skill_import(job: Job, step: Step) -> None:
    item = replace(step.item, slug=step.slug)
    values = {key: item.values[key] for key in ("name", "description", "files")}
    values["markdown"] = markdown_of(item)
    if step.action is Action.CREATE:
        step.row = skill_create(
            actor=job.actor, company_id=job.company.pk, slug=step.slug, **values
        )
    else:
        step.row = skill_update(actor=job.actor, skill=step.row, **values)
    front = {key: value for key, value in item.kept["front"].items() if key in PACKAGING}
    source = pointer_of(item)
    is_wanted = bool(source) and job.plan.is_trusted and job.plan.options.fetches_skills
    if is_wanted:
        fetch_soon(job.company.pk)
    notes = {"source": source and list(source), "stub": digest(values["markdown"])}
    job.keep(step, front=front, is_wanted=is_wanted, **notes)


def agent_import(job: Job, step: Step) -> None:
    item, given = step.item, step.item.values
    skills = {slug: job.plan.find(Kind.SKILL, slug) for slug in given["skills"]}
    is_head = item.slug == Agent.Role.CEO and not given["reports_to"]
    role = given["role"] or (Agent.Role.CEO if is_head else "")
    values = {
        "name": step.name,
        "role": role if role in Agent.Role.values else Agent.Role.GENERAL,
        "instructions": item.body,
        "reports_to_id": job.plan.id_of(Kind.AGENT, given["reports_to"]),
        "desired_skills": [skill.slug for skill in skills.values() if skill],
        "title": given["title"][:MAX_NAME],
        **{key: given[key] for key in ("icon", "capabilities", "metadata")},
        **given["permissions"],
    }
    cents = job.plan.options.budget_monthly_cents
    if step.action is Action.CREATE:
        _hire(job, step, values, given["budget_monthly_cents"] if cents is None else cents)
    else:
        _replace(job, step, values)
    if given["budgets"] or step.action is Action.UPDATE:
        job.limit(step.row, item, cents)
    for key, value in given["memory"].items():
        memory_set(actor=job.actor, agent=step.row, key=key, value=value)
    adapter = given["adapter"]
    job.keep(
        step,
        title=given["title"],
        inputs=given["inputs"],
        skills=[[skill.slug if skill else slug, bool(skill)] for slug, skill in skills.items()],
        unknown_adapter=adapter if adapter and adapter["type"] not in ("", *RUNTIMES) else None,
    )


def _hire(job: Job, step: Step, values: Json, cents: int) -> None:
    values |= _runtime(job, step) | {"runtime_config": step.item.values["runtime"]}
    is_own = job.plan.runtimes[step.item.slug].is_own or values["adapter_config"]
    if job.plan.company is None and (job.plan.is_trusted or not is_own):
        _hire_founder(job, step, values, cents)
        return
    step.row, approval = agent_hire(
        actor=job.actor, company_id=job.company.pk, budget_monthly_cents=cents, **values
    )
    if approval is None:
        step.row.change(name=step.name)
    _pause(job, step)


def _hire_founder(job: Job, step: Step, values: Json, cents: int) -> None:
    """A company made in this transaction has no spend to review and no run to stop, and its links
    were checked with the package. Sparing each agent those look-ups makes a large import brisk.
    """
    checked = {key: values.pop(key) for key in ("reports_to_id", "desired_skills")}
    agent, _none = agent_hire(actor=job.actor, company_id=job.company.pk, **values)
    agent.change(
        name=step.name,
        reports_to_id=checked["reports_to_id"],
        desired_skills=sorted(set(checked["desired_skills"])),
        status=Agent.Status.PAUSED,
        pause_reason=Agent.PauseReason.MANUAL,
        paused_at=timezone.now(),
    )
    if cents:
        limit = Limit.objects.create(
            company_id=agent.company_id,
            scope_type=Scope.AGENT,
            scope_id=agent.pk,
            agent=agent,
            micros=cents * MICROS_PER_CENT,
        )
        audit.record_change(job.actor, "budget.updated", limit, {"micros": 0}, scope_id=agent.pk)
    job.record.paused_agent_ids.append(str(agent.pk))
    step.row = agent


def _runtime(job: Job, step: Step) -> Json:
    runtime = job.plan.runtimes[step.item.slug]
    config = runtime.config
    if secrets := job.given_secrets(step.item):
        config = config | {"env": config.get("env", {}) | secrets}
    return runtime.columns(config)


def _replace(job: Job, step: Step, values: Json) -> None:
    """What a package is silent on, or could not have carried, stays as it is."""
    agent, given = step.row, step.item.values
    before, runtime = settings_of(agent), job.plan.runtimes[step.item.slug]
    if step.name == agent.name:
        del values["name"]
    if not given["role"]:
        del values["role"]
    if given["runtime"]:
        values["runtime_config"] = given["runtime"]
    new, stored = _runtime(job, step), agent.adapter_config
    if runtime.is_unset and not (given["adapter"] and agent.adapter_type == runtime.type):
        new |= {"profile_id": agent.profile_id, "adapter_type": agent.adapter_type}
        new["adapter_config"] = stored | new["adapter_config"]
    is_same = (new["adapter_type"], new["profile_id"]) == (agent.adapter_type, agent.profile_id)
    if is_same:
        local = {key: value for key, value in stored.items() if not is_portable(key, value)}
        new["adapter_config"] = local | new["adapter_config"]
    if "env" in stored and (is_same or job.plan.is_trusted):
        env = new["adapter_config"].get("env") or {}
        new["adapter_config"] = new["adapter_config"] | {"env": (stored["env"] or {}) | env}
    is_unchanged = is_same and new["adapter_config"] == stored
    if job.plan.is_trusted or is_unchanged or (not is_same and not runtime.is_own):
        values |= new
    else:
        note = _("%(name)s keeps its runtime and settings, which only the operator may change.")
        job.plan.warn(note % {"name": agent})
    step.row = agent_update(actor=job.actor, agent=agent, **values)
    if settings_of(step.row) != before:
        _pause(job, step)


def _pause(job: Job, step: Step) -> None:
    if step.row.on_duty:
        step.row = agent_pause(actor=job.actor, agent=step.row)
        job.record.paused_agent_ids.append(str(step.row.pk))


def team_import(job: Job, step: Step) -> None:
    plan, item = job.plan, step.item
    if step.action is Action.CREATE:
        step.row = Origin()
    members = ((kind, plan.id_of(kind, slug)) for kind, slug in item.values["includes"])
    job.keep(
        step,
        name=item.name,
        body=item.body,
        manager=plan.id_of(Kind.AGENT, item.values["manager"]),
        includes=[[kind, row_id] for kind, row_id in members if row_id],
    )
