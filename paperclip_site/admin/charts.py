"""Home's three charts of the last two weeks."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Case, Count, QuerySet, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.budgets.amounts import format_money
from agents.budgets.selectors import daily_spend
from agents.issues.models import Issue
from companies.base.admin import current_company
from runs.models import Run

DAYS = 14


def charts(request: HttpRequest) -> HttpResponse:
    company = current_company(request)
    if company is None:
        raise Http404
    days = [timezone.localdate() - timedelta(days=back) for back in reversed(range(DAYS))]
    runs = Run.objects.filter(company=company)
    failures = runs.filter(status__in=[Run.Status.FAILED, Run.Status.TIMED_OUT])
    failed = _per_day(failures, "created_at", days)
    finished = _per_day(Issue.objects.filter(company=company), "completed_at", days)
    shown = [
        _chart(_("Tasks finished"), finished, "{:,}".format),
        _chart(_("Runs"), _per_day(runs, "created_at", days), "{:,}".format, failed),
        _chart(_("Spend"), dict(daily_spend(company, DAYS)), format_money),
    ]
    return render(request, "home/charts.html", {"charts": shown})


def _per_day(rows: QuerySet[Any], column: str, days: list[date]) -> dict[date, int]:
    """Compares with each midnight, since SQLite would convert every row's time in Python."""
    starts = [timezone.make_aware(datetime.combine(day, time())) for day in days]
    since = [When(**{f"{column}__gte": start}, then=at) for at, start in enumerate(starts)]
    recent = rows.filter(**{f"{column}__gte": starts[0]}).annotate(day=Case(*reversed(since)))
    counts = dict(recent.values_list("day").annotate(count=Count("*")))
    return {day: counts.get(at, 0) for at, day in enumerate(days)}


def _chart(
    title: str, amounts: dict[date, int], written: Any, failed: dict[date, int] | None = None
) -> dict[str, Any]:
    top, failed = max(*amounts.values(), 1), failed or {}
    bars = [
        {
            "day": day,
            "text": written(amount),
            "height": max(round(100 * amount / top), 3) if amount > 0 else 0,
            "failed": round(100 * failed.get(day, 0) / amount) if amount else 0,
        }
        for day, amount in amounts.items()
    ]
    totals = {"total": written(sum(amounts.values())), "failed": sum(failed.values())}
    return {"title": title, "bars": bars, **totals}
