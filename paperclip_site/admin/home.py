from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from agents.budgets.amounts import format_money
from agents.budgets.selectors import month_of
from agents.issues.selectors import listed
from agents.staff.selectors import employed
from companies.base.admin import actor_of, current_company, page
from companies.org.actor import Can
from paperclip_site import demo
from paperclip_site.admin.needs_you import needs_of
from paperclip_site.admin.tasks.deliverables import recent
from runs.admin.runs import BULKY
from runs.models import Run, RunEvent

MOST_RUNS = 12


def home(request: Any) -> HttpResponse:
    actor, company = actor_of(request), current_company(request)
    if company is None:
        if actor.can(Can.OWN, None):
            return redirect("admin:setup")
        return page(request, "home/no_company.html", _("Home"))
    needs, has_more = needs_of(actor, company)
    month = month_of(company)
    said = RunEvent.objects.filter(run=OuterRef("pk"), event_type__in=["message", "tool_call"])
    last_words = said.order_by("-seq").values(words=Left("message", 200))[:1]
    live = Run.objects.filter(agent__company=company, status__in=Run.LIVE)
    first = live.order_by("-status", "created_at").values_list("pk", flat=True)[: MOST_RUNS + 1]
    runs = Run.objects.filter(pk__in=list(first)).select_related("agent", "issue").defer(*BULKY)
    tasks = listed(company.pk).select_related("assignee_agent", "assignee_user")
    return page(
        request,
        "home/home.html",
        _("Home"),
        needs=needs,
        has_more_needs=has_more,
        live=list(runs.annotate(last_words=Subquery(last_words)).order_by("-status", "created_at")),
        most_runs=MOST_RUNS,
        tasks=tasks.order_by("-number")[:6],
        has_agents=employed(company.pk).exists(),
        is_demo=company.name == demo.NAME,
        month=month,
        budget=format_money(month.budget),
        rows=recent(company.pk, 4),
    )
