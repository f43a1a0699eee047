from datetime import date
from typing import Any

from django import template

from agents.approvals import review
from agents.approvals.models import Approval
from agents.budgets.amounts import format_money
from agents.budgets.standing import Standing
from companies.org.amounts import as_typed
from companies.org.members import Panel

register = template.Library()
register.filter("money", format_money)
register.filter("effect", review.effect)


@register.filter
def exactly(micros: int | None) -> str:
    return "" if micros is None else as_typed(micros)


@register.filter
def tone(standing: Standing) -> str:
    return "red" if standing.percent >= 100 else "amber" if standing.threshold else ""


@register.simple_tag(takes_context=True)
def why_not(context: Any, approval: Approval, approving: bool = True) -> str:
    request = context["request"]
    if not hasattr(request, "panel"):  # a page shows the requests of one company
        request.panel = Panel(approval.company_id)
    return review.why_not(request.actor, approval, request.panel, approving=approving)


@register.inclusion_tag("money/chart.html")
def spend_chart(daily: list[tuple[date, int]]) -> dict[str, Any]:
    peak_day, peak = max(daily, key=lambda pair: pair[1])
    bars = [
        (f"{day} · {format_money(micros)}", max(100 * micros // peak, 1) if micros > 0 else 0)
        for day, micros in daily
    ]
    span = {"first": daily[0][0], "last": daily[-1][0]}
    return {"bars": bars, "peak": peak, "peak_day": peak_day, **span}
