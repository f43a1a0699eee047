"""Running sums of the ledger, so that no page or check has to read its rows."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet

from agents.budgets.models import MEASURES, UNASSIGNED, CostEvent, Scope, Tally
from agents.budgets.periods import ALL_TIME, Days, day_of, month_after

# Which column of the ledger each dimension's subject comes from.
SUBJECTS: dict[str, str] = {scope: f"{scope}_id" for scope in Scope.values}
SUBJECTS |= {Tally.MODEL: "company_id", Tally.AGENT_MODEL: "agent_id"}
_SCOPES = frozenset(Scope.values)


def _keys(cost: CostEvent) -> Iterator[tuple[Any, ...]]:
    day = day_of(cost.occurred_at)
    for dimension, column in SUBJECTS.items():
        subject = getattr(cost, column) or UNASSIGNED
        names = ("", "", "") if dimension in _SCOPES else (cost.provider, cost.biller, cost.model)
        yield cost.company_id, dimension, "day", day, subject, *names
        yield cost.company_id, dimension, "month", day.replace(day=1), subject, *names


def add(costs: Iterable[CostEvent]) -> None:
    """In SQL, because the ORM's upsert can replace a value and cannot add to it."""
    sums: dict[tuple[Any, ...], list[int]] = {}
    for cost in costs:
        figures = [getattr(cost, measure) or 0 for measure in MEASURES]
        for key in _keys(cost):
            before = sums.get(key)
            sums[key] = list(map(int.__add__, before, figures)) if before else figures
    table, columns = Tally._meta.db_table, (*Tally.KEY, *MEASURES)
    statement = (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))}) "
        f"ON CONFLICT ({', '.join(Tally.KEY)}) DO UPDATE SET "
        + ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in MEASURES)
    )
    rows = [
        [company.hex, dimension, period, start.isoformat(), subject.hex, *names, *figures]
        for (company, dimension, period, start, subject, *names), figures in sums.items()
    ]
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)


def covering(company_id: UUID, dimension: str, days: Days = ALL_TIME) -> QuerySet[Tally]:
    """The fewest tallies that count each of these days once: whole months, and days around them."""

    def between(period: str, first: Any, end: Any) -> Q:
        own = Q(company_id=company_id, dimension=dimension, period=period)
        return own & Q(start__gte=first, start__lt=end) if first < end else Q(pk__in=[])

    first = days.first if days.first.day == 1 else month_after(days.first)
    end = days.end.replace(day=1)
    if first >= end:
        return Tally.objects.filter(between("day", days.first, days.end))
    return Tally.objects.filter(
        between("day", days.first, first)
        | between("month", first, end)
        | between("day", end, days.end)
    )
