from decimal import Decimal
from typing import Any

from agents.approvals.models import Approval, ApprovalComment
from agents.approvals.services import asking
from agents.approvals.services.deciding import approval_decide
from agents.budgets.amounts import MICROS_PER_CENT, to_cents
from agents.issues.api.shapes import ISSUE, present_issues
from agents.issues.models import Issue
from agents.staff.api.agents import AgentBody
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Items,
    Object,
    Page,
    Text,
    Whole,
    page_of,
)
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json, bad_field
from companies.org.actor import Actor, Can
from companies.org.amounts import MAX_MICROS, MICROS_PER_DOLLAR
from companies.org.models import Company
from companies.vault.concealment import conceal

MAX_NOTE = 20_000
APPROVAL = Shape(
    Approval,
    f"""{STANDARD} type status title payload version requested_by_agent_id requested_by_user_id
    needs_operator decision_note decided_by_user_id decided_at""",
    amountCents="amount_micros",
)
COMMENT = Shape(ApprovalComment, f"{STANDARD} approval_id body author_agent_id author_user_id")
# What a hire's payload says that its requester cannot change.
_DESCRIPTIVE = ("agentId", "settingsDigest")


class Resubmission(Body):
    payload = Object(**OPTIONAL)
    amount_cents = Whole(**NULLABLE)


class ApprovalBody(Resubmission):
    type = Choice(Approval.Type)
    payload = Object()
    issue_ids = Items(Id(), **OPTIONAL)
    requested_by_agent_id = Id(**NULLABLE)


class Note(Body):
    ignored = frozenset({"decidedByUserId"})  # the token says who decides

    decision_note = Text(max_length=MAX_NOTE, source="note", **BLANKABLE)


class Decision(Note):
    version = Whole(min_value=1, **OPTIONAL)


class Consent(Decision):
    amount_cents = Whole(**OPTIONAL)
    for_good = Flag(**OPTIONAL)


class CommentBody(Body):
    body = Text(max_length=MAX_NOTE)


class LinkBody(Body):
    approval_id = Id()


class ApprovalFilter(Page):
    status = Choice(Approval.Status, **OPTIONAL)


@locator("approval")
def find_approval(actor: Actor, text: str, query: Json) -> Approval:
    return Approval.objects.visible_to(actor).by_id(text)


def _in_cents(row: Json) -> Json:
    return row | {"amountCents": row["amountCents"] and to_cents(row["amountCents"])}


def present_approval(approval: Approval) -> Json:
    return _in_cents(APPROVAL.one(approval))


def _listed(approvals: Any, page: slice = slice(500)) -> list[Json]:
    return [_in_cents(row) for row in APPROVAL.many(approvals.order_by("-created_at")[page])]


def _amount(body: Json) -> int | None:
    """`amountCents`, beside the payload or in it, or the payload's `amountUsd`."""
    if (cents := body.pop("amount_cents", None)) is not None:
        return cents * MICROS_PER_CENT
    for key, unit in (("amountCents", MICROS_PER_CENT), ("amountUsd", MICROS_PER_DOLLAR)):
        if (number := body.get("payload", {}).get(key)) is not None:
            if type(number) not in (int, float) or not 0 <= number * unit <= MAX_MICROS:
                problem = "Give a number from 0 up to about 21 million dollars."
                raise bad_field(["payload", key], problem, "invalid")
            return to_cents(int(Decimal(str(number)) * unit)) * MICROS_PER_CENT
    return None


@api.get("companies/<company>/approvals", query=ApprovalFilter)
def list_approvals(company: Company, query: Json) -> list[Json]:
    wanted = {"status": query["status"]} if "status" in query else {}
    return _listed(Approval.objects.filter(company_id=company.pk, **wanted), page_of(query))


@api.post("companies/<company>/approvals", body=ApprovalBody, needs=Can.WORK, status=201)
def request_approval(actor: Actor, company: Company, body: Json) -> Json:
    """Ask a person. With `amountCents`, an approved `request_board_approval` is booked as spend."""
    micros = _amount(body)
    return present_approval(
        asking.approval_request(actor=actor, company_id=company.pk, amount_micros=micros, **body)
    )


@api.get("approvals/<approval>")
def get_approval(approval: Approval) -> Json:
    return present_approval(approval)


def _decide(actor: Actor, approval: Approval, status: str, body: Json) -> Json:
    return present_approval(approval_decide(actor=actor, approval=approval, status=status, **body))


@api.post("approvals/<approval>/approve", body=Consent, needs=Can.DECIDE)
def approve(actor: Actor, approval: Approval, body: Json) -> Json:
    """A budget rises by `amountCents`, for this month or `forGood`. A stale `version` is a 409."""
    return _decide(actor, approval, Approval.Status.APPROVED, {"raise_by": _amount(body), **body})


@api.post("approvals/<approval>/reject", body=Decision, needs=Can.DECIDE)
def reject(actor: Actor, approval: Approval, body: Json) -> Json:
    return _decide(actor, approval, Approval.Status.REJECTED, body)


@api.post("approvals/<approval>/request-revision", body=Decision, needs=Can.DECIDE)
def request_revision(actor: Actor, approval: Approval, body: Json) -> Json:
    return _decide(actor, approval, Approval.Status.REVISION_REQUESTED, body)


@api.post("approvals/<approval>/withdraw", body=Note, needs=Can.WORK)
def withdraw(actor: Actor, approval: Approval, body: Json) -> Json:
    return present_approval(asking.approval_withdraw(actor=actor, approval=approval, **body))


@api.post("approvals/<approval>/resubmit", body=Resubmission, needs=Can.WORK, raw=["payload"])
def resubmit(actor: Actor, approval: Approval, body: Json) -> Json:
    """For a hire, the payload holds the agent's fields that are to change."""
    changes: Json = {"amount_micros": _amount(body)}
    payload = body.get("payload")
    if approval.hire_id:
        sent = {key: value for key, value in (payload or {}).items() if key not in _DESCRIPTIVE}
        values = AgentBody.parse(sent, partial=True)
        settings = {name: values.pop(name) for name in ["adapter_config"] if name in values}
        changes["hire_changes"] = conceal(approval.company_id, values) | settings
    elif payload:
        changes["payload"] = conceal(approval.company_id, payload)
    return present_approval(asking.approval_resubmit(actor=actor, approval=approval, **changes))


@api.get("approvals/<approval>/comments", query=Page)
def list_approval_comments(approval: Approval, query: Json) -> list[Json]:
    return COMMENT.many(approval.comments.order_by("created_at")[page_of(query)])


@api.post(
    "approvals/<approval>/comments", body=CommentBody, status=201, guard=asking.check_may_comment
)
def add_approval_comment(actor: Actor, approval: Approval, body: Json) -> Json:
    return COMMENT.one(asking.approval_comment(actor=actor, approval=approval, **body))


@api.get("approvals/<approval>/issues", query=Page)
def list_approval_issues(approval: Approval, query: Json) -> list[Json]:
    return present_issues(ISSUE.many(approval.issues.order_by("number")[page_of(query)]))


@api.get("issues/<issue>/approvals")
def list_issue_approvals(issue: Issue) -> list[Json]:
    return _listed(issue.approvals)


@api.post("issues/<issue>/approvals", body=LinkBody, needs=Can.WORK, status=201)
def link_approval(actor: Actor, issue: Issue, body: Json) -> list[Json]:
    asking.issue_link(actor=actor, issue=issue, linked=True, **body)
    return list_issue_approvals(issue)


@api.delete("issues/<issue>/approvals/<approval>", needs=Can.WORK)
def unlink_approval(actor: Actor, issue: Issue, approval: Approval) -> Json:
    asking.issue_link(actor=actor, issue=issue, approval_id=approval.pk, linked=False)
    return {"ok": True}
