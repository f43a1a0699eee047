from __future__ import annotations

from typing import Any, ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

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
        ACTIVE = "active", pgettext_lazy("in service", "Active")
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
    # Slugs, which never change. As a column they cost a run or a reply no query.
    desired_skills = models.JSONField(_("skills"), default=list, blank=True)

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
        verbose_name = pgettext_lazy("credential", "key")
        verbose_name_plural = _("keys")

    def __str__(self) -> str:
        return self.name


class ConfigRevision(CompanyRecord):
    """An agent's settings before and after one change. Both are encrypted: they hold secrets."""

    class Source(models.TextChoices):
        PATCH = "patch", _("Edited")
        ROLLBACK = "rollback", _("Rolled back")

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="revisions", db_index=False)
    source = models.CharField(_("how"), max_length=20, choices=Source)
    author_name = models.CharField(_("who"), max_length=300)
    changed_keys = models.JSONField(_("what changed"))
    before = SealedJSONField()
    after = SealedJSONField()

    class Meta:
        verbose_name = _("settings revision")
        verbose_name_plural = _("settings revisions")
        indexes = [models.Index(fields=["agent", "-created_at"])]

    def __str__(self) -> str:
        return ", ".join(self.changed_keys)


class Skill(CompanyRecord):
    """A folder of know-how that is handed to the runtime of each agent that has it."""

    MAIN_FILE = "SKILL.md"

    name = models.CharField(_("name"), max_length=200)
    slug = models.CharField(_("short name"), max_length=64, blank=True)
    description = models.TextField(_("when to use it"), blank=True)
    markdown = models.TextField(_("instructions"), blank=True)
    # The text of every file but the main one, by path.
    files = models.JSONField(default=dict, blank=True, editable=False)

    class Meta:
        verbose_name = _("skill")
        verbose_name_plural = _("skills")
        constraints = [models.UniqueConstraint(fields=["company", "slug"], name="one_skill_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def all_files(self) -> dict[str, str]:
        return {self.MAIN_FILE: self.markdown, **self.files}


class Memory(CompanyRecord):
    """A note that an agent keeps between runs."""

    agent = models.ForeignKey(
        Agent, models.CASCADE, related_name="memories", verbose_name=_("agent"), db_index=False
    )
    key = models.CharField(_("name"), max_length=200)
    value = models.TextField(_("note"))

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_memory_per_key")]

    def __str__(self) -> str:
        return self.key
