from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.issues.models.issue import Issue, link
from agents.issues.models.output import Authored


class Interaction(Authored):
    """A question on an issue that waits for an answer. `payloads` describes each kind."""

    class Kind(models.TextChoices):
        SUGGEST_TASKS = "suggest_tasks", _("Suggested tasks")
        QUESTIONS = "ask_user_questions", _("Questions")
        CONFIRMATION = "request_confirmation", _("Confirmation")
        CHECKBOXES = "request_checkbox_confirmation", _("Choice to confirm")

    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting")
        ACCEPTED = "accepted", _("Accepted")
        REJECTED = "rejected", _("Rejected")
        ANSWERED = "answered", _("Answered")
        CANCELLED = "cancelled", _("Withdrawn")
        EXPIRED = "expired", _("Expired")

    class Continuation(models.TextChoices):
        NONE = "none"
        WAKE = "wake_assignee"
        WAKE_ON_ACCEPT = "wake_assignee_on_accept"

    class Resolver(models.TextChoices):
        ANYONE = "anyone"
        NOT_CREATOR = "not_creator"
        HUMAN_ONLY = "human_only"

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="interactions")
    kind = models.CharField(_("kind"), max_length=40, choices=Kind)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.PENDING)
    title = models.CharField(_("title"), max_length=240, blank=True)
    summary = models.TextField(_("summary"), blank=True)
    payload = models.JSONField()
    result = models.JSONField(null=True, blank=True)
    continuation_policy = models.CharField(max_length=30, choices=Continuation)
    resolver_policy = models.CharField(max_length=20, choices=Resolver)
    idempotency_key = models.CharField(max_length=255, blank=True)
    addressee_agent = link("staff.Agent")
    resolved_by_agent = link("staff.Agent")
    resolved_by_user = link("org.User")
    resolved_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = _("question")
        verbose_name_plural = _("questions")
        constraints = [
            models.UniqueConstraint(
                fields=["issue", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_interaction_per_key",
            )
        ]
        indexes = [models.Index(fields=["company", "status", "created_at"])]

    def __str__(self) -> str:
        return self.title or self.get_kind_display()
