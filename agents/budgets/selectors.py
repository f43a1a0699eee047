from typing import Any
from uuid import UUID

from django.db.models import Count, Q, Sum
from django.utils import timezone

from agents.budgets.models import MICROS_PER_CENT, CostEvent, Limit
from agents.budgets.usage import TOKEN_KINDS
from companies.base.api.wire import Json, camel


def monthly_figures(scope_type: str, ids: list[UUID]) -> dict[UUID, Json]:
    """`budgetMonthlyCents` and `spentMonthlyCents` for each of these agents or companies."""
    month = timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    limits = dict(Limit.objects.filter(scope_id__in=ids).values_list("scope_id", "micros"))
    costs = CostEvent.objects.filter(**{f"{scope_type}__in": ids}, occurred_at__gte=month)
    spent = dict(costs.values_list(scope_type).annotate(total=Sum("micros", default=0)))
    return {
        each: {
            "budgetMonthlyCents": limits.get(each, 0) // MICROS_PER_CENT,
            "spentMonthlyCents": round(spent.get(each, 0) / MICROS_PER_CENT),
        }
        for each in ids
    }


def usage_totals(**lookup: Any) -> Json | None:
    """The matching ledger rows as a run's `usageJson`, or None if there are none."""
    totals = CostEvent.objects.filter(**lookup).aggregate(
        rows=Count("pk"),
        unpriced=Count("pk", filter=Q(micros=None)),
        cost=Sum("micros"),
        **{camel(kind): Sum(kind) for kind in TOKEN_KINDS},
    )
    if not totals.pop("rows"):
        return None
    micros = totals.pop("cost")
    return totals | {
        "costUsd": None if micros is None else micros / 1_000_000,
        "unpriced": totals["unpriced"] > 0,
    }
