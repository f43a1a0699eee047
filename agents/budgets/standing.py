"""How much of a limit is used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Sum

from agents.budgets.models import MEASURES, CostEvent, Incident, Limit, Tally
from agents.budgets.periods import this_month

# Until a model has a price, limits count its tokens at $10 a million, so that they still hold.
STAND_IN_MICROS_PER_TOKEN = 10


def sums() -> dict[str, Sum]:
    """For `aggregate` or `annotate`, on the ledger or its tallies. Read it with `figures`."""
    return {f"all_{measure}": Sum(measure) for measure in MEASURES}


def figures(row: Mapping[str, Any]) -> Counter[str]:
    return Counter({measure: row[f"all_{measure}"] or 0 for measure in MEASURES})


def counted(used: Mapping[str, int], *, with_subscriptions: bool = True) -> int:
    """What a limit takes these figures to have cost."""
    micros = used["micros"] - (0 if with_subscriptions else used["subscription_micros"])
    return micros + max(used["unpriced_tokens"], 0) * STAND_IN_MICROS_PER_TOKEN


@dataclass(frozen=True)
class Standing:
    limit: Limit
    used: Counter[str]

    @property
    def spent(self) -> int:
        return counted(self.used, with_subscriptions=self.limit.counts_subscriptions)

    @property
    def left(self) -> int:
        return self.limit.amount - self.spent

    @property
    def percent(self) -> int:
        return max(100 * self.spent // self.limit.amount, 0) if self.limit.amount else 0

    @property
    def threshold(self) -> str | None:
        if self.percent >= 100 and self.limit.hard_stop_enabled:
            return Incident.Threshold.HARD
        return Incident.Threshold.SOFT if self.percent >= self.limit.warn_percent else None


def standings(limits: Sequence[Limit], run_id: UUID | None = None) -> list[Standing]:
    """A limit on each run stands where the given run has brought it, or else at nothing."""
    used: dict[tuple[UUID, str], Counter[str]] = {}
    for window in {limit.window for limit in limits}:
        alike = [limit for limit in limits if limit.window == window]
        if window != Limit.Window.RUN:
            tallies = Tally.objects.filter(
                subject__in=[limit.scope_id for limit in alike],
                dimension__in={limit.scope_type for limit in alike},
                period=Tally.Period.MONTH,
            )
            if window == Limit.Window.MONTH:
                tallies = tallies.filter(start=this_month())
            for row in tallies.values("subject").annotate(**sums()):
                used[row["subject"], window] = figures(row)
        elif run_id:
            of_run = figures(CostEvent.objects.filter(run_id=run_id).aggregate(**sums()))
            used |= {(limit.scope_id, window): of_run for limit in alike}
    return [Standing(each, used.get((each.scope_id, each.window), Counter())) for each in limits]
