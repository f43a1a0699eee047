"""Keeps requests true to the agents that they are about."""

from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_noop

from agents.approvals.models import Approval
from agents.approvals.services.records import request_close, request_revise
from agents.budgets.amounts import MICROS_PER_CENT, to_cents
from agents.budgets.selectors import month_of
from agents.staff.models import Agent
from companies.base.api.wire import Json, dumps, plain
from companies.org.actor import Actor


def hire_payload(agent: Agent) -> Json:
    """The agent as proposed. Its settings may hold secrets, so only a keyed digest goes in."""
    settings = salted_hmac("hire", dumps(agent.adapter_config), algorithm="sha256").hexdigest()
    described = {
        "agentId": agent.pk,
        "name": agent.name,
        "role": agent.role,
        "title": agent.title or None,
        "reportsTo": agent.reports_to_id,
        "capabilities": agent.capabilities or None,
        "instructions": agent.instructions or None,
        "desiredSkills": agent.desired_skills,
        "profileId": agent.profile_id,
        "adapterType": agent.adapter_type,
        "settingsDigest": settings[:12] if agent.adapter_config else None,
        "runtimeConfig": agent.runtime_config,
        "budgetMonthlyCents": to_cents(month_of(agent).budget),
        "permissions": {
            "canCreateAgents": agent.can_create_agents,
            "canAssignTasks": agent.can_assign_tasks,
        },
    }
    return plain(described)


def hire_terms(agent: Agent) -> Json:
    payload = hire_payload(agent)
    amount = payload["budgetMonthlyCents"] * MICROS_PER_CENT
    return {"payload": payload, "amount_micros": amount or None}


def requests_follow(actor: Actor, agent: Agent) -> bool:
    """Call it inside `writing()` after an agent changes. Returns whether its hire request did."""
    if agent.status == Agent.Status.PENDING_APPROVAL:
        for approval in Approval.objects.filter(hire=agent, status__in=Approval.OPEN):
            if (terms := hire_terms(agent))["payload"] != approval.payload:
                request_revise(actor, approval, **terms)
                return True
    return False


def requests_withdraw_about(actor: Actor, agent: Agent) -> None:
    """Call it inside `writing()` when an agent is terminated, and before one is deleted."""
    moot = Q(hire=agent) | Q(limit__agent=agent) | Q(incident__agent=agent)
    moot |= Q(requested_by_agent=agent, hire=None)
    for approval in Approval.objects.filter(
        moot, company_id=agent.company_id, status__in=Approval.OPEN
    ):
        note = gettext_noop("%(name)s is no longer with the company.") % {"name": agent}
        request_close(actor, approval, Approval.Status.CANCELLED, note)
