"""Breakdowns of spend. Each one's rows add up to the total, to the cent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import F, Q, Sum
from django.utils.translation import gettext as _

from agents.budgets import tallies
from agents.budgets.amounts import MICROS_PER_CENT, to_cents
from agents.budgets.models import UNASSIGNED, CostEvent, Scope, Tally
from agents.budgets.periods import DAY, Days, day_of, midnight
from agents.budgets.selectors.figures import Cost
from agents.budgets.standing import added, figures, sums
from agents.issues.models import Issue
from agents.staff.models import Agent
from companies.org.models import Company
from companies.planning.models import Project

SCOPE_MODELS: dict[str, Any] = {
    Scope.COMPANY: Company,
    Scope.AGENT: Agent,
    Scope.PROJECT: Project,
    Scope.ISSUE: Issue,
}
MOST_LINES = 12


def whole_cents(amounts: Sequence[int]) -> list[int]:
    """Each amount in cents, rounded so that they add up to their rounded total."""
    cents = [amount // MICROS_PER_CENT for amount in amounts]
    by_remainder = sorted(range(len(amounts)), key=lambda i: -(amounts[i] % MICROS_PER_CENT))
    for index in by_remainder[: to_cents(sum(amounts)) - sum(cents)]:
        cents[index] += 1
    return cents


def grouped(
    company_id: UUID, dimension: str, names: Sequence[str], start: datetime, end: datetime
) -> dict[tuple[Any, ...], Counter[str]]:
    """Sums by subject and more, between two moments. Only part-days are read from the ledger."""
    days = Days(day_of(start - timedelta.resolution) + DAY, day_of(end))
    edges = [(start, end)]
    if days.first < days.end:
        edges = [(start, midnight(days.first)), (midnight(days.end), end)]
    ledger = CostEvent.objects.annotate(subject=F(tallies.SUBJECTS[dimension]))
    sources: list[Any] = [tallies.covering(company_id, dimension, days)]
    sources += [
        ledger.filter(company_id=company_id, occurred_at__gte=since, occurred_at__lt=until)
        for since, until in edges
        if since < until
    ]
    groups = defaultdict(list)
    for source in sources:
        for subject, *rest in source.values_list("subject", *names).annotate(**sums()):
            key = (None if subject == UNASSIGNED else subject, *rest[: len(names)])
            groups[key].append(rest[len(names) :])
    return {key: added(rows) for key, rows in groups.items()}


def total_of(company_id: UUID, days: Days) -> Counter[str]:
    return figures(tallies.covering(company_id, Scope.COMPANY, days).aggregate(**sums()))


@dataclass(frozen=True)
class Line:
    label: str
    cost: Cost
    percent: int
    row: Any = None


def breakdown(company_id: UUID, dimension: str, days: Days, total: Counter[str]) -> list[Line]:
    """The costliest few, all the others as one line, and what is charged to none."""
    column, nobody = ("model", "") if dimension == Tally.MODEL else ("subject", UNASSIGNED)
    rows = tallies.covering(company_id, dimension, days)
    if days == Days.month_of(days.first) and column == "subject":  # one tally each: nothing to add
        amounts: Any = rows.annotate(cost=F("micros"), unpriced=F("unpriced_tokens"))
    else:
        amounts = rows.values(column).annotate(cost=Sum("micros"), unpriced=Sum("unpriced_tokens"))
    amounts = amounts.order_by("-cost", "-unpriced").values_list(column, "cost", "unpriced")
    top = list(amounts.filter(~Q(**{column: nobody}))[: MOST_LINES + 1])
    named = (
        {} if column == "model" else SCOPE_MODELS[dimension].objects.in_bulk([t[0] for t in top])
    )
    parts: list[Any] = [
        (str(named.get(key, key)), named.get(key), *cost) for key, *cost in top[:MOST_LINES]
    ]
    unassigned = figures(rows.filter(**{column: nobody}).aggregate(**sums()))
    parts.append((_("Unassigned"), None, unassigned["micros"], unassigned["unpriced_tokens"]))
    if len(top) > MOST_LINES:
        micros = total["micros"] - sum(part[2] for part in parts)
        unpriced = total["unpriced_tokens"] - sum(part[3] for part in parts)
        parts.insert(-1, (_("All others"), None, micros, unpriced))
    return [
        Line(
            label,
            Cost(cents * MICROS_PER_CENT or max(min(micros, 1), 0), unpriced),
            min(max(round(100 * micros / total["micros"]), 0), 100) if total["micros"] else 0,
            row,
        )
        for (label, row, micros, unpriced), cents in zip(
            parts, whole_cents([part[2] for part in parts]), strict=True
        )
    ]


def finished_tasks(days: Days, **lookup: Any) -> Any:
    """Only a task that is done has a `completed_at`."""
    during = {"completed_at__gte": midnight(days.first), "completed_at__lt": midnight(days.end)}
    return Issue.objects.filter(**during, **lookup)
