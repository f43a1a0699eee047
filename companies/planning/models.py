from django.db import models
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord
from companies.vault.fields import SealedJSONField


class Goal(CompanyRecord):
    class Level(models.TextChoices):
        COMPANY = "company", _("Company")
        TEAM = "team", _("Team")
        AGENT = "agent", _("Agent")
        TASK = "task", _("Task")

    class Status(models.TextChoices):
        PLANNED = "planned", _("Planned")
        ACTIVE = "active", _("Active")
        ACHIEVED = "achieved", _("Achieved")
        CANCELLED = "cancelled", _("Cancelled")

    title = models.CharField(_("title"), max_length=500)
    description = models.TextField(_("description"), blank=True)
    level = models.CharField(_("level"), max_length=20, choices=Level, default=Level.TASK)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.PLANNED)
    parent = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="children",
        verbose_name=_("part of"),
    )
    owner_agent = models.ForeignKey(
        "staff.Agent",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("owner"),
    )

    class Meta:
        verbose_name = _("goal")
        verbose_name_plural = _("goals")

    def __str__(self) -> str:
        return self.title


class Project(CompanyRecord):
    class Status(models.TextChoices):
        BACKLOG = "backlog", _("Backlog")
        PLANNED = "planned", _("Planned")
        IN_PROGRESS = "in_progress", _("In progress")
        COMPLETED = "completed", _("Completed")
        CANCELLED = "cancelled", _("Cancelled")

    name = models.CharField(_("name"), max_length=200)
    url_key = models.CharField(max_length=220, editable=False)
    description = models.TextField(_("description"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.BACKLOG)
    goals = models.ManyToManyField(
        Goal, blank=True, related_name="projects", verbose_name=_("goals")
    )
    lead_agent = models.ForeignKey(
        "staff.Agent",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("lead"),
    )
    target_date = models.DateField(_("target date"), null=True, blank=True)
    color = models.CharField(_("colour"), max_length=40, blank=True)
    env = SealedJSONField(default=dict)
    archived_at = models.DateTimeField(_("archived"), null=True, blank=True)
    pause_reason = models.CharField(max_length=20, blank=True, editable=False)

    class Meta:
        verbose_name = _("project")
        verbose_name_plural = _("projects")
        constraints = [
            models.UniqueConstraint(fields=["company", "url_key"], name="one_project_key")
        ]

    def __str__(self) -> str:
        return self.name


class Workspace(CompanyRecord):
    """A folder or repository in which a project's tasks are worked on."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="workspaces")
    name = models.CharField(_("name"), max_length=200, blank=True)
    cwd = models.CharField(_("folder"), max_length=1000, blank=True)
    repo_url = models.CharField(_("repository address"), max_length=1000, blank=True)
    repo_ref = models.CharField(_("branch"), max_length=200, blank=True)
    is_primary = models.BooleanField(_("primary"), default=False)

    class Meta:
        verbose_name = _("workspace")
        verbose_name_plural = _("workspaces")
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(is_primary=True), name="one_primary"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.cwd
