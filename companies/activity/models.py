from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord
from companies.org.actor import ActorType


class Activity(CompanyRecord):
    """One line of the audit trail. It holds ids and names, so it outlives what it describes."""

    actor_type = models.CharField(max_length=10, choices=ActorType)
    actor_id = models.CharField(max_length=200)
    actor_name = models.CharField(_("who"), max_length=300)
    action = models.CharField(_("action"), max_length=200)
    entity_type = models.CharField(max_length=200)
    entity_id = models.CharField(max_length=200)
    entity_name = models.CharField(max_length=300, blank=True)
    agent_id = models.UUIDField(null=True)
    run_id = models.UUIDField(null=True)
    details = models.JSONField(null=True)

    class Meta:
        verbose_name = _("activity")
        verbose_name_plural = _("activity")
        indexes = [
            models.Index(fields=["company", "-created_at"]),
            models.Index(fields=["company", "actor_type", "-created_at"]),
            models.Index(fields=["company", "entity_type", "-created_at"]),
            models.Index(fields=["entity_id", "-created_at"]),
            models.Index(
                fields=["agent_id", "-created_at"],
                condition=models.Q(agent_id__isnull=False),
                name="activity_by_agent",
            ),
        ]

    def __str__(self) -> str:
        return self.action


class LiveEvent(models.Model):
    """What sockets are told. Kept for a day, so that a client can catch up from its last id."""

    id = models.BigAutoField(primary_key=True)
    company_id = models.UUIDField()
    type = models.CharField(max_length=60)
    payload = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["company_id", "id"])]


class RequestCount(models.Model):
    token_digest = models.CharField(max_length=64)
    minute = models.IntegerField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["minute", "token_digest"], name="one_count")]
