from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Sum

from agents.budgets.models import MICROS_PER_CENT, CostEvent, Limit
from agents.budgets.pricing import list_price
from agents.budgets.usage import TOKEN_KINDS, Usage
from agents.issues.models import Issue
from agents.staff.models import Agent
from companies.activity import audit, doorbell
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company


def usage_book(*, agent: Agent, issue: Issue | None, run_id: UUID, usage: Usage) -> None:
    """Bring the ledger up to a run's total for one model. Booking a total twice adds nothing."""
    with writing(agent.company_id):
        rows = CostEvent.objects.filter(run_id=run_id, is_metered=True, model=usage.model)
        booked = rows.aggregate(**{f"all_{n}": Sum(n, default=0) for n in (*TOKEN_KINDS, "micros")})
        tokens: dict[str, Any] = {
            kind: max(getattr(usage, kind) - booked[f"all_{kind}"], 0) for kind in TOKEN_KINDS
        }
        micros: int | None
        if usage.micros is not None:
            micros, basis = usage.micros - booked["all_micros"], CostEvent.Basis.REPORTED
        else:
            micros = list_price(replace(usage, **tokens))
            basis = CostEvent.Basis.UNPRICED if micros is None else CostEvent.Basis.ESTIMATED
        if micros or any(tokens.values()):
            CostEvent.objects.create(
                company_id=agent.company_id,
                agent=agent,
                issue=issue,
                project_id=issue.project_id if issue else None,
                goal_id=issue.goal_id if issue else None,
                billing_code=issue.billing_code if issue else "",
                run_id=run_id,
                provider=usage.provider,
                model=usage.model,
                billing_type=usage.billing_type,
                micros=micros,
                basis=basis,
                is_metered=True,
                **tokens,
            )
            doorbell.ring(doorbell.RUNS)


def monthly_limit_set(*, actor: Actor, scope: Company | Agent, cents: int) -> None:
    company_id = scope.pk if isinstance(scope, Company) else scope.company_id
    actor.require(Can.BUDGET, company_id)
    with writing(company_id):
        Limit.objects.update_or_create(
            company_id=company_id,
            scope_type=scope._meta.model_name,
            scope_id=scope.pk,
            defaults={"micros": cents * MICROS_PER_CENT},
        )
        audit.record(actor, "budget.set", scope, cents=cents)
