"""Pausing, resuming and terminating. These change a row and ring; the engine stops the runs."""

from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.services.upkeep import requests_withdraw_about
from agents.staff.models import Agent
from companies.activity import audit, doorbell, live, tasks
from companies.base.errors import Conflict
from companies.base.writes import editing
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can


def status_set(agent: Agent, status: str, **other: Any) -> None:
    """Call it inside `writing()`, with the agent as it is now."""
    if "status" in agent.change(status=status, **other):
        live.publish(agent.company_id, "agent.status", {"agentId": agent.pk, "status": status})


def agent_pause(*, actor: Actor, agent: Agent, reason: str = Agent.PauseReason.MANUAL) -> Agent:
    """A person's pause replaces any other, and no other replaces a person's."""
    with editing(actor, Can.MANAGE, agent) as agent:
        _check_is_employed(agent)
        if agent.status == Agent.Status.PAUSED and agent.pause_reason in (
            reason,
            Agent.PauseReason.MANUAL,
        ):
            return agent
        status_set(agent, Agent.Status.PAUSED, pause_reason=reason, paused_at=timezone.now())
        _announce(actor, "agent.paused", agent, reason=reason)
    return agent


def agent_resume(*, actor: Actor, agent: Agent) -> Agent:
    with editing(actor, Can.MANAGE, agent) as agent:
        _check_is_employed(agent)
        if agent.status in (Agent.Status.PAUSED, Agent.Status.ERROR):
            status_set(agent, Agent.Status.IDLE, pause_reason="", paused_at=None)
            _announce(actor, "agent.resumed", agent)
    return agent


def agent_terminate(*, actor: Actor, agent: Agent) -> Agent:
    with editing(actor, Can.MANAGE, agent) as agent:
        if agent.status != Agent.Status.TERMINATED:
            status_set(
                agent, Agent.Status.TERMINATED, pause_reason="", paused_at=None, next_timer_at=None
            )
            requests_withdraw_about(actor, agent)
            agent.keys.all().delete()
            agent.reports.update(reports_to_id=agent.reports_to_id)
            alerts_close(agent.company_id, agent=agent)
            _announce(actor, "agent.terminated", agent)
    return agent


def _check_is_employed(agent: Agent) -> None:
    if agent.status == Agent.Status.TERMINATED:
        raise Conflict(_("%(name)s is terminated. Hire a new agent.") % {"name": agent})
    if agent.status == Agent.Status.PENDING_APPROVAL:
        raise Conflict(_("%(name)s is not hired yet. Decide the request first.") % {"name": agent})


def _announce(actor: Actor, action: str, agent: Agent, **details: Any) -> None:
    audit.record(actor, action, agent, **details)
    doorbell.ring(doorbell.RUNS)
    tasks.attend(agent.pk)
