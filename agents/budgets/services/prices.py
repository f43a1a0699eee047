"""The operator's own prices, which belong to the installation."""

from datetime import UTC
from typing import Any

from django.db.models import Case, Max, Q, Sum, When
from django.db.models.functions import TruncMonth
from django.utils.translation import gettext as _

from agents.budgets.models import CostEvent, Price
from agents.budgets.pricing import own_price
from agents.budgets.services.ledger import costs_post
from agents.budgets.usage import TOKEN_KINDS
from companies.activity import audit
from companies.base.writes import writing
from companies.org.actor import Actor
from companies.org.models import Company

BATCH = 500
_CARRIED_OVER = (
    *("agent_id", "issue_id", "project_id", "goal_id", "run_id"),
    *("provider", "biller", "model", "billing_type", "billing_code", "is_metered"),
)


def price_set(*, actor: Actor, model: str, **rates: int | None) -> Price:
    """It prices what was booked as unpriced, too. Earlier estimates stay as they were."""
    actor.require_operator(_("prices"))
    with writing(None):
        price, _is_new = Price.objects.update_or_create(model=model, defaults=rates)
    unpriced = CostEvent.objects.filter(model=model).exclude(unpriced_tokens=0)
    for company in Company.objects.filter(pk__in=unpriced.values("company_id")):
        is_done = False
        while not is_done:
            with writing(company.pk):
                groups = _still_unpriced(unpriced.filter(company=company))[:BATCH]
                costs = [_correction(company, price, group) for group in groups]
                if costs:
                    costs_post(company.pk, costs)
                    audit.record(actor, "cost.priced", company, model=model, rows=len(costs))
            is_done = len(costs) < BATCH
    return price


def price_delete(*, actor: Actor, model: str) -> None:
    actor.require_operator(_("prices"))
    with writing(None):
        Price.objects.filter(model=model).delete()


def _still_unpriced(costs: Any) -> Any:
    """By run or, for costs that have none, by month."""
    month = TruncMonth("occurred_at", tzinfo=UTC)
    groups = costs.values(*_CARRIED_OVER, month=Case(When(run=None, then=month)))
    was_unpriced = Q(unpriced_tokens__gt=0)
    return groups.annotate(
        outstanding=Sum("unpriced_tokens"),
        ever=Sum("unpriced_tokens", filter=was_unpriced),
        last=Max("occurred_at", filter=was_unpriced),
        **{f"all_{kind}": Sum(kind, filter=was_unpriced) for kind in TOKEN_KINDS},
    ).filter(outstanding__gt=0)


def _correction(company: Company, price: Price, group: dict[str, Any]) -> CostEvent:
    whole = own_price(price, {kind: group[f"all_{kind}"] for kind in TOKEN_KINDS})
    micros = whole * group["outstanding"] // group["ever"]
    return CostEvent(
        company=company,
        micros=micros,
        estimated_micros=micros,
        unpriced_tokens=-group["outstanding"],
        basis=CostEvent.Basis.ESTIMATED,
        note="Priced afterwards",
        occurred_at=group["last"],
        **{name: group[name] for name in _CARRIED_OVER},
    )
