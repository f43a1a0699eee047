"""One editable table of every budget."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from agents.budgets.amounts import LimitField
from agents.budgets.models import Limit, Scope
from agents.budgets.periods import this_month
from agents.budgets.selectors.figures import Cost, months_of, open_incidents, still_to_come
from agents.budgets.selectors.reports import SCOPE_MODELS
from agents.budgets.services.limits import limit_set
from agents.budgets.standing import Standing, standings
from agents.issues.models import Issue
from agents.staff.selectors import employed
from companies.base.admin import Done, acting, actor_of, page
from companies.base.admin.views import cleaned
from companies.base.errors import Conflict, Invalid
from companies.base.models import id_in
from companies.base.writes import writing
from companies.org.amounts import as_typed
from companies.org.models import Company
from companies.planning.models import Project

PER_PAGE = 40
PREFIX = "limit:"


@dataclass
class Row:
    scope_type: str
    scope_id: UUID
    name: str
    window: str = Limit.Window.MONTH
    spent: Cost = Cost()
    standing: Standing | None = None
    forecast: int | None = None

    @property
    def field(self) -> str:
        return f"{PREFIX}{self.scope_type}:{self.scope_id}:{self.window}"

    @property
    def address(self) -> str:
        opts = SCOPE_MODELS[self.scope_type]._meta
        if self.scope_type == Scope.COMPANY:
            return reverse("admin:budgets_spend")
        return reverse(f"admin:{opts.app_label}_{opts.model_name}_change", args=[self.scope_id])

    @property
    def typed(self) -> str:
        return as_typed(self.standing.limit.micros) if self.standing else ""

    @property
    def percent(self) -> int:
        return self.standing.percent if self.standing else -1

    @property
    def kind(self) -> str:
        kind, is_monthly = Scope(self.scope_type).label, self.window == Limit.Window.MONTH
        return str(kind) if is_monthly else f"{kind} · {Limit.Window(self.window).label}"

    @property
    def will_run_out(self) -> bool:
        return bool(self.standing and (self.forecast or 0) > self.standing.limit.amount)


class LimitForm(forms.Form):
    scope = forms.ChoiceField(label=gettext_lazy("For"))
    task = forms.CharField(label=gettext_lazy("Or for one task, such as ACM-4"), required=False)
    window = forms.ChoiceField(
        label=gettext_lazy("Period"), choices=Limit.Window, initial=Limit.Window.LIFETIME
    )
    amount = LimitField(label=gettext_lazy("Limit"))

    def __init__(self, names: dict[str, dict[UUID, str]], data: Any = None) -> None:
        super().__init__(data)
        scope: Any = self.fields["scope"]
        scope.choices = [
            (Scope(kind).label, [(f"{kind}:{pk}", name) for pk, name in rows.items()])
            for kind, rows in names.items()
            if rows
        ]


def _names(company: Company) -> dict[str, dict[UUID, str]]:
    projects = Project.objects.filter(company=company, archived_at=None)
    return {
        Scope.COMPANY: {company.pk: company.name},
        Scope.AGENT: dict(employed(company.pk).order_by("name").values_list("pk", "name")),
        Scope.PROJECT: dict(projects.order_by("name").values_list("pk", "name")),
    }


def _rows(company: Company) -> list[Row]:
    """The company first, and then whatever is nearest to its limit or spends most."""
    names = _names(company)
    rows: dict[tuple[UUID, str], Row] = {}
    for kind, named in names.items():
        for pk, month in months_of(kind, list(named)).items():
            rows[pk, Limit.Window.MONTH] = Row(kind, pk, named[pk], spent=month.spent)
    limits = Limit.objects.filter(company=company, micros__gt=0)
    on_tasks = limits.filter(scope_type=Scope.ISSUE).exclude(issue__status__in=Issue.CLOSED)
    tasks = list(on_tasks.select_related("issue"))
    names[Scope.ISSUE] = {limit.scope_id: str(limit.issue) for limit in tasks}
    for standing in standings([*limits.exclude(scope_type=Scope.ISSUE), *tasks]):
        limit, used = standing.limit, standing.used
        if name := names[limit.scope_type].get(limit.scope_id):
            spent = Cost(used["micros"], used["unpriced_tokens"])
            row = Row(limit.scope_type, limit.scope_id, name, limit.window, spent, standing)
            rows[limit.scope_id, limit.window] = row
    return sorted(
        rows.values(), key=lambda row: (row.scope_id != company.pk, -row.percent, -row.spent.micros)
    )


def show(request: Any, company: Company) -> HttpResponse:
    term = request.GET.get("q", "").strip()
    rows = [row for row in _rows(company) if term.casefold() in row.name.casefold()]
    shown = Paginator(rows, PER_PAGE).get_page(request.GET.get("p"))
    monthly = [row for row in shown if row.window == Limit.Window.MONTH]
    for kind in {row.scope_type for row in monthly}:
        alike = [row for row in monthly if row.scope_type == kind]
        coming = still_to_come(company, kind, [row.scope_id for row in alike])
        for row in alike:
            row.forecast = row.spent.micros + coming[row.scope_id]
    stopped = open_incidents(company.pk).exclude(approval=None)[:5]
    context = {"rows": shown, "term": term, "month": this_month(), "incidents": stopped}
    return page(request, "money/budgets.html", _("Budgets"), **context)


def _scope(company: Company, kind: str, pk: str) -> Any:
    if kind not in SCOPE_MODELS:
        raise Invalid(_("This page is out of date. Reload it."))
    own = {"pk" if kind == Scope.COMPANY else "company_id": company.pk}
    return SCOPE_MODELS[kind].objects.filter(**own).need(pk=id_in(pk))


@require_POST
def save(request: Any, company: Company) -> HttpResponse:
    def save_edited() -> Done:
        with writing(company.pk):
            for field, typed in request.POST.items():
                shown = request.POST.get(f"shown-{field}", "")
                if field.startswith(PREFIX) and field.count(":") == 3 and typed != shown:
                    _save_one(request, company, field, typed, shown)
        return Done(_("Saved."), f"{reverse('admin:budgets_table')}?{request.GET.urlencode()}")

    return acting(request, save_edited)


def _save_one(request: Any, company: Company, field: str, typed: str, shown: str) -> None:
    _prefix, kind, pk, window = field.split(":")
    scope = _scope(company, kind if window in Limit.Window.values else "", pk)
    try:
        micros, before = (LimitField(required=False).clean(text) for text in (typed, shown))
    except forms.ValidationError as error:
        raise Invalid(f"{scope}: {error.messages[0]}") from error
    stored = Limit.objects.filter(scope_id=scope.pk, window=window).first()
    if (stored.micros if stored else 0) not in (before or 0, micros or 0):
        message = _("Someone changed the budget of %(name)s after you opened the page. Reload it.")
        raise Conflict(message % {"name": scope})
    limit_set(actor=actor_of(request), scope=scope, window=window, micros=micros or 0)


def add(request: Any, company: Company) -> HttpResponse:
    if request.method != "POST":
        form = LimitForm(_names(company))
        return page(request, "money/add_limit.html", _("Add a limit"), form=form)

    def add_limit() -> Done:
        given = cleaned(LimitForm(_names(company), request.POST))
        scope = _scope(company, *given["scope"].split(":"))
        if given["task"]:
            scope = Issue.objects.need(company=company, identifier=given["task"].upper())
        limit = limit_set(
            actor=actor_of(request), scope=scope, window=given["window"], micros=given["amount"]
        )
        return Done(_("Saved: %(budget)s.") % {"budget": limit}, reverse("admin:budgets_table"))

    return acting(request, add_limit)
