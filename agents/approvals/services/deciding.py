"""Deciding a request. The decision and its effect are one transaction."""

from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.approvals.services.records import request_close
from agents.approvals.services.upkeep import requests_follow
from agents.budgets.models import Billing, CostEvent, Incident, Limit
from agents.budgets.services.ledger import charged_to, costs_post
from agents.budgets.services.limits import limit_raise
from agents.issues.services.waking import note_attention
from agents.staff.models import Agent
from agents.staff.services.status import agent_terminate, status_set
from companies.activity import audit, tasks
from companies.base.errors import AgainstRule, Conflict, DomainError, Forbidden
from companies.base.writes import editing
from companies.org.actor import SYSTEM, Actor, Can
from companies.org.members import Panel

Status = Approval.Status


def approval_decide(
    *,
    actor: Actor,
    approval: Approval,
    status: str,
    note: str = "",
    version: int | None = None,
    raise_by: int | None = None,
    for_good: bool = False,
) -> Approval:
    """`version` is the one that the decider saw. Repeating a decision changes nothing."""
    version = version or approval.version
    if approval.hire_id:  # committed by itself, so that a stale request is mended and then refused
        with editing(actor, Can.DECIDE, approval) as approval:
            if approval.hire:
                requests_follow(SYSTEM, approval.hire)
    with editing(actor, Can.DECIDE, approval) as approval:
        if approval.version != version:
            raise Conflict(_("This request changed after you opened it. Read it again."))
        if approval.status == status:
            return approval
        _check_is_open(approval, status)
        is_approved = status == Status.APPROVED
        if approval.limit_id and is_approved and raise_by is not None:
            approval.change(amount_micros=raise_by)
        elif raise_by is not None and raise_by != approval.amount_micros:
            raise AgainstRule(_("To change the amount, send the request back for revision."))
        check_may_decide(actor, approval, Panel(approval.company_id), approving=is_approved)
        request_close(actor, approval, status, note, amount_micros=approval.amount_micros)
        for issue in approval.issues.all():
            note_attention(actor, issue)
        if is_approved:
            _carry_out(actor, approval, for_good)
        elif status == Status.REJECTED:
            Incident.objects.filter(approval=approval).update(status=Incident.Status.DISMISSED)
            if approval.hire:
                agent_terminate(actor=SYSTEM, agent=approval.hire)
    return approval


def _check_is_open(approval: Approval, status: str) -> None:
    if not approval.is_open:
        raise AgainstRule(
            _("This request is closed already: %(status)s.")
            % {"status": approval.get_status_display()}
        )
    if status == Status.REVISION_REQUESTED and not approval.has_requester:
        raise AgainstRule(_("Nobody could revise this request. Approve it or reject it."))


def check_may_decide(actor: Actor, approval: Approval, panel: Panel, *, approving: bool) -> None:
    _check_authority(actor, approval, panel, approving)
    if actor.user_id and actor.user_id == approval.requested_by_user_id:
        for other in panel.colleagues(actor):
            try:
                _check_authority(other, approval, panel, approving=True)
            except DomainError:
                continue
            message = _("You made this request, so someone else decides it, such as %(name)s.")
            raise Forbidden(message % {"name": other.name})


def _check_authority(actor: Actor, approval: Approval, panel: Panel, approving: bool) -> None:
    company_id = approval.company_id
    actor.require(Can.BUDGET if approval.limit_id else Can.DECIDE, company_id)
    if approving and approval.needs_operator and not (actor.is_operator or actor.is_system):
        raise Forbidden(_("This hire brings its own command, so only the operator can approve it."))
    # A budget's rise is the decider's to choose, so saying no to one takes no limit.
    if approving or not approval.limit_id:
        at_stake = approval.amount_micros if approval.hire_id else approval.amount_micros or 0
        panel.require_within_limit(actor, at_stake)


def _carry_out(actor: Actor, approval: Approval, for_good: bool) -> None:
    if agent := approval.hire:
        if agent.status != Agent.Status.PENDING_APPROVAL:
            raise Conflict(_("%(name)s was terminated. Reject this request.") % {"name": agent})
        status_set(agent, Agent.Status.IDLE)
        audit.record(actor, "agent.approved", agent)
        tasks.attend(agent.pk)
        if agent.next_timer_at:
            tasks.attend(agent.pk, at=agent.next_timer_at)
    elif approval.limit:
        limit_raise(
            actor=actor, limit=approval.limit, by=approval.amount_micros or 0, for_good=for_good
        )
    elif approval.is_spend:
        cost = CostEvent(
            company_id=approval.company_id,
            agent_id=approval.requested_by_agent_id,
            micros=approval.amount_micros,
            basis=CostEvent.Basis.APPROVED,
            billing_type=Billing.FIXED,
            note=approval.title,
            **charged_to(approval.issues.order_by("number")),
        )
        costs_post(approval.company_id, [cost])


def agent_approve(*, actor: Actor, agent: Agent) -> Agent:
    actor.require(Can.DECIDE, agent.company_id)
    approval = Approval.objects.filter(hire=agent, status__in=Approval.OPEN).first()
    if approval is None:
        raise Conflict(_("%(name)s is not waiting for approval.") % {"name": agent})
    approval_decide(actor=actor, approval=approval, status=Status.APPROVED)
    return Agent.objects.need(pk=agent.pk)


def incident_resolve(
    *, actor: Actor, incident: Incident, new_amount: int | None, note: str = ""
) -> Incident:
    """Raise the budget for good to `new_amount` or, given none, leave things as they are."""
    with editing(actor, Can.BUDGET, incident) as incident:
        if incident.ended_at:
            raise Conflict(_("This incident is over. Set the budget itself instead."))
        limit: Limit = incident.limit
        by = None if new_amount is None else new_amount - limit.amount
        if (approval := incident.approval) and approval.is_open:
            status = Status.REJECTED if by is None else Status.APPROVED
            approval_decide(
                actor=actor, approval=approval, status=status, note=note, raise_by=by, for_good=True
            )
        elif by is not None:
            limit_raise(actor=actor, limit=limit, by=by, for_good=True)
        incident.refresh_from_db()
        incident.change(status=Incident.Status.DISMISSED if by is None else "resolved")
        audit.record(actor, "budget.incident_resolved", incident, status=incident.status)
    return incident
