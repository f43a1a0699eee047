"""Adding agents and changing their settings."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.staff.models import Agent, RuntimeProfile
from agents.staff.runtimes import check_config
from companies.activity import audit, tasks
from companies.base.errors import Conflict, Forbidden
from companies.base.models import check_no_cycle, check_references, delete_or_explain
from companies.base.names import free_name
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.vault.bindings import settings_admit

# All that an agent may change, and only about itself.
SELF_DESCRIPTION = frozenset({"title", "icon", "capabilities", "metadata"})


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
        audit.record(actor, "agent.created", agent)
        _restart_timer(agent)
    return agent


def agent_update(*, actor: Actor, agent: Agent, **changes: Any) -> Agent:
    describes_itself = actor.agent_id == agent.pk and changes.keys() <= SELF_DESCRIPTION
    if actor.is_agent and not describes_itself:
        raise Forbidden(
            _("An agent may change only its own title, icon, capabilities and metadata.")
        )
    with editing(actor, Can.VIEW if describes_itself else Can.MANAGE, agent) as agent:
        timer_before = agent.policy.timer_sec
        if previous := agent.change(**_admit(actor, agent, changes)):
            audit.record_change(actor, "agent.updated", agent, previous)
            if agent.policy.timer_sec != timer_before:
                _restart_timer(agent)
            tasks.attend(agent.pk)
    return agent


def agent_delete(*, actor: Actor, agent: Agent) -> None:
    with editing(actor, Can.MANAGE, agent) as agent:
        if agent.runs.filter(status="running").exists():
            raise Conflict(_("%(name)s is running. Pause it first.") % {"name": agent})
        agent.reports.update(reports_to_id=agent.reports_to_id)
        agent.issues.filter(status="in_progress").update(status="todo")
        delete_or_explain(agent)
        audit.record(actor, "agent.deleted", agent)


def _admit(actor: Actor, agent: Agent, values: dict[str, Any]) -> dict[str, Any]:
    """The values as they should be stored on this agent, which may not exist yet."""
    check_references(Agent, agent.company_id, values)
    check_no_cycle(
        agent,
        "reports_to",
        values.get("reports_to_id"),
        _("An agent cannot report to itself, or to someone who reports to it."),
    )
    if "name" in values:
        others = Agent.objects.filter(company_id=agent.company_id).exclude(pk=agent.pk)
        values |= free_name(others, values["name"], "agent")
    if values.keys() & {"profile_id", "adapter_type", "adapter_config"}:
        values |= _admit_runtime(actor, agent, values)
    return values


def _admit_runtime(actor: Actor, agent: Agent, values: dict[str, Any]) -> dict[str, Any]:
    adapter_type = values.get("adapter_type", agent.adapter_type)
    profile_id = values.get("profile_id", agent.profile_id)
    config = values.get("adapter_config", agent.adapter_config)
    if profile_id and profile_id != agent.profile_id:
        adapter_type = RuntimeProfile.objects.need(pk=profile_id).adapter_type
        # Settings made for the old runtime would override the profile just chosen.
        config = values.get("adapter_config", {})
    elif adapter_type != agent.adapter_type:
        actor.require_operator(_("what an agent runs on, other than by choosing a profile"))
        profile_id = None
    check_config(adapter_type, config)
    config = settings_admit(agent.company_id, config, stored=agent.adapter_config)
    if config and config != agent.adapter_config:
        actor.require_operator(_("an agent's command, folder, model or environment"))
    return {"profile_id": profile_id, "adapter_type": adapter_type, "adapter_config": config}


def _restart_timer(agent: Agent) -> None:
    seconds = agent.policy.timer_sec
    agent.change(next_timer_at=timezone.now() + timedelta(seconds=seconds) if seconds else None)
    if seconds:
        tasks.attend(agent.pk, at=agent.next_timer_at)
