"""The only ways into the ledger."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.budgets import tallies
from agents.budgets.gate import daily_refusal
from agents.budgets.models import Billing, CostEvent, Limit, Scope, Tally
from agents.budgets.periods import EARLIEST, LATEST, day_of, midnight, this_month
from agents.budgets.pricing import estimate
from agents.budgets.services.incidents import limits_review, review_at, run_review
from agents.budgets.standing import figures, limits_on, sums
from agents.budgets.usage import TOKEN_KINDS, Usage
from agents.issues.models import Issue
from agents.staff.models import Agent
from companies.activity import audit, doorbell
from companies.base.errors import AgainstRule, Forbidden
from companies.base.models import check_references
from companies.base.writes import writing
from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.actor import Actor, Can

# A runtime's figures are cut off here, so that no sum can overflow its column.
MOST_TOKENS, MOST_MICROS = 10**11, 10**14
_SCOPE_COLUMNS = [f"{scope}_id" for scope in Scope.values]


def usage_book(*, agent: Agent, issue: Issue | None, run_id: UUID, usage: Usage) -> None:
    """Bring the ledger up to a run's total for one model. Booking a total twice adds nothing."""
    with writing(agent.company_id):
        rows = CostEvent.objects.filter(run_id=run_id, is_metered=True, model=usage.model)
        booked = figures(rows.aggregate(**sums()))
        tokens = {
            kind: max(min(getattr(usage, kind), MOST_TOKENS) - booked[kind], 0)
            for kind in TOKEN_KINDS
        }
        is_free_only_in_name = usage.micros == 0 and usage.billing_type == Billing.SUBSCRIPTION
        if usage.micros is None or is_free_only_in_name:
            worth = _estimated(usage.model, tokens) if any(tokens.values()) else {}
        else:
            worth = {
                "micros": min(max(usage.micros, 0), MOST_MICROS) - booked["micros"],
                "estimated_micros": -booked["estimated_micros"],
                "unpriced_tokens": -booked["unpriced_tokens"],
            }
        if not any((tokens | worth).values()):
            return
        # Read afresh: the run may have taken up a task, and either may have changed since it began.
        task = Issue.objects.filter(**{"pk": issue.pk} if issue else {"execution_run_id": run_id})
        cost = CostEvent(
            company_id=agent.company_id,
            agent=Agent.objects.only("runtime_config").get(pk=agent.pk),
            run_id=run_id,
            provider=usage.provider,
            model=usage.model,
            billing_type=usage.billing_type,
            is_metered=True,
            **{"basis": CostEvent.Basis.REPORTED} | tokens | worth | charged_to(task),
        )
        if cost.estimated_micros < 0 or cost.unpriced_tokens < 0:
            cost.note = "The runtime's own figure, in place of the estimate"
        costs_post(agent.company_id, [cost])


def cost_report(
    *, actor: Actor, company_id: UUID, micros: int, occurred_at: datetime, **values: Any
) -> CostEvent:
    """A cost that Paperclip did not meter itself. Tokens that come with no cost are estimated."""
    actor.require(Can.WORK, company_id)
    if actor.is_agent and values["agent_id"] != actor.agent_id:
        raise Forbidden(_("An agent may report only its own costs."))
    if not midnight(EARLIEST) <= occurred_at < midnight(LATEST):
        raise AgainstRule(_("A cost must be dated between the years 2000 and 2199."))
    is_unpriced = values.pop("is_unpriced", False)
    tokens = {kind: values.pop(kind, 0) for kind in TOKEN_KINDS}
    worth = {"micros": micros, "basis": CostEvent.Basis.REPORTED}
    if not micros and (is_unpriced or any(tokens.values())):
        worth = _estimated(values["model"], tokens)
    with writing(company_id):
        agent = Agent.objects.need(company_id=company_id, pk=values.pop("agent_id"))
        check_references(CostEvent, company_id, values)
        if values.get("run_id") and not agent.runs.filter(pk=values["run_id"]).exists():
            raise AgainstRule(_("That run is another agent's. Name the agent that made it."))
        if issue_id := values.get("issue_id"):
            given = {name: value for name, value in values.items() if value}
            values |= charged_to(Issue.objects.filter(pk=issue_id)) | given
        cost = CostEvent(
            company_id=company_id, agent=agent, occurred_at=occurred_at, **values | tokens | worth
        )
        audit.record(actor, "cost.reported", cost, micros=cost.micros, agent_id=agent.pk)
        costs_post(company_id, [cost])
    return cost


def charged_to(issues: Any) -> dict[str, Any]:
    """The ledger columns that follow from working on the first of these tasks."""
    columns = ("issue_id", "project_id", "goal_id", "billing_code")
    for row in issues.values_list("pk", *columns[1:])[:1]:
        return dict(zip(columns, row, strict=True))
    return {}


def _estimated(model: str, tokens: dict[str, int]) -> dict[str, Any]:
    count = sum(tokens.values())
    micros = estimate(model, tokens) if count else None
    if micros is None:
        return {"micros": None, "basis": CostEvent.Basis.UNPRICED, "unpriced_tokens": count or 1}
    return {"micros": micros, "basis": CostEvent.Basis.ESTIMATED, "estimated_micros": micros}


def costs_post(company_id: UUID, costs: Sequence[CostEvent]) -> None:
    """Add the rows and their sums, and apply every limit that they touch, in one transaction."""
    with writing(company_id):
        for cost in costs:
            cost.biller = cost.biller or cost.provider
            if cost.billing_type == Billing.SUBSCRIPTION:
                cost.subscription_micros = cost.micros or 0
        CostEvent.objects.bulk_create(costs)
        tallies.add(costs)
        for model in {cost.model for cost in costs if cost.unpriced_tokens}:
            _flag_unpriced(company_id, model)
        _apply_limits(company_id, costs)


def _flag_unpriced(company_id: UUID, model: str) -> None:
    of_model = tallies.covering(company_id, Tally.MODEL).filter(model=model)
    alert: dict[str, Any] = {"kind": Alert.Kind.UNPRICED, "subject": model}
    if figures(of_model.aggregate(**sums()))["unpriced_tokens"] > 0:
        message = gettext_noop(
            "%(model)s has no price, so its cost is unknown. Add it under Prices."
        )
        alert_raise(company_id=company_id, message=message % {"model": model}, **alert)
    else:
        alerts_close(company_id, **alert)


def _apply_limits(company_id: UUID, costs: Sequence[CostEvent]) -> None:
    scopes = {cost: {getattr(cost, column) for column in _SCOPE_COLUMNS} for cost in costs}
    limits = limits_on(set().union(*scopes.values()))
    per_run = [limit for limit in limits if limit.window == Limit.Window.RUN]
    limits_review([limit for limit in limits if limit not in per_run])
    for month in {day_of(cost.occurred_at).replace(day=1) for cost in costs}:
        if month > this_month():
            review_at(company_id, month)
    for cost in costs:
        is_priced_afterwards = cost.basis == CostEvent.Basis.ESTIMATED and cost.unpriced_tokens < 0
        if cost.run_id and not is_priced_afterwards:
            run_review([limit for limit in per_run if limits[limit] & scopes[cost]], cost)
    for cost in {cost.agent_id: cost for cost in costs}.values():
        if cost.agent and daily_refusal(cost.agent.pk, cost.agent.policy):
            doorbell.ring(doorbell.RUNS)
