"""All that waits for this person, in the order in which it holds work up."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Left
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.budgets.selectors import open_incidents
from agents.issues.models import Comment, Issue, WorkProduct
from agents.issues.selectors import listed
from companies.base.admin import Done, row_action
from companies.notices.models import Alert
from companies.notices.services import alert_dismiss
from companies.org.actor import Actor, Can
from companies.org.models import Company
from paperclip_site.admin.tasks.on_task import OnTaskAdmin
from paperclip_site.admin.tasks.questions import card
from paperclip_site.admin.why import reasons
from paperclip_site.admin.why.reasons import Fix, Why

MOST_OF_A_KIND = 10


@dataclass(frozen=True)
class Need:
    kind: str  # names its block in home/needs_you.html
    row: Any
    why: Why | None = None


def needs_of(actor: Actor, company: Company) -> tuple[list[Need], bool]:
    """The oldest few of each kind, and whether more wait behind those."""
    kinds = [
        *(_work(actor, company) if actor.can(Can.WORK, company.pk) else []),
        *(_decisions(company) if actor.can(Can.DECIDE, company.pk) else []),
        *([_alerts(company)] if actor.can(Can.MANAGE, company.pk) else []),
    ]
    needs = [need for kind in kinds for need in kind[:MOST_OF_A_KIND]]
    # A blocked task has a row of its own, which its alert would only repeat.
    shown = {need.row.pk for need in needs if need.kind == "task"}
    needs = [need for need in needs if need.kind != "alert" or need.row.issue_id not in shown]
    return needs, any(len(kind) > MOST_OF_A_KIND for kind in kinds)


def _oldest(rows: Any) -> list[Any]:
    return list(rows.order_by("created_at")[: MOST_OF_A_KIND + 1])


def _work(actor: Actor, company: Company) -> list[list[Need]]:
    questions = reasons.open_questions().filter(company=company).select_related("issue")
    mine = listed(company.pk).filter(assignee_user=actor.user_id, status__in=Issue.ACTIVE)
    latest = Comment.objects.filter(issue=OuterRef("pk"), deleted_at=None).order_by("-created_at")
    last_word = {
        "author_name": Subquery(latest.values("author_name")[:1]),
        "summary": Subquery(latest.values(opening=Left("body", 400))[:1]),
    }
    products = WorkProduct.objects.filter(
        company=company, review_state=WorkProduct.ReviewState.NEEDS_BOARD_REVIEW
    )
    blocked = Issue.objects.filter(company=company, status=Issue.Status.BLOCKED)
    on_me = Q(unblock_descriptor__owner="board")
    on_me |= Q(unblock_descriptor__owner__userId=str(actor.user_id))
    blocked = blocked.filter(on_me).exclude(assignee_user=actor.user_id)
    return [
        [Need("question", card(each)) for each in _oldest(questions)],
        [_task(issue) for issue in _oldest(mine.annotate(**last_word))],
        [Need("product", product) for product in _oldest(products)],
        [Need("task", issue, reasons.blocked(issue)) for issue in _oldest(blocked)],
    ]


def _task(issue: Issue) -> Need:
    if issue.status == Issue.Status.IN_REVIEW:
        return Need("review", issue)
    return Need("task", issue, reasons.yours(issue))


def _decisions(company: Company) -> list[list[Need]]:
    requests = Approval.objects.filter(company=company, status=Approval.Status.PENDING)
    warnings = open_incidents(company.pk).filter(approval=None)[: MOST_OF_A_KIND + 1]
    return [
        [Need("request", approval) for approval in _oldest(requests.select_related("limit"))],
        [Need("budget", each, _warning(each)) for each in warnings],
    ]


def _warning(incident: Any) -> Why:
    dismiss = Fix(
        _("Dismiss"), reverse("admin:dismiss_warning", args=[incident.pk]), "budget", is_post=True
    )
    return Why(
        str(incident), "red" if incident.is_hard else "amber", reasons.raise_budget(), dismiss
    )


def _alerts(company: Company) -> list[Need]:
    alerts = Alert.objects.filter(company=company, closed_at=None)
    loaded = _oldest(alerts.select_related("run", "issue", "agent"))
    return [Need("alert", alert, reasons.troubled(alert)) for alert in loaded]


@admin.register(Alert)
class AlertAdmin(OnTaskAdmin):
    @row_action
    def dismiss(self, request: HttpRequest, actor: Actor, alert: Alert) -> Done:
        alert_dismiss(actor=actor, alert=alert)
        return Done(_("Dismissed."))
