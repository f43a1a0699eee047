"""The one rule for adding an agent, by whatever door it comes."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Sum
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.approvals.services.records import request_open, request_revise
from agents.approvals.services.upkeep import hire_terms
from agents.budgets.amounts import MICROS_PER_CENT
from agents.budgets.models import Limit
from agents.budgets.services.limits import limit_set
from agents.budgets.standing import standings
from agents.staff.models import Agent
from agents.staff.services.agents import agent_create, agent_update
from companies.base.errors import Forbidden
from companies.base.writes import writing
from companies.org.actor import SYSTEM, Actor, Can
from companies.org.members import Panel
from companies.org.models import Company


def agent_hire(
    *,
    actor: Actor,
    company_id: UUID,
    budget_monthly_cents: int = 0,
    source_issue_ids: Sequence[UUID] = (),
    **values: Any,
) -> tuple[Agent, Approval | None]:
    """The new agent, and the request that it waits on, if it has to."""
    actor.require(Can.HIRE, company_id)
    micros = budget_monthly_cents * MICROS_PER_CENT
    with writing(company_id):
        values = _within_own_permissions(actor, company_id, values)
        needs_operator = _needs_operator(actor, values)
        waits = needs_operator or _must_wait(actor, Company.objects.need(pk=company_id), micros)
        agent = agent_create(actor=actor, company_id=company_id, pending=waits, **values)
        if micros:
            budgeter = actor if actor.can(Can.BUDGET, company_id) else SYSTEM
            giver = None if waits else actor.agent_id
            limit_set(actor=budgeter, scope=agent, micros=micros, given_by_agent_id=giver)
        if not waits:
            return agent, None
        return agent, request_open(
            actor=actor,
            company_id=company_id,
            type=Approval.Type.HIRE,
            hire=agent,
            needs_operator=needs_operator,
            issue_ids=source_issue_ids,
            **hire_terms(agent),
        )


def hire_revise(actor: Actor, approval: Approval, values: dict[str, Any], **state: Any) -> None:
    """Change the waiting agent as its requester asks, making one new version of the request."""
    actor.require(Can.HIRE, approval.company_id)
    agent, cents = approval.hire, values.pop("budget_monthly_cents", None)
    assert agent is not None
    values = _within_own_permissions(actor, approval.company_id, values)
    # Unlinked meanwhile, or each of the two changes would make a version of its own.
    approval.change(hire_id=None)
    agent = agent_update(actor=SYSTEM, agent=agent, **values)
    if cents is not None:
        limit_set(actor=SYSTEM, scope=agent, micros=cents * MICROS_PER_CENT)
    approval.change(hire_id=agent.pk)
    terms = hire_terms(agent)
    runtime = ("adapterType", "settingsDigest", "profileId")
    if any(terms["payload"][key] != approval.payload[key] for key in runtime):
        state["needs_operator"] = _needs_operator(actor, vars(agent))
    request_revise(actor, approval, **terms, **state)


def _needs_operator(actor: Actor, values: dict[str, Any]) -> bool:
    """Whether it brings a runtime or settings of its own, from someone who may not set those."""
    default = Agent._meta.get_field("adapter_type").default
    is_own_type = not values.get("profile_id") and values.get("adapter_type", default) != default
    is_trusted = actor.is_operator or actor.is_system
    return not is_trusted and (is_own_type or bool(values.get("adapter_config")))


def _must_wait(actor: Actor, company: Company, micros: int) -> bool:
    """An agent hires unasked only with money that it has, and never to get round a daily cap."""
    if actor.agent_id:
        own = standings(list(Limit.objects.filter(agent_id=actor.agent_id, micros__gt=0)))
        exceeds_own = any(
            not 0 < micros <= standing.left - _handed_on(actor.agent_id) for standing in own
        )
        policy = Agent.objects.need(pk=actor.agent_id).policy
        caps = {policy.max_daily_cost_cents, policy.max_daily_tokens, policy.max_daily_runs}
        if exceeds_own or caps != {None} or not company.agents_hire_without_approval:
            return True
    elif not Panel(company.pk).is_within_limit(actor, micros or None):
        return True
    return company.require_board_approval_for_new_agents


def _handed_on(agent_id: UUID) -> int:
    """The monthly budgets of those whom this agent has hired unasked."""
    limits = Limit.objects.filter(given_by_agent_id=agent_id, window=Limit.Window.MONTH)
    working = limits.exclude(agent__status=Agent.Status.TERMINATED)
    return working.aggregate(total=Sum("micros", default=0))["total"]


def _within_own_permissions(
    actor: Actor, company_id: UUID, values: dict[str, Any]
) -> dict[str, Any]:
    if actor.can(Can.ASSIGN, company_id):
        return values
    if values.get("can_assign_tasks"):
        raise Forbidden(_("This agent may not give tasks to others, so neither may its hire."))
    return values | {"can_assign_tasks": False}
