"""Setting and raising limits."""

from typing import Any

from django.utils.translation import gettext as _

from agents.approvals.services.upkeep import requests_follow
from agents.budgets.amounts import MICROS_PER_CENT, format_money
from agents.budgets.models import Limit, Scope
from agents.budgets.periods import this_month
from agents.budgets.selectors import month_of
from agents.budgets.services.coverage import cover
from agents.budgets.services.incidents import limits_review
from agents.budgets.standing import standings
from companies.activity import audit, doorbell, tasks
from companies.base.errors import AgainstRule
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.members import Panel


def _company_id(scope: Any) -> Any:
    return getattr(scope, "company_id", scope.pk)


def limit_set(
    *, actor: Actor, scope: Any, micros: int, window: str = Limit.Window.MONTH, **options: Any
) -> Limit:
    """Limit a company, agent, project or task, or with 0 stop limiting it."""
    company_id, scope_type = _company_id(scope), scope._meta.model_name
    actor.require(Can.BUDGET, company_id)
    with writing(company_id):
        link = {} if scope_type == Scope.COMPANY else {f"{scope_type}_id": scope.pk}
        type(scope).objects.need(pk=scope.pk)
        limit, _is_new = Limit.objects.get_or_create(
            company_id=company_id, scope_type=scope_type, scope_id=scope.pk, window=window, **link
        )
        if scope_type == Scope.ISSUE:
            cover(limit, scope.pk)
        if limit.micros and limit.hard_stop_enabled:
            relaxed = any(
                getattr(limit, switch) and not options.get(switch, True)
                for switch in ("hard_stop_enabled", "counts_subscriptions")
            )
            rise = None if relaxed or not micros else micros - limit.micros
            Panel(company_id).require_within_limit(actor, rise)
        if micros != limit.micros:
            options |= {"micros": micros, "extra_micros": 0, "extra_month": None}
        _change(actor, limit, **options)
    return limit


def monthly_limit_set(*, actor: Actor, scope: Any, cents: int) -> None:
    """A person who sends back the budget that they were shown changes nothing."""
    micros = cents * MICROS_PER_CENT
    with writing(_company_id(scope)):
        if actor.is_agent or micros != month_of(scope).budget:
            limit_set(actor=actor, scope=scope, micros=micros)


def limit_raise(*, actor: Actor, limit: Limit, by: int, for_good: bool) -> None:
    """Raise it far enough for work to go on. A total budget has no month, so it rises for good."""
    actor.require(Can.BUDGET, limit.company_id)
    with writing(limit.company_id):
        limit = Limit.objects.need(pk=limit.pk)
        Panel(limit.company_id).require_within_limit(actor, by)
        if not limit.micros:
            raise AgainstRule(_("This budget has been removed, so there is nothing to raise."))
        (standing,) = standings([limit])
        if by <= (short := max(-standing.left, 0)):
            raise AgainstRule(
                _("%(spent)s is spent already. Raise the budget by more than %(short)s.")
                % {"spent": format_money(standing.spent), "short": format_money(short)},
                field="amount",
            )
        if for_good or limit.window == Limit.Window.LIFETIME:
            _change(actor, limit, micros=limit.micros + by)
        else:
            _change(actor, limit, extra_micros=limit.extra + by, extra_month=this_month())


def _change(actor: Actor, limit: Limit, **values: Any) -> None:
    if previous := limit.change(**values):
        audit.record_change(actor, "budget.updated", limit, previous, scope_id=limit.scope_id)
        limits_review([limit])
        if limit.window == Limit.Window.RUN:
            doorbell.ring(doorbell.RUNS)  # a live run may be past it already
        if previous.get("micros") != 0:
            tasks.attend_company(limit.company_id)
        if limit.agent_id:
            requests_follow(actor, limit.agent)
