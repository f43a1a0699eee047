"""Money figures for other apps' routes and pages."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import Min, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.budgets.amounts import format_money, to_cents
from agents.budgets.models import CostEvent, Incident, Limit, Scope, Tally
from agents.budgets.periods import DAY, Days, day_of, midnight, month_after, this_month, today
from agents.budgets.standing import figures, sums, used_by_run
from agents.budgets.usage import TOKEN_KINDS
from agents.staff.models import Agent
from companies.base.api.wire import Json, camel
from companies.base.models import id_in
from companies.base.prepared import prepared
from companies.org.models import Company

PACE_DAYS = 7


@dataclass(frozen=True)
class Cost:
    """An amount that prints as a person should read it: unpriced use is never a bare $0."""

    micros: int = 0
    unpriced_tokens: int = 0

    def __str__(self) -> str:
        if self.unpriced_tokens <= 0:
            return format_money(self.micros)
        if not self.micros:
            return format_money(None)
        return _("%(amount)s + unpriced") % {"amount": format_money(self.micros)}


@dataclass(frozen=True)
class Month:
    spent: Cost
    budget: int  # 0 is no limit

    @property
    def percent(self) -> int:
        return max(100 * self.spent.micros // self.budget, 0) if self.budget else 0


def _tallies(scope_type: str, ids: Any, period: str) -> QuerySet[Tally]:
    return Tally.objects.filter(subject__in=ids, dimension=scope_type, period=period)


def months_of(scope_type: str, ids: list[UUID]) -> dict[UUID, Month]:
    """This month so far, for each of these companies, agents, projects or tasks."""
    month = this_month()
    limits = prepared(Limit).filter(scope_id__in=ids, window=Limit.Window.MONTH)
    budgets = {
        scope_id: micros + (extra if extra_month == month else 0)
        for scope_id, micros, extra, extra_month in limits.values_list(
            "scope_id", "micros", "extra_micros", "extra_month"
        )
    }
    tallies = prepared(Tally).filter(
        subject__in=ids, dimension=scope_type, period=Tally.Period.MONTH, start=month
    )
    rows = tallies.values_list("subject", "micros", "unpriced_tokens")
    spent = {subject: Cost(*cost) for subject, *cost in rows}
    return {each: Month(spent.get(each, Cost()), budgets.get(each, 0)) for each in ids}


def month_of(scope: Any) -> Month:
    return months_of(scope._meta.model_name, [scope.pk])[scope.pk]


def monthly_figures(scope_type: str, ids: list[UUID]) -> dict[UUID, Json]:
    """`budgetMonthlyCents` and `spentMonthlyCents` for each of these agents or companies."""
    return {
        each: {
            "budgetMonthlyCents": to_cents(month.budget),
            "spentMonthlyCents": to_cents(month.spent.micros),
        }
        for each, month in months_of(scope_type, ids).items()
    }


def still_to_come(company: Company, scope_type: str, ids: list[UUID]) -> Counter[UUID]:
    """What each would spend in the rest of the month, at the pace of the last week.

    A younger company's pace is over its own age. Approved spend is one-off, and so no part of it.
    """
    now, week = timezone.now(), Days.latest(PACE_DAYS + 1)
    first_day = _days_of(company, week).aggregate(day=Min("start", default=week.end))["day"]
    began = company.created_at if first_day >= day_of(company.created_at) else midnight(first_day)
    share = (midnight(month_after(today())) - now) / max(
        now - max(midnight(week.first), began), DAY
    )
    tallies = _tallies(scope_type, ids, Tally.Period.DAY)
    rows = tallies.filter(start__range=(week.first, week.last)).values_list("subject")
    spent = Counter(dict(rows.annotate(Sum("micros"))))
    approved = CostEvent.objects.filter(
        company=company, basis=CostEvent.Basis.APPROVED, occurred_at__gte=midnight(week.first)
    )
    spent -= Counter(dict(approved.values_list(scope_type).annotate(Sum("micros"))))
    return Counter({key: round(total * share) for key, total in spent.items()})


def lifetime_of(scope_type: str, scope_id: UUID) -> Counter[str]:
    return figures(_tallies(scope_type, [scope_id], Tally.Period.MONTH).aggregate(**sums()))


def issue_cost(issue: Any) -> Cost:
    used = lifetime_of(Scope.ISSUE, issue.pk)
    return Cost(used["micros"], used["unpriced_tokens"])


def _days_of(scope: Any, days: Days) -> QuerySet[Tally]:
    tallies = _tallies(scope._meta.model_name, [scope.pk], Tally.Period.DAY)
    return tallies.filter(start__range=(days.first, days.last))


def cost_during(scope: Any, days: Days) -> Cost:
    used = figures(_days_of(scope, days).aggregate(**sums()))
    return Cost(used["micros"], used["unpriced_tokens"])


def daily_spend(scope: Any, days: int | Days = 30) -> list[tuple[date, int]]:
    """Each day with its millionths of a dollar, oldest first, for a company, agent or project."""
    days = Days.latest(days) if isinstance(days, int) else days
    spent = dict(_days_of(scope, days).values_list("start", "micros"))
    return [(day, spent.get(day, 0)) for day in days.each()]


def open_incidents(company_id: UUID) -> QuerySet[Incident]:
    """Hard ones first. Each prints as a sentence, and a hard one has an `approval`."""
    incidents = Incident.objects.filter(company_id=company_id, ended_at=None, status="open")
    incidents = incidents.exclude(limit__agent__status=Agent.Status.TERMINATED)
    scopes = (f"limit__{scope}" for scope in Scope.values)
    return incidents.select_related(*scopes).order_by("threshold", "created_at")


def budget_counts(company_id: UUID) -> Json:
    """The dashboard's `budgets`."""
    standing = prepared(Incident).filter(company_id=company_id, ended_at=None)
    standing = standing.exclude(limit__agent__status=Agent.Status.TERMINATED)
    rows = list(standing.values_list("status", "threshold", "limit__scope_type", "limit__scope_id"))
    stopped = [row for row in rows if row[1] == Incident.Threshold.HARD]
    ids = {scope: {row[3] for row in stopped if row[2] == scope} for scope in Scope.values}
    paused = {"pause_reason": Agent.PauseReason.BUDGET}
    return {
        "activeIncidents": sum(row[0] == Incident.Status.OPEN for row in rows),
        "pendingApprovals": sum(row[0] == Incident.Status.OPEN for row in stopped),
        "pausedAgents": Agent.objects.filter(pk__in=ids["agent"], **paused).count() if rows else 0,
        "pausedProjects": len(ids["project"]),
    }


def usage_totals(*, run_id: UUID | None = None, agent_id: UUID | None = None) -> Json | None:
    """All that a run or an agent has used, as a run's `usageJson`, or None if it used nothing."""
    used = lifetime_of(Scope.AGENT, agent_id) if agent_id else used_by_run(id_in(run_id))
    if not any(used.values()):
        return None
    is_unpriced = used["unpriced_tokens"] > 0
    return {camel(kind): used[kind] for kind in TOKEN_KINDS} | {
        "costUsd": None if is_unpriced and not used["micros"] else used["micros"] / 1_000_000,
        "unpriced": is_unpriced,
        "estimated": used["estimated_micros"] != 0,
    }
