from datetime import time

from django.db import models
from django.utils.timezone import now
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord
from companies.vault.fields import SealedJSONField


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
        UNDELIVERED = "undelivered", _("Notices do not get through")

    kind = models.CharField(_("kind"), max_length=30, choices=Kind)
    subject = models.CharField(max_length=250, help_text="What makes two alerts of a kind the same")
    message = models.TextField(_("message"))
    agent = models.ForeignKey("staff.Agent", models.CASCADE, null=True, related_name="alerts")
    issue = models.ForeignKey("issues.Issue", models.CASCADE, null=True, related_name="alerts")
    run = models.ForeignKey("runs.Run", models.CASCADE, null=True, related_name="alerts")
    page = models.CharField(max_length=200, blank=True, help_text="The path at which it is mended")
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


class Topic(models.TextChoices):
    QUESTIONS = "questions", _("Questions from agents")
    REQUESTS = "requests", _("Requests and reviews")
    WARNINGS = "warnings", _("Budget warnings")
    FAILURES = "failures", _("Failures and stuck work")
    FINISHED = "finished", _("Finished tasks")


class Timing(models.TextChoices):
    AT_ONCE = "at_once", _("At once")
    DIGEST = "digest", _("In the daily digest")
    NEVER = "never", _("Never")


class Channel(CompanyRecord):
    """Somewhere that notices go: one member's mailbox, or a place that the company shares."""

    class Kind(models.TextChoices):
        EMAIL = "email", _("Email")
        CHAT = "chat", _("Slack, Teams, Discord, Telegram and others")
        WEBHOOK = "webhook", _("Signed webhook")
        OPENCLAW = "openclaw", _("OpenClaw")

    name = models.CharField(_("name"), max_length=200)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    member = models.OneToOneField("org.Member", models.CASCADE, null=True, related_name="channel")
    address = SealedJSONField(null=True)
    secret = SealedJSONField(null=True)
    # As much of the address as may be shown.
    destination = models.CharField(_("goes to"), max_length=300, blank=True)
    enabled = models.BooleanField(_("switched on"), default=True)
    timings = models.JSONField(default=dict)
    digest_at = models.TimeField(_("send the digest at"), default=time(8))
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")

    # The last live event that was looked at for news.
    cursor = models.BigIntegerField(default=0, editable=False)
    # One delivery is under way at a time, across all hosts. After a failure, all of them wait.
    claimed_until = models.DateTimeField(null=True, editable=False)
    retry_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("notice channel")
        verbose_name_plural = _("notice channels")

    def __str__(self) -> str:
        return self.name

    @property
    def recipient(self) -> str:
        return self.address or (self.member.user.email if self.member else "")

    def timing(self, topic: str) -> str:
        return self.timings.get(topic, Timing.NEVER)


class Delivery(CompanyRecord):
    """One message in the outbox. It carries one notice, or several as a digest."""

    class Status(models.TextChoices):
        KEPT = "kept", _("Kept for the digest")
        PENDING = "pending", _("Waiting")
        SENT = "sent", _("Sent")
        FAILED = "failed", _("Failed")

    channel = models.ForeignKey(
        Channel, models.CASCADE, related_name="deliveries", verbose_name=_("channel")
    )
    title = models.CharField(_("notice"), max_length=500)
    notices = models.JSONField()
    # How many more a digest stands for than it lists.
    left_out = models.PositiveIntegerField(default=0)
    is_test = models.BooleanField(default=False)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)
    due_at = models.DateTimeField(default=now)
    attempts = models.PositiveSmallIntegerField(_("tries"), default=0)
    error = models.TextField(_("problem"), blank=True)

    class Meta:
        verbose_name = _("delivery")
        verbose_name_plural = _("deliveries")
        indexes = [
            models.Index(fields=["status", "due_at"]),
            models.Index(fields=["channel", "status", "due_at"]),
            models.Index(fields=["company", "-created_at"]),
        ]

    def __str__(self) -> str:
        return self.title
