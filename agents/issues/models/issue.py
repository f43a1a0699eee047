from __future__ import annotations

from enum import IntFlag, auto
from typing import Any
from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord
from companies.base.prepared import Prepared, prepared
from companies.org.actor import ActorType

BY_HAND = "manual"
NOT_BY_HAND = ~models.Q(origin_kind=BY_HAND)


def link(to: str, label: Any = None, related_name: str = "+", **options: Any) -> Any:
    """An optional reference, cleared when its target is deleted."""
    return models.ForeignKey(
        to,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name=related_name,
        verbose_name=label,
        **options,
    )


class Part(IntFlag):
    """The kinds of row that an issue has ever had. Reads skip the query for the others."""

    LABELS = auto()
    BLOCKERS = auto()
    DEPENDANTS = auto()
    COMMENTS = auto()
    DOCUMENTS = auto()
    ATTACHMENTS = auto()
    WORK_PRODUCTS = auto()
    INTERACTIONS = auto()


class Label(CompanyRecord):
    name = models.CharField(_("name"), max_length=48)
    color = models.CharField(_("colour"), max_length=7)

    class Meta:
        verbose_name = _("label")
        verbose_name_plural = _("labels")
        constraints = [models.UniqueConstraint(fields=["company", "name"], name="one_label_name")]

    def __str__(self) -> str:
        return self.name


class Issue(CompanyRecord):
    class Status(models.TextChoices):
        BACKLOG = "backlog", _("Backlog")
        TODO = "todo", _("To do")
        IN_PROGRESS = "in_progress", _("In progress")
        IN_REVIEW = "in_review", _("In review")
        BLOCKED = "blocked", _("Blocked")
        DONE = "done", _("Done")
        CANCELLED = "cancelled", _("Cancelled")

    class Priority(models.TextChoices):
        CRITICAL = "critical", _("Critical")
        HIGH = "high", _("High")
        MEDIUM = "medium", _("Medium")
        LOW = "low", _("Low")

    class Eviction(models.TextChoices):
        """Why the run that holds the issue has to end."""

        HANDED_OFF = "handed_off"
        REASSIGNED = "reassigned"
        CANCELLED = "issue_cancelled"
        INTERRUPTED = "interrupted"

    CLOSED = (Status.DONE, Status.CANCELLED)
    ACTIVE = (Status.TODO, Status.IN_PROGRESS, Status.IN_REVIEW, Status.BLOCKED)

    number = models.PositiveIntegerField(editable=False)
    identifier = models.CharField(_("ID"), max_length=30, unique=True, editable=False)
    title = models.CharField(_("title"), max_length=500)
    description = models.TextField(_("description"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.BACKLOG)
    priority = models.CharField(
        _("priority"), max_length=10, choices=Priority, default=Priority.MEDIUM
    )
    rank = models.GeneratedField(
        expression=models.Case(
            models.When(priority="critical", then=0),
            models.When(priority="high", then=1),
            models.When(priority="medium", then=2),
            default=3,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )
    assignee_agent = link("staff.Agent", _("agent"), "issues", db_index=False)
    assignee_user = link("org.User", _("person"), "issues")
    project = link("planning.Project", _("project"), "issues", db_index=False)
    goal = link("planning.Goal", _("goal"), "issues")
    parent = link("self", _("part of"), "children")
    blocked_by = models.ManyToManyField(
        "self", symmetrical=False, blank=True, related_name="blocks", verbose_name=_("blocked by")
    )
    labels = models.ManyToManyField(
        Label, blank=True, related_name="issues", verbose_name=_("labels")
    )
    due_at = models.DateTimeField(_("due"), null=True, blank=True)
    billing_code = models.CharField(_("billing code"), max_length=200, blank=True)
    request_depth = models.PositiveIntegerField(default=0)
    execution_policy = models.JSONField(null=True, blank=True)
    execution_state = models.JSONField(null=True, blank=True)
    # The agents and people who worked on it under its review stages, and so cannot pass one.
    author_ids = models.JSONField(null=True, blank=True, editable=False)
    unblock_descriptor = models.JSONField(null=True, blank=True)
    wake_at = models.DateTimeField(_("wake its agent at"), null=True, blank=True)
    parts = models.PositiveIntegerField(default=0, editable=False)

    created_by_agent = link("staff.Agent")
    created_by_user = link("org.User")
    origin_kind = models.CharField(max_length=40, default=BY_HAND)
    origin_id = models.CharField(max_length=200, blank=True)
    idempotency_key = models.CharField(max_length=255, blank=True)
    started_at = models.DateTimeField(_("started"), null=True, blank=True)
    completed_at = models.DateTimeField(_("finished"), null=True, blank=True)
    cancelled_at = models.DateTimeField(null=True, blank=True)
    hidden_at = models.DateTimeField(null=True, blank=True)

    # The lock: the one live run on this issue, and whether that run has checked it out.
    execution_run = link("runs.Run")
    checkout_run = link("runs.Run")
    eviction = models.CharField(max_length=20, choices=Eviction, blank=True)
    reopened_by_run_id = models.UUIDField(null=True, blank=True)
    # Whether anything has happened that its agent has not been shown: what a timer looks for.
    has_news = models.BooleanField(default=False)

    # The loop breaker's counts. An issue that an agent made descends from the one it was on.
    root = link("self")
    chain_depth = models.PositiveIntegerField(default=0)
    unattended_runs = models.PositiveIntegerField(default=0)
    unattended_runs_below = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("task")
        verbose_name_plural = _("tasks")
        constraints = [
            models.UniqueConstraint(
                fields=["company", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_issue_per_key",
            ),
            models.CheckConstraint(
                condition=models.Q(assignee_agent=None) | models.Q(assignee_user=None),
                name="one_assignee",
            ),
        ]
        indexes = [
            # The last column lets a poll for changes pass over the others without reading them.
            models.Index(fields=["company", "rank", "-number", "updated_at"]),
            models.Index(fields=["company", "status", "hidden_at", "rank", "-number"]),
            # Without these, SQLite reads a company's issues in order until a page is full.
            *(
                models.Index(
                    fields=["company", column, "rank", "-number", "status", "hidden_at"],
                    condition=models.Q(**{f"{column}__isnull": False}),
                    name=f"issues_by_{column}",
                )
                for column in ("assignee_agent", "assignee_user", "parent", "project", "goal")
            ),
            models.Index(
                fields=["company", "rank", "-number", "due_at"],
                condition=models.Q(due_at__isnull=False),
                name="issues_due",
            ),
            *(
                models.Index(
                    fields=["company", column, "rank", "-number"],
                    condition=NOT_BY_HAND,
                    name=f"issues_by_{column}",
                )
                for column in ("origin_kind", "origin_id")
            ),
            models.Index(fields=["company", "-number"]),
            models.Index(fields=["company", "-updated_at"]),
            models.Index(fields=["company", "status", "-number"]),
            models.Index(
                fields=["company", "completed_at"],
                condition=models.Q(completed_at__isnull=False),
                name="issues_finished",
            ),
            models.Index(fields=["company", "title"]),
            models.Index(fields=["assignee_agent", "status"]),
            # The progress of projects and goals is counted from this alone.
            models.Index(fields=["project", "goal", "status"]),
        ]

    def __str__(self) -> str:
        return f"{self.identifier} {self.title}"

    @property
    def is_closed(self) -> bool:
        return self.status in self.CLOSED

    @property
    def assignee_id(self) -> UUID | None:
        return self.assignee_agent_id or self.assignee_user_id

    @property
    def stages(self) -> list[dict[str, Any]]:
        return (self.execution_policy or {}).get("stages", [])

    @property
    def is_under_review(self) -> bool:
        """Whether a stage waits for its assignee's decision."""
        return (self.execution_state or {}).get("status") == "pending"

    def open_blockers(self) -> Prepared[Issue]:
        """Only done resolves a blocker: a cancelled one still stands in the way."""
        return prepared(Issue).filter(blocks=self).exclude(status=self.Status.DONE)


class Comment(CompanyRecord):
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="comments", db_index=False)
    body = models.TextField(_("comment"))
    author_type = models.CharField(max_length=10, choices=ActorType)
    author_name = models.CharField(max_length=300)
    author_agent = link("staff.Agent")
    author_user = link("org.User")
    created_by_run = link("runs.Run")
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = _("comment")
        verbose_name_plural = _("comments")
        indexes = [models.Index(fields=["issue", "created_at"])]

    def __str__(self) -> str:
        return self.body[:80]
