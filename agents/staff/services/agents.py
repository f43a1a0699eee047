"""Adding agents and changing their settings."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.services.upkeep import requests_follow, requests_withdraw_about
from agents.staff.models import Agent, ConfigRevision, RuntimeProfile
from agents.staff.policy import Policy
from agents.staff.runtimes import check_config
from agents.staff.selectors import MAX_CHAIN, employed
from agents.staff.services.skills import skill_slugs
from companies.activity import audit, tasks
from companies.base.api.wire import bad_field, camel, plain
from companies.base.errors import AgainstRule, Conflict, Forbidden, Missing
from companies.base.models import as_uuid, check_references, delete_or_explain
from companies.base.names import free_name
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.vault.bindings import settings_admit
from companies.vault.concealment import conceal

# All that an agent may change, and only about itself.
SELF_DESCRIPTION = frozenset({"title", "icon", "capabilities", "metadata"})
RUNTIME = ("profile_id", "adapter_type", "adapter_config")
REVISED = (
    *("name", "role", "title", "icon", "reports_to_id", "capabilities", "instructions"),
    *(*RUNTIME, "runtime_config", "desired_skills", "metadata"),
)
BOOTSTRAP = "bootstrapPromptTemplate"


def agent_create(*, actor: Actor, company_id: UUID, pending: bool = False, **values: Any) -> Agent:
    """Hiring calls this, having decided whether the agent must wait for approval.

    One that waits may bring its own command, which only the operator can then approve.
    """
    actor.require(Can.HIRE, company_id)
    with writing(company_id):
        proposer = replace(actor, is_operator=True) if pending else actor
        values = _admit(proposer, Agent(company_id=company_id), values)
        status = Agent.Status.PENDING_APPROVAL if pending else Agent.Status.IDLE
        agent = Agent.objects.create(company_id=company_id, status=status, **values)
        audit.record(actor, "agent.created", agent, status=status)
        _restart_timer(agent)
    return agent


def agent_update(
    *,
    actor: Actor,
    agent: Agent,
    revision_source: str = ConfigRevision.Source.PATCH,
    **changes: Any,
) -> Agent:
    describes_itself = actor.agent_id == agent.pk and changes.keys() <= SELF_DESCRIPTION
    if actor.is_agent and not describes_itself:
        raise Forbidden(
            _("An agent may change only its own title, icon, capabilities and metadata.")
        )
    with editing(actor, Can.VIEW if describes_itself else Can.MANAGE, agent) as agent:
        policy, before = agent.policy, settings_of(agent)
        if previous := agent.change(**_admit(actor, agent, changes)):
            _check_daily_limits(actor, agent, policy)
            _keep_revision(actor, agent, before, revision_source)
            audit.record_change(actor, "agent.updated", agent, previous)
            if agent.policy.timer_sec != policy.timer_sec:
                _restart_timer(agent)
            requests_follow(actor, agent)
            tasks.attend(agent.pk)
    return agent


def agent_roll_back(*, actor: Actor, revision: ConfigRevision, to_before: bool = False) -> Agent:
    """Go back to the settings that a revision left or found, under the rules of any change."""
    target = revision.before if to_before else revision.after
    with editing(actor, Can.MANAGE, revision.agent) as agent:
        now = settings_of(agent)
        wanted = {name: value for name, value in target.items() if value != now[name]}
        if wanted.keys() & RUNTIME:
            wanted |= {name: target[name] for name in RUNTIME}
        wanted |= {name: as_uuid(wanted[name]) for name in wanted if name.endswith("_id")}
        try:
            return agent_update(
                actor=actor, agent=agent, revision_source=ConfigRevision.Source.ROLLBACK, **wanted
            )
        except Missing as error:
            raise AgainstRule(
                _("That revision needs a manager, profile, skill or secret that has been deleted.")
            ) from error


def settings_of(agent: Agent) -> dict[str, Any]:
    """What a revision keeps. Permissions and budgets are never rolled back, so are not here."""
    return plain({name: getattr(agent, name) for name in REVISED})


def _keep_revision(actor: Actor, agent: Agent, before: dict[str, Any], source: str) -> None:
    after = settings_of(agent)
    if changed := [wire_name(name) for name in REVISED if before[name] != after[name]]:
        agent.revisions.create(
            company_id=agent.company_id,
            source=source,
            author_name=actor.name[:300],
            changed_keys=changed,
            before=before,
            after=after,
        )


def wire_name(setting: str) -> str:
    return "reportsTo" if setting == "reports_to_id" else camel(setting)


def _check_daily_limits(actor: Actor, agent: Agent, before: Policy) -> None:
    is_changed = agent.policy.daily_limits != before.daily_limits
    if is_changed and not actor.can(Can.BUDGET, agent.company_id):
        raise Forbidden(
            _("Daily limits are budgets, which your role may not change. Keep them as they are."),
            field="runtime_config",
        )


def agent_delete(*, actor: Actor, agent: Agent) -> None:
    with editing(actor, Can.MANAGE, agent) as agent:
        if agent.runs.filter(status="running").exists():
            raise Conflict(_("%(name)s is running. Pause it first.") % {"name": agent})
        if agent.costs.exists():
            raise Conflict(
                _("%(name)s has spend on record, which is kept. Terminate it instead.")
                % {"name": agent}
            )
        agent.reports.update(reports_to_id=agent.reports_to_id)
        agent.issues.filter(status="in_progress").update(status="todo")
        requests_withdraw_about(actor, agent)
        delete_or_explain(agent)
        audit.record(actor, "agent.deleted", agent)


def _admit(actor: Actor, agent: Agent, values: dict[str, Any]) -> dict[str, Any]:
    """The values as they should be stored on this agent, which may not exist yet."""
    check_references(Agent, agent.company_id, values)
    if values.get("reports_to_id") not in (None, agent.reports_to_id):
        _check_reporting_line(agent, values["reports_to_id"])
    if "desired_skills" in values:
        values["desired_skills"] = skill_slugs(agent.company_id, values["desired_skills"])
    if BOOTSTRAP in values.get("adapter_config", {}):
        values |= _fold_bootstrap_prompt(agent, values)
    if "name" in values:
        others = Agent.objects.filter(company_id=agent.company_id).exclude(pk=agent.pk)
        values |= free_name(others, values["name"], "agent")
    if values.keys() & RUNTIME:
        values |= _admit_runtime(actor, agent, values)
    return values


def _check_reporting_line(agent: Agent, manager_id: UUID) -> None:
    managers = dict(employed(agent.company_id).values_list("pk", "reports_to_id"))
    if manager_id not in managers:
        raise AgainstRule(_("That manager is terminated. Choose another."), field="reports_to")
    managers[agent.pk] = manager_id
    level = set(managers)
    for _step in range(MAX_CHAIN + 1):
        level = {above for each in level if (above := managers.get(each))}
    if level:
        raise AgainstRule(
            _(
                "An agent cannot report to itself or to someone who reports to it, and can have "
                "at most %(most)s managers above it."
            )
            % {"most": MAX_CHAIN},
            field="reports_to",
        )


def _fold_bootstrap_prompt(agent: Agent, values: dict[str, Any]) -> dict[str, Any]:
    """An agent has one set of standing instructions, so this older setting joins them."""
    config = dict(values["adapter_config"])
    text = config.pop(BOOTSTRAP) or ""
    if not isinstance(text, str):
        raise bad_field(["adapterConfig", BOOTSTRAP], "Expected text.", "invalid_type")
    text = conceal(agent.company_id, text.strip())
    instructions = values.get("instructions", agent.instructions)
    if text not in instructions:
        instructions = f"{instructions}\n\n{text}".lstrip()
    return {"adapter_config": config, "instructions": instructions}


def _admit_runtime(actor: Actor, agent: Agent, values: dict[str, Any]) -> dict[str, Any]:
    adapter_type = values.get("adapter_type", agent.adapter_type)
    profile_id = values.get("profile_id", agent.profile_id)
    config = values.get("adapter_config", agent.adapter_config)
    is_new_profile = profile_id and profile_id != agent.profile_id
    if is_new_profile:
        adapter_type = RuntimeProfile.objects.need(pk=profile_id).adapter_type
        # Settings made for the old runtime would override the profile just chosen.
        config = values.get("adapter_config", {})
    elif (adapter_type, profile_id) != (agent.adapter_type, agent.profile_id):
        actor.require_operator(_("what an agent runs on, other than by choosing a profile"))
        profile_id = None
    check_config(adapter_type, config)
    config = settings_admit(agent.company_id, config, stored=agent.adapter_config)
    if config != ({} if is_new_profile else agent.adapter_config):
        actor.require_operator(_("an agent's command, folder, model or environment"))
    return {"profile_id": profile_id, "adapter_type": adapter_type, "adapter_config": config}


def _restart_timer(agent: Agent) -> None:
    seconds = agent.policy.timer_sec
    agent.change(next_timer_at=timezone.now() + timedelta(seconds=seconds) if seconds else None)
    if seconds:
        tasks.attend(agent.pk, at=agent.next_timer_at)
