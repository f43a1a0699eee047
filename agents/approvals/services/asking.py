"""What a requester does: ask, resubmit, withdraw, comment, and link tasks."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.models import Approval, ApprovalComment
from agents.approvals.services.hiring import hire_revise
from agents.approvals.services.records import request_close, request_open, request_revise
from agents.budgets.amounts import to_cents
from agents.budgets.models import Limit
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.staff.services.status import agent_terminate
from companies.activity import audit
from companies.base.api.wire import Json, dumps
from companies.base.errors import AgainstRule, Forbidden, TooLarge
from companies.base.models import id_in
from companies.base.writes import editing, writing
from companies.org.actor import SYSTEM, Actor, Can
from companies.vault.bindings import masked

MAX_PAYLOAD_BYTES = 200_000


def approval_request(
    *,
    actor: Actor,
    company_id: UUID,
    type: str,
    payload: Json,
    amount_micros: int | None = None,
    issue_ids: Sequence[UUID] = (),
    requested_by_agent_id: UUID | None = None,
) -> Approval:
    actor.require(Can.WORK, company_id)
    agent_id = requested_by_agent_id or actor.agent_id
    if actor.is_agent and agent_id != actor.agent_id:
        raise Forbidden(_("An agent may ask only in its own name."))
    with writing(company_id):
        Agent.objects.check_ids(company_id, agent_id)
        return request_open(
            actor=actor,
            company_id=company_id,
            type=type,
            issue_ids=issue_ids,
            requested_by_agent_id=agent_id,
            **_terms(company_id, agent_id, type, payload, amount_micros),
        )


def _terms(
    company_id: UUID, agent_id: UUID | None, type: str, payload: Json, micros: int | None
) -> dict[str, Any]:
    if len(dumps(payload)) > MAX_PAYLOAD_BYTES:
        raise TooLarge(_("A request holds at most 200 KB. Put the rest in a task's document."))
    limit = None
    if type == Approval.Type.HIRE:
        payload = masked(payload)
    elif type == Approval.Type.BUDGET and micros:
        scope_id = id_in(payload.get("scopeId") or agent_id or company_id)
        limits = Limit.objects.filter(company_id=company_id, scope_id=scope_id, micros__gt=0)
        limit = limits.order_by("window").first()
    return {"payload": payload, "amount_micros": micros, "limit_id": limit and limit.pk}


def approval_resubmit(
    *,
    actor: Actor,
    approval: Approval,
    payload: Json | None = None,
    amount_micros: int | None = None,
    hire_changes: dict[str, Any] | None = None,
) -> Approval:
    """What is not given stays as it was."""
    with editing(actor, Can.WORK, approval) as approval:
        _check_speaks_for(actor, approval)
        if approval.status != Approval.Status.REVISION_REQUESTED:
            raise AgainstRule(_("Only a request that was sent back can be resubmitted."))
        state: dict[str, Any] = {
            "status": Approval.Status.PENDING,
            "submitted_at": timezone.now(),
            "decision_note": "",
            "decided_by_user_id": None,
            "decided_at": None,
            # Whoever rewrites a request has made it their own, and so may not decide it.
            "requested_by_user_id": actor.user_id or approval.requested_by_user_id,
        }
        if approval.hire_id:
            budget = (
                {} if amount_micros is None else {"budget_monthly_cents": to_cents(amount_micros)}
            )
            hire_revise(actor, approval, budget | (hire_changes or {}), **state)
            return approval
        terms = _terms(
            approval.company_id,
            approval.requested_by_agent_id,
            approval.type,
            approval.payload if payload is None else payload,
            approval.amount_micros if amount_micros is None else amount_micros,
        )
        request_revise(actor, approval, **terms, **state)
    return approval


def approval_withdraw(*, actor: Actor, approval: Approval, note: str = "") -> Approval:
    with editing(actor, Can.WORK, approval) as approval:
        _check_speaks_for(actor, approval)
        if approval.status != Approval.Status.CANCELLED:
            if not approval.is_open:
                raise AgainstRule(_("This request is decided, so it cannot be withdrawn."))
            request_close(actor, approval, Approval.Status.CANCELLED, note)
            if approval.hire:
                agent_terminate(actor=SYSTEM, agent=approval.hire)
    return approval


def _check_speaks_for(actor: Actor, approval: Approval) -> None:
    """Managers may act for a requester. What Paperclip itself asks can only be decided."""
    if actor.is_agent and actor.agent_id != approval.requested_by_agent_id:
        raise Forbidden(_("Only the agent that made this request may change it."))
    if hasattr(approval, "incident"):
        raise AgainstRule(_("Paperclip made this request. Approve it or reject it."))


def check_may_comment(actor: Actor, approval: Approval) -> None:
    actor.require(Can.WORK if actor.is_agent else Can.DECIDE, approval.company_id)


def approval_comment(*, actor: Actor, approval: Approval, body: str) -> ApprovalComment:
    check_may_comment(actor, approval)
    with editing(actor, Can.VIEW, approval) as approval:
        comment = approval.comments.create(
            company_id=approval.company_id,
            body=body,
            author_name=actor.name[:300],
            author_agent_id=actor.agent_id,
            author_user_id=actor.user_id,
        )
        audit.record(actor, "approval.comment_added", approval, comment_id=comment.pk)
    return comment


def issue_link(*, actor: Actor, issue: Issue, approval_id: UUID, linked: bool) -> None:
    """An agent links its own requests; a CEO, or one that may hire, links any."""
    with editing(actor, Can.WORK, issue) as issue:
        approval = Approval.objects.need(company_id=issue.company_id, pk=approval_id)
        if actor.is_agent and actor.agent_id != approval.requested_by_agent_id:
            is_ceo = Agent.objects.filter(pk=id_in(actor.agent_id), role=Agent.Role.CEO).exists()
            if not (is_ceo or actor.can(Can.HIRE, issue.company_id)):
                raise Forbidden(_("An agent may link only its own requests to a task."))
        if approval.issues.filter(pk=issue.pk).exists() != linked:
            (approval.issues.add if linked else approval.issues.remove)(issue)
            if approval.is_open and approval.is_spend:  # its task decides which budgets pay
                request_revise(actor, approval, payload=approval.payload)
            action = "issue.approval_linked" if linked else "issue.approval_unlinked"
            audit.record(actor, action, issue, approval_id=approval.pk)
