"""The steps of a request's life. Callers have checked who may take them, inside `writing()`."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.issues.models import Issue
from agents.wakes.models import Reason, Source
from agents.wakes.services import wake_request
from companies.activity import audit
from companies.base.api.wire import Json, plain
from companies.base.language import in_english
from companies.org.actor import Actor
from companies.org.amounts import to_cents

_WAKE_REASONS: dict[str, str] = {
    Approval.Status.APPROVED: Reason.APPROVED,
    Approval.Status.REJECTED: Reason.REJECTED,
    Approval.Status.REVISION_REQUESTED: Reason.REVISION_REQUESTED,
    Approval.Status.CANCELLED: Reason.WITHDRAWN,
}


@in_english()
def _title(approval: Approval, payload: Json) -> str:
    if approval.hire_id:
        return _("Hire %(name)s") % {"name": payload["name"]}
    texts = (payload.get(key) for key in ("title", "name", "summary", "reason", "description"))
    title = next((text for text in texts if isinstance(text, str) and text.strip()), "")
    return " ".join(title[:300].split()) or approval.kind


def request_open(
    *, actor: Actor, company_id: UUID, payload: Json, issue_ids: Sequence[Any] = (), **values: Any
) -> Approval:
    Issue.objects.check_ids(company_id, *issue_ids)
    approval = Approval(
        company_id=company_id,
        payload=plain(payload),
        requested_by_user_id=actor.user_id,
        requester_name=actor.name[:300],
        **{"requested_by_agent_id": actor.agent_id} | values,
    )
    approval.title = _title(approval, payload)
    approval.save(force_insert=True)
    approval.issues.add(*issue_ids)
    audit.record(actor, "approval.created", approval, type=approval.type, **_amount(approval))
    return approval


def request_revise(actor: Actor, approval: Approval, *, payload: Json, **values: Any) -> None:
    """A new version, which makes every page that shows the last one stale."""
    approval.earlier_versions.create(
        company_id=approval.company_id,
        version=approval.version,
        payload=approval.payload,
        amount_micros=approval.amount_micros,
        decision_note=approval.decision_note,
    )
    approval.change(
        payload=plain(payload),
        title=_title(approval, payload),
        version=approval.version + 1,
        **values,
    )
    audit.record(
        actor, "approval.resubmitted", approval, version=approval.version, **_amount(approval)
    )


def _amount(approval: Approval) -> Json:
    return {"amount_cents": approval.amount_micros and to_cents(approval.amount_micros)}


def request_close(actor: Actor, approval: Approval, status: str, note: str, **details: Any) -> None:
    """Record an outcome, and wake whoever waits for it."""
    approval.change(
        status=status,
        decision_note=note,
        decided_by_user_id=actor.user_id,
        decided_at=timezone.now(),
    )
    audit.record(actor, f"approval.{status}", approval, note=note, **details)
    issues = list(approval.issues.select_related("assignee_agent").order_by("number"))
    context = {
        "approvalId": approval.pk,
        "approvalStatus": status,
        "approvalTitle": approval.title,
        "decisionNote": note[:2000] or None,
        "issueIds": [issue.pk for issue in issues],
    }
    for agent, issue in _waiting(approval, issues).items():
        if agent.pk != actor.agent_id:
            wake_request(
                actor=actor,
                agent=agent,
                source=Source.AUTOMATION,
                reason=_WAKE_REASONS[status],
                issue=issue,
                context=context,
            )


def _waiting(approval: Approval, issues: list[Issue]) -> dict[Any, Issue | None]:
    """The requester, and agents whose linked task is held up; each once, on its own task."""
    waiting: dict[Any, Issue | None] = {}
    for issue in issues:
        is_requesters = issue.assignee_agent_id == approval.requested_by_agent_id
        is_held_up = issue.status in (Issue.Status.BLOCKED, Issue.Status.IN_REVIEW)
        if issue.assignee_agent and (is_held_up or (is_requesters and not issue.is_closed)):
            waiting.setdefault(issue.assignee_agent, issue)
    if approval.requested_by_agent:
        waiting.setdefault(approval.requested_by_agent, None)
    return waiting
