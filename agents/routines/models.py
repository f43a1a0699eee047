from __future__ import annotations

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents.issues.models import Issue
from agents.issues.models.issue import link
from companies.base.models import CompanyRecord
from companies.vault.fields import SealedJSONField

ORIGIN_KIND = "routine_execution"


class Routine(CompanyRecord):
    """Work that comes back. `{{name}}` in its title or description is filled in each time."""

    class Status(models.TextChoices):
        ACTIVE = "active", pgettext_lazy("in service", "Active")
        PAUSED = "paused", _("Paused")
        ARCHIVED = "archived", _("Archived")

    class Action(models.TextChoices):
        CREATE_TASK = "create_task", _("Give the agent a task")
        RUN_AGENT = "run_agent", _("Run a Python agent with input")

    class Overlap(models.TextChoices):
        COALESCE = "coalesce_if_active", _("Count it as the same work")
        SKIP = "skip_if_active", _("Skip this time")
        ENQUEUE = "always_enqueue", _("Start another anyway")

    class CatchUp(models.TextChoices):
        SKIP = "skip_missed", _("Let them go")
        ENQUEUE = "enqueue_missed_with_cap", _("Make up for them, at most 25")

    title = models.CharField(_("title"), max_length=200)
    description = models.TextField(_("what to do"), blank=True)
    action = models.CharField(
        _("each time"), max_length=20, choices=Action, default=Action.CREATE_TASK
    )
    assignee_agent = link("staff.Agent", _("agent"), "routines")
    project = link("planning.Project", _("project"))
    goal = link("planning.Goal", _("goal"))
    parent_issue = link("issues.Issue", _("part of"))
    priority = models.CharField(
        _("priority"), max_length=10, choices=Issue.Priority, default=Issue.Priority.MEDIUM
    )
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.ACTIVE)
    concurrency_policy = models.CharField(
        _("if the last one is still being worked on"),
        max_length=30,
        choices=Overlap,
        default=Overlap.COALESCE,
    )
    catch_up_policy = models.CharField(
        _("times missed during a pause or downtime"),
        max_length=30,
        choices=CatchUp,
        default=CatchUp.SKIP,
    )
    # As on the wire: name, label, type, defaultValue, required, options.
    variables = models.JSONField(default=list, blank=True)
    last_triggered_at = models.DateTimeField(_("last time"), null=True, editable=False)

    # An agent's routine acts as that agent, from the task it was on, so the loop breaker sees it.
    # The id is kept when the agent is deleted, or its routines would pass for a person's.
    author_agent_id = models.UUIDField(null=True, editable=False)
    origin_issue = link("issues.Issue", editable=False)
    unattended_firings = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = _("routine")
        verbose_name_plural = _("routines")

    def __str__(self) -> str:
        return self.title

    @property
    def page(self) -> str:
        return reverse("admin:routines_routine_change", args=[self.pk])


class Trigger(CompanyRecord):
    ENTITY_TYPE = "routine_trigger"

    class Kind(models.TextChoices):
        SCHEDULE = "schedule", _("Schedule")
        WEBHOOK = "webhook", _("Webhook")
        API = "api", _("API call")
        FILE = "file", _("Folder")

    class Signing(models.TextChoices):
        BEARER = "bearer", _("It sends the secret as a bearer token")
        HMAC = "hmac_sha256", _("It signs the time and the message with the secret")
        GITHUB = "github_hmac", _("It is GitHub, or signs as GitHub does")
        NONE = "none", _("No proof: anyone who has the address may call")

    class Writes(models.TextChoices):
        NOTHING = "nothing", _("Only read")
        RESULTS = "results", _("Write in a “results” folder inside it")
        ANYWHERE = "anywhere", _("Write anywhere in it")

    routine = models.ForeignKey(Routine, models.CASCADE, related_name="triggers")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    label = models.CharField(_("name"), max_length=120, blank=True)
    enabled = models.BooleanField(_("switched on"), default=True)
    last_fired_at = models.DateTimeField(null=True, editable=False)

    cron_expression = models.CharField(max_length=200, blank=True)
    timezone = models.CharField(_("time zone"), max_length=64, blank=True)
    next_run_at = models.DateTimeField(null=True, editable=False, db_index=True)
    # The first slot that passed during a pause, if the routine makes up for those.
    owed_since = models.DateTimeField(null=True, editable=False)

    public_id = models.CharField(max_length=40, null=True, unique=True, editable=False)
    signing_mode = models.CharField(
        _("how the caller proves itself"), max_length=20, choices=Signing, blank=True
    )
    replay_window_sec = models.PositiveIntegerField(null=True, blank=True)
    secret = SealedJSONField(null=True)

    folder = models.CharField(_("folder"), max_length=1000, blank=True)
    patterns = models.JSONField(default=list, blank=True)
    ignored = models.JSONField(default=list, blank=True)
    depth = models.PositiveSmallIntegerField(_("levels of sub-folders"), null=True, blank=True)
    agent_writes = models.CharField(_("the agent may"), max_length=10, choices=Writes, blank=True)

    class Meta:
        verbose_name = _("trigger")
        verbose_name_plural = _("triggers")

    def __str__(self) -> str:
        return self.label or str(self.get_kind_display())


class Watch(CompanyRecord):
    """What a file trigger saw when it last looked, and on which host."""

    trigger = models.OneToOneField(Trigger, models.CASCADE, related_name="watch")
    host = models.CharField(max_length=200)
    looked_at = models.DateTimeField()
    files = models.JSONField(default=dict)
    # Files that changed while the agent could write to them. They start no task by themselves.
    held = models.JSONField(default=list)
    # Tasks in a row whose files had all changed while the agent was at work.
    echoes = models.PositiveIntegerField(default=0)


class Firing(CompanyRecord):
    """One time that a routine was set off, and what came of it. The API calls it a routine run."""

    class Source(models.TextChoices):
        MANUAL = "manual", _("By hand")
        API = "api", _("API call")
        SCHEDULE = "schedule", _("Schedule")
        WEBHOOK = "webhook", _("Webhook")
        FILE = "file", _("Folder")

    class Status(models.TextChoices):
        ISSUE_CREATED = "issue_created", _("Task made")
        STARTED = "started", _("Started")
        COALESCED = "coalesced", _("Joined the last one")
        SKIPPED = "skipped", _("Skipped")
        COMPLETED = "completed", _("Done")
        FAILED = "failed", _("Failed")

    routine = models.ForeignKey(Routine, models.CASCADE, related_name="firings", db_index=False)
    trigger = link("routines.Trigger", related_name="firings")
    source = models.CharField(max_length=10, choices=Source)
    status = models.CharField(max_length=20, choices=Status)
    note = models.TextField(blank=True)
    issue = link("issues.Issue", related_name="firings")
    wake = link("wakes.Wake", related_name="firings")
    slot = models.DateTimeField(null=True)
    idempotency_key = models.CharField(max_length=255, blank=True)
    # Digests: of a webhook's signature, and of the values and payload.
    proof = models.CharField(max_length=64, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)

    class Meta:
        verbose_name = _("routine run")
        verbose_name_plural = _("routine runs")
        constraints = [
            models.UniqueConstraint(fields=["trigger", "slot"], name="one_firing_per_slot"),
            models.UniqueConstraint(
                fields=["trigger", "proof"],
                condition=~models.Q(proof=""),
                name="one_firing_per_proof",
            ),
        ]
        indexes = [
            models.Index(fields=["routine", "-created_at"]),
            models.Index(fields=["routine", "idempotency_key"]),
            models.Index(fields=["created_at"]),
        ]
