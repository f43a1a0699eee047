from django.db import models
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord


class Alert(CompanyRecord):
    """Trouble that only a person can end. It stays open until its cause is gone or dismissed."""

    class Kind(models.TextChoices):
        RUN_FAILED = "run_failed", _("A run failed")
        RUN_SILENT = "run_silent", _("A run has gone quiet")
        STALLED = "stalled", _("Work has stalled")
        LOOP = "loop", _("Agents are going in circles")
        BLOCKER_CANCELLED = "blocker_cancelled", _("A blocker was cancelled")
        UNPRICED = "unpriced", _("A model has no price")
        HOST = "host", _("This machine needs attention")

    kind = models.CharField(_("kind"), max_length=30, choices=Kind)
    subject = models.CharField(max_length=250, help_text="What makes two alerts of a kind the same")
    message = models.TextField(_("message"))
    agent = models.ForeignKey("staff.Agent", models.CASCADE, null=True, related_name="alerts")
    issue = models.ForeignKey("issues.Issue", models.CASCADE, null=True, related_name="alerts")
    run = models.ForeignKey("runs.Run", models.CASCADE, null=True, related_name="alerts")
    closed_at = models.DateTimeField(null=True)
    is_dismissed = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("alert")
        verbose_name_plural = _("alerts")
        constraints = [
            models.UniqueConstraint(
                fields=["company", "kind", "subject"],
                condition=models.Q(closed_at__isnull=True),
                name="one_open_alert",
            )
        ]

    def __str__(self) -> str:
        return self.message
