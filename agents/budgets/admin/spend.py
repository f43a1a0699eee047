"""Where the money went, and the same days as a file."""

from datetime import date
from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from agents.budgets.export import WRITERS
from agents.budgets.models import Scope, Tally
from agents.budgets.periods import DAY, EARLIEST, LATEST, Days, this_month
from agents.budgets.selectors.figures import Cost, daily_spend
from agents.budgets.selectors.reports import breakdown, finished_tasks, total_of
from companies.base.admin import page
from companies.base.admin.widgets import DayInput
from companies.org.models import Company

MOST_DAYS = 366
DIMENSIONS = {
    Scope.AGENT: gettext_lazy("By agent"),
    Scope.PROJECT: gettext_lazy("By project"),
    Tally.MODEL: gettext_lazy("By model"),
    Scope.ISSUE: gettext_lazy("By task"),
}


class RangeForm(forms.Form):
    first = forms.DateField(label=pgettext_lazy("first day", "From"), widget=DayInput)
    last = forms.DateField(label=gettext_lazy("To"), widget=DayInput)

    def days(self) -> Days | None:
        if not self.is_valid():
            return None
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        is_sound = EARLIEST <= first <= last < LATEST and (last - first).days < MOST_DAYS
        return Days(first, last + DAY) if is_sound else None


def _presets() -> dict[str, Days]:
    year = this_month().year
    return {
        _("This month"): Days.month_of(this_month()),
        _("Last month"): Days.month_of(this_month() - DAY),
        _("Last 30 days"): Days.latest(30),
        _("This year"): Days(date(year, 1, 1), date(year + 1, 1, 1)),
    }


def _chosen(request: Any) -> Days | None:
    if not request.GET.keys() & {"first", "last"}:
        return Days.month_of(this_month())
    if days := RangeForm(request.GET).days():
        return days
    messages.error(request, _("Choose a first and a last day, in order and at most a year apart."))
    return None


def show(request: Any, company: Company) -> HttpResponse:
    if not (days := _chosen(request)):
        return redirect("admin:budgets_spend")
    total = total_of(company.pk, days)
    finished = finished_tasks(days, company=company).count()
    return page(
        request,
        "money/spend.html",
        _("Spend"),
        days=days,
        presets=_presets(),
        form=RangeForm(initial={"first": days.first, "last": days.last}),
        total=Cost(total["micros"], total["unpriced_tokens"]),
        used=dict(total),
        has_costs=any(total.values()),
        finished=finished,
        per_task=Cost(total["micros"] // finished) if finished and total["micros"] else None,
        daily=daily_spend(company, days),
        breakdowns={
            title: breakdown(company.pk, dimension, days, total)
            for dimension, title in DIMENSIONS.items()
        },
    )


def download(request: Any, company: Company) -> HttpResponseBase:
    if (kind := request.GET.get("as")) not in WRITERS:
        raise Http404
    if not (days := _chosen(request)):
        return redirect("admin:budgets_spend")
    file = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
    WRITERS[kind](file, company.pk, days)
    file.seek(0)
    name = f"{slugify(company.name) or 'company'}-costs-{days.first}-to-{days.last}.{kind}"
    return FileResponse(file, as_attachment=True, filename=name)
