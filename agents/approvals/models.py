from __future__ import annotations

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companies.base.language import retold
from companies.base.models import CompanyRecord


def _link(to: str, related_name: str = "+") -> Any:
    return models.ForeignKey(to, models.SET_NULL, null=True, related_name=related_name)


class Approval(CompanyRecord):
    class Type(models.TextChoices):
        HIRE = "hire_agent", _("Hire")
        STRATEGY = "approve_ceo_strategy", _("Strategy")
        BUDGET = "budget_override_required", _("More budget")
        GENERAL = "request_board_approval", _("General")

    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting")
        REVISION_REQUESTED = "revision_requested", _("Sent back")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")
        CANCELLED = "cancelled", _("Withdrawn")

    OPEN = (Status.PENDING, Status.REVISION_REQUESTED)

    type = models.CharField(_("kind"), max_length=30, choices=Type)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.PENDING)
    title = models.CharField(_("request"), max_length=300)
    payload = models.JSONField(default=dict)
    # A purchase's price, a hire's monthly budget, or how much a budget would rise by.
    amount_micros = models.BigIntegerField(_("amount"), null=True)
    version = models.PositiveIntegerField(default=1)
    submitted_at = models.DateTimeField(_("waiting since"), default=timezone.now)
    issues = models.ManyToManyField("issues.Issue", related_name="approvals")

    requested_by_agent = _link("staff.Agent", "approvals")
    requested_by_user = _link("org.User")
    requester_name = models.CharField(_("from"), max_length=300)

    # What approving acts on. Only Paperclip sets these, so no payload can aim a request elsewhere.
    hire = models.OneToOneField(
        "staff.Agent", models.SET_NULL, null=True, related_name="hire_request"
    )
    limit = _link("budgets.Limit")
    needs_operator = models.BooleanField(default=False)

    decision_note = models.TextField(blank=True)
    decided_by_user = _link("org.User")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("request")
        verbose_name_plural = _("requests")
        indexes = [
            models.Index(fields=["company", "-created_at"]),
            models.Index(fields=["company", "status", "submitted_at"]),
            models.Index(fields=["company", "status", "-created_at"]),
        ]

    def __str__(self) -> str:
        is_ours = self.hire_id or self.limit_id
        return retold(self.title, is_title=True) if is_ours else self.title

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def is_spend(self) -> bool:
        return self.type == self.Type.GENERAL and bool(self.amount_micros)

    @property
    def kind(self) -> str:
        return str(_("Spend") if self.is_spend else self.get_type_display())

    @property
    def has_requester(self) -> bool:
        return bool(self.requested_by_agent_id or self.requested_by_user_id)


class EarlierVersion(CompanyRecord):
    """What a request said before it was changed, and what the reviewer said to that."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="earlier_versions")
    version = models.PositiveIntegerField()
    payload = models.JSONField()
    amount_micros = models.BigIntegerField(null=True)
    decision_note = models.TextField(blank=True)


class ApprovalComment(CompanyRecord):
    approval = models.ForeignKey(Approval, models.CASCADE, related_name="comments")
    body = models.TextField(_("comment"))
    author_name = models.CharField(max_length=300)
    author_agent = _link("staff.Agent")
    author_user = _link("org.User")

    class Meta:
        verbose_name = _("comment")
        verbose_name_plural = _("comments")
