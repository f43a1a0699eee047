from __future__ import annotations

from typing import Any, ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.staff.policy import Policy
from companies.base.models import CompanyRecord, Record, ScopedQuerySet
from companies.org.actor import Actor
from companies.vault.fields import SealedJSONField


class ProfileQuerySet(ScopedQuerySet["RuntimeProfile"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.all() if actor.roles or actor.is_operator or actor.is_system else self.none()


ProfileManager = models.Manager.from_queryset(ProfileQuerySet)


class RuntimeProfile(Record):
    """Something the operator lets agents of any company run on."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.TextField(_("description"), blank=True)
    adapter_type = models.CharField(_("runtime"), max_length=60)
    adapter_config = SealedJSONField(default=dict)

    objects: ClassVar[ProfileManager[RuntimeProfile]] = ProfileManager()

    class Meta:
        verbose_name = _("runtime profile")
        verbose_name_plural = _("runtime profiles")

    def __str__(self) -> str:
        return self.name


class Agent(CompanyRecord):
    class Role(models.TextChoices):
        CEO = "ceo", _("CEO")
        CTO = "cto", _("CTO")
        CMO = "cmo", _("CMO")
        CFO = "cfo", _("CFO")
        SECURITY = "security", _("Security")
        ENGINEER = "engineer", _("Engineer")
        DESIGNER = "designer", _("Designer")
        PM = "pm", _("Product manager")
        QA = "qa", _("Quality")
        DEVOPS = "devops", _("Operations")
        RESEARCHER = "researcher", _("Researcher")
        GENERAL = "general", _("General")

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        IDLE = "idle", _("Idle")
        RUNNING = "running", _("Running")
        ERROR = "error", _("Last run failed")
        PAUSED = "paused", _("Paused")
        PENDING_APPROVAL = "pending_approval", _("Waiting for approval")
        TERMINATED = "terminated", _("Terminated")

    class PauseReason(models.TextChoices):
        MANUAL = "manual", _("By a person")
        BUDGET = "budget", _("Budget spent")
        SYSTEM = "system", _("By Paperclip")

    OFF_DUTY = (Status.PAUSED, Status.PENDING_APPROVAL, Status.TERMINATED)

    name = models.CharField(_("name"), max_length=200)
    url_key = models.CharField(max_length=220, editable=False)
    role = models.CharField(_("role"), max_length=20, choices=Role, default=Role.GENERAL)
    title = models.CharField(_("job title"), max_length=200, blank=True)
    icon = models.CharField(_("icon"), max_length=60, blank=True)
    reports_to = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="reports",
        verbose_name=_("manager"),
    )
    capabilities = models.TextField(_("good at"), blank=True)
    instructions = models.TextField(_("instructions"), blank=True)
    profile = models.ForeignKey(
        RuntimeProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="agents",
        verbose_name=_("runs on"),
    )
    adapter_type = models.CharField(_("runtime"), max_length=60, default="process")
    adapter_config = SealedJSONField(default=dict)
    runtime_config = models.JSONField(default=dict, blank=True)
    can_create_agents = models.BooleanField(_("may ask to hire"), default=False)
    can_assign_tasks = models.BooleanField(_("may give tasks to others"), default=True)
    metadata = models.JSONField(null=True, blank=True)

    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.IDLE)
    pause_reason = models.CharField(max_length=20, choices=PauseReason, blank=True)
    paused_at = models.DateTimeField(null=True, blank=True)
    last_heartbeat_at = models.DateTimeField(_("last run"), null=True, blank=True)
    next_timer_at = models.DateTimeField(null=True, blank=True)
    # Runs on no task that the agent has asked for itself since anyone else woke it.
    unattended_runs = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("agent")
        verbose_name_plural = _("agents")
        constraints = [models.UniqueConstraint(fields=["company", "url_key"], name="one_agent_key")]

    def __str__(self) -> str:
        return self.name

    @property
    def on_duty(self) -> bool:
        return self.status not in self.OFF_DUTY

    @property
    def policy(self) -> Policy:
        return Policy.of(self.runtime_config)

    @property
    def effective_config(self) -> dict[str, Any]:
        """The profile's settings under the agent's own."""
        if self.profile is None:
            return self.adapter_config
        shared, own = self.profile.adapter_config, self.adapter_config
        return shared | own | {"env": (shared.get("env") or {}) | (own.get("env") or {})}


class AgentKey(CompanyRecord):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    name = models.CharField(_("name"), max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        verbose_name = _("key")
        verbose_name_plural = _("keys")

    def __str__(self) -> str:
        return self.name
