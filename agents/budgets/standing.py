"""How much of a limit is used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import F, Func, Q, Sum

from agents.budgets.models import MEASURES, CostEvent, Incident, Limit, Scope, Tally
from agents.budgets.periods import this_month
from companies.base.prepared import prepared

# Until a model has a price, limits count its tokens at $10 a million, so that they still hold.
STAND_IN_MICROS_PER_TOKEN = 10


def sums() -> dict[str, Sum]:
    """For `aggregate` or `annotate`, on the ledger or its tallies. Read it with `figures`."""
    return {f"all_{measure}": Sum(measure) for measure in MEASURES}


def figures(row: Mapping[str, Any]) -> Counter[str]:
    return Counter({measure: row[f"all_{measure}"] or 0 for measure in MEASURES})


def added(rows: Iterable[Sequence[int | None]]) -> Counter[str]:
    """The sum of rows that hold each of the `MEASURES` in turn."""
    totals = (sum(filter(None, column)) for column in zip(*rows, strict=True))
    return Counter(dict(zip(MEASURES, totals, strict=False)))


_TOTALS = [Func(F(measure), function="SUM") for measure in MEASURES]


def used_by_run(run_id: UUID) -> Counter[str]:
    return added(prepared(CostEvent).filter(run_id=run_id).order_by().values_list(*_TOTALS))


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


def _scopes(limits: Sequence[Limit]) -> dict[Limit, set[UUID]]:
    """The rows whose spend each limit counts."""
    scopes = {limit.pk: {limit.scope_id} for limit in limits}
    if on_tasks := [limit.pk for limit in limits if limit.scope_type == Scope.ISSUE]:
        links = Limit.sub_tasks.through.objects.filter(limit_id__in=on_tasks)
        for limit_id, issue_id in links.values_list("limit_id", "issue_id"):
            scopes[limit_id].add(issue_id)
    return {limit: scopes[limit.pk] for limit in limits}


def limits_on(ids: Set[Any], *, in_companies: Set[UUID] = frozenset()) -> dict[Limit, set[UUID]]:
    """The limits that count any of these rows, each with all the rows that it counts.

    `in_companies` adds the limits of every project and task there.
    """
    ids = ids - {None}
    covering = prepared(Limit.sub_tasks.through).filter(issue_id__in=ids)
    wanted = Q(scope_id__in=ids) | Q(pk__in=set(covering.values_list("limit_id", flat=True)))
    if in_companies:
        wanted |= Q(company_id__in=set(in_companies), scope_type__in=(Scope.PROJECT, Scope.ISSUE))
    return _scopes(list(prepared(Limit).filter(wanted, micros__gt=0)))


def standings(limits: Sequence[Limit], run_id: UUID | None = None) -> list[Standing]:
    """A limit on each run stands where the given run has brought it, or else at nothing."""
    used: dict[Limit, Counter[str]] = {limit: Counter() for limit in limits}
    for window in {limit.window for limit in limits}:
        alike = [limit for limit in limits if limit.window == window]
        if window != Limit.Window.RUN:
            used |= _used(_scopes(alike), window)
        elif run_id:
            used |= dict.fromkeys(alike, used_by_run(run_id))
    return [Standing(limit, used[limit]) for limit in limits]


def _used(scopes: dict[Limit, set[UUID]], window: str) -> dict[Limit, Counter[str]]:
    tallies = prepared(Tally).filter(
        subject__in=set().union(*scopes.values()),
        dimension__in={limit.scope_type for limit in scopes},
        period=Tally.Period.MONTH,
    )
    if window == Limit.Window.MONTH:
        tallies = tallies.filter(start=this_month())
    by_subject = defaultdict(list)
    for subject, *amounts in tallies.values_list("subject", *MEASURES):
        by_subject[subject].append(amounts)
    return {
        limit: added(row for subject in subjects for row in by_subject[subject])
        for limit, subjects in scopes.items()
    }
