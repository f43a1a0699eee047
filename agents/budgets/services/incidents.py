"""Keeps warnings, pauses and requests for more in step with what is spent."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.approvals.services.records import request_close, request_open
from agents.budgets.amounts import format_money, to_cents
from agents.budgets.models import CostEvent, Incident, Limit, Scope
from agents.budgets.periods import midnight, month_after, this_month
from agents.budgets.standing import Standing, standings
from agents.staff.models import Agent
from agents.staff.services.status import agent_pause, agent_resume
from companies.activity import audit, doorbell, tasks
from companies.base.language import in_english
from companies.base.writes import writing
from companies.org.actor import SYSTEM
from companies.org.amounts import MAX_MICROS, MICROS_PER_DOLLAR
from companies.org.models import Company
from companies.org.services import company_update
from companies.planning.models import Project

BUDGET = Agent.PauseReason.BUDGET


def limits_review(limits: Sequence[Limit]) -> None:
    """Call it inside `writing()` whenever one of these limits, or what it counts, has changed."""
    current: dict[UUID, list[Incident]] = defaultdict(list)
    for incident in Incident.objects.filter(limit__in=limits, ended_at=None):
        current[incident.limit_id].append(incident)
    for standing in standings(limits):
        limit, incidents = standing.limit, current[standing.limit.pk]
        outdated = [incident for incident in incidents if not _still_holds(incident, standing)]
        for incident in outdated:
            _end(incident, limit)
        if standing.threshold and outdated == incidents:
            _open(standing)
        elif standing.threshold:
            incidents[0].change(observed_micros=standing.spent)
        if any(incident.is_hard for incident in outdated):
            _resume(limit)


def run_review(limits: Sequence[Limit], cost: CostEvent) -> None:
    """Apply the limits on each run to the run that this cost belongs to."""
    for standing in standings(limits, cost.run_id):
        if standing.threshold == Incident.Threshold.HARD:
            work = {"agent_id": cost.agent_id, "issue_id": cost.run.issue_id}
            if not standing.limit.incidents.filter(ended_at=None, **work).exists():
                _open(standing, **work)


def company_review(company_id: UUID) -> None:
    """A task for the start of a month, which lifts the pauses of the last."""
    with writing(company_id):
        limits = Limit.objects.filter(company_id=company_id).exclude(window=Limit.Window.LIFETIME)
        limits_review(list(limits))


def review_at(company_id: UUID, month: date) -> None:
    tasks.enqueue(f"{__name__}.company_review", company_id, at=midnight(month))


def past_months_review() -> None:
    """For the sweep: does what a lost `company_review` would have."""
    lapsed = Incident.objects.filter(ended_at=None, month__lt=this_month())
    for company_id in set(lapsed.values_list("company_id", flat=True)):
        company_review(company_id)


def _still_holds(incident: Incident, standing: Standing) -> bool:
    limit = standing.limit
    if limit.window == Limit.Window.RUN:
        is_no_higher = limit.hard_stop_enabled and 0 < limit.amount <= incident.limit_micros
        return is_no_higher and incident.month == limit.month
    now = (standing.threshold, limit.month, limit.amount)
    return (incident.threshold, incident.month, incident.limit_micros) == now


def _open(standing: Standing, **work: Any) -> None:
    limit = standing.limit
    incident = Incident(
        company_id=limit.company_id,
        limit=limit,
        threshold=standing.threshold or "",
        month=limit.month,
        limit_micros=limit.amount,
        observed_micros=standing.spent,
        **work,
    )
    audit.record(
        SYSTEM,
        f"budget.{incident.threshold}_threshold_crossed",
        incident,
        scope_type=limit.scope_type,
        scope_id=limit.scope_id,
        amount_limit=to_cents(limit.amount),
        amount_observed=to_cents(standing.spent),
    )
    if incident.is_hard:
        is_gone = limit.agent_id and limit.agent.status == Agent.Status.TERMINATED
        incident.approval = None if is_gone else _ask_for_more(standing, incident)
        if limit.window != Limit.Window.RUN:
            _pause(limit)
        doorbell.ring(doorbell.RUNS)
    incident.save(force_insert=True)
    if limit.month:
        review_at(limit.company_id, month_after(limit.month))


@in_english()
def _ask_for_more(standing: Standing, incident: Incident) -> Approval:
    """It proposes to cover the overshoot and add half the budget, in whole dollars."""
    limit = standing.limit
    dollars = -((standing.left - limit.amount // 2) // MICROS_PER_DOLLAR)
    summary = _("%(spent)s is spent of %(amount)s, so work has stopped.") % {
        "spent": format_money(standing.spent),
        "amount": format_money(limit.amount),
    }
    if standing.used["unpriced_tokens"] > 0:
        summary += " " + _("That counts tokens with no price at $10 a million.")
    return request_open(
        actor=SYSTEM,
        company_id=limit.company_id,
        type=Approval.Type.BUDGET,
        limit=limit,
        amount_micros=min(dollars * MICROS_PER_DOLLAR, MAX_MICROS),
        issue_ids=[each for each in [limit.issue_id or incident.issue_id] if each],
        payload={
            "title": _("Raise %(budget)s") % {"budget": limit},
            "summary": summary,
            "scopeType": limit.scope_type,
            "scopeId": limit.scope_id,
            "incidentId": incident.pk,
        },
    )


@in_english()
def _end(incident: Incident, limit: Limit) -> None:
    status = Incident.Status.RESOLVED if incident.status == "open" else incident.status
    incident.change(status=status, ended_at=timezone.now())
    if incident.approval and incident.approval.is_open:
        is_new_month = incident.month != limit.month
        note = _("A new month began.") if is_new_month else _("The budget or its spend changed.")
        request_close(SYSTEM, incident.approval, Approval.Status.CANCELLED, note)


def _pause(limit: Limit) -> None:
    """Whatever a person has paused stays theirs to resume."""
    if limit.scope_type == Scope.AGENT:
        if (agent := Agent.objects.get(pk=limit.scope_id)).on_duty:
            agent_pause(actor=SYSTEM, agent=agent, reason=BUDGET)
    elif limit.scope_type == Scope.PROJECT:
        Project.objects.filter(pk=limit.scope_id, pause_reason="").update(pause_reason=BUDGET)
    elif limit.scope_type == Scope.COMPANY:
        for company in Company.objects.filter(pk=limit.scope_id, status=Company.Status.ACTIVE):
            company_update(actor=SYSTEM, company=company, status="paused", pause_reason=BUDGET)


def _resume(limit: Limit) -> None:
    tasks.attend_company(limit.company_id)
    others = Incident.objects.filter(limit__scope_id=limit.scope_id, ended_at=None, agent=None)
    if others.filter(threshold=Incident.Threshold.HARD).exists():
        return
    paused = {"pk": limit.scope_id, "pause_reason": BUDGET}
    for agent in Agent.objects.filter(**paused):
        agent_resume(actor=SYSTEM, agent=agent)
    for company in Company.objects.filter(**paused):
        company_update(actor=SYSTEM, company=company, status=Company.Status.ACTIVE)
    Project.objects.filter(**paused).update(pause_reason="")
