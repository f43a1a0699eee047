from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord
from companies.org.actor import ActorType


class Source(models.TextChoices):
    TIMER = "timer", _("Timer")
    ASSIGNMENT = "assignment", _("Given work")
    ON_DEMAND = "on_demand", _("Asked to run")
    AUTOMATION = "automation", _("Something happened")


class Reason(models.TextChoices):
    """Why Paperclip itself wakes agents. A manual wake may give any text."""

    ASSIGNED = "issue_assigned", _("The task was assigned")
    STATUS_CHANGED = "issue_status_changed", _("The task is ready to start")
    CHECKED_OUT = "issue_checked_out", _("A person started the task")
    COMMENTED = "issue_commented", _("There is a new comment or answer")
    REOPENED = "issue_reopened_via_comment", _("A comment reopened the task")
    MENTIONED = "issue_comment_mentioned", _("A comment mentions the agent")
    BLOCKERS_RESOLVED = "issue_blockers_resolved", _("Nothing blocks the task any more")
    BLOCKER_CANCELLED = "issue_blocker_cancelled", _("A task that blocks this one was cancelled")
    UNBLOCK_REQUESTED = "issue_unblock_requested", _("A blocked task needs this agent to act")
    CHILDREN_COMPLETED = "issue_children_completed", _("All sub-tasks are closed")
    SCHEDULED = "issue_monitor_due", _("The time that the agent asked to be woken at has come")
    REVIEW_REQUESTED = "execution_review_requested", _("The task is ready for review")
    APPROVAL_REQUESTED = "execution_approval_requested", _("The task is ready for approval")
    CHANGES_REQUESTED = "execution_changes_requested", _("The reviewer asked for changes")
    APPROVED = "approval_approved", _("The request was approved")
    REJECTED = "approval_rejected", _("The request was rejected")
    REVISION_REQUESTED = "approval_revision_requested", _("The request needs revising")
    WITHDRAWN = "approval_cancelled", _("The request was withdrawn")
    TRIGGERED = "triggered", _("It was given input")
    TIMER = "heartbeat_timer", _("The timer went off")
    UNFINISHED = "issue_left_unfinished", _("The last run left the task in progress")


def keyed(key: str) -> models.Q:
    """With the condition of the keys' index, without which SQLite does not use it."""
    return models.Q(idempotency_key=key) & ~models.Q(idempotency_key="")


class Wake(CompanyRecord):
    """A reason for an agent to run. It is pending until a run has been handed it."""

    class State(models.TextChoices):
        PENDING = "pending"
        HANDED = "handed"
        DROPPED = "dropped"

    agent = models.ForeignKey("staff.Agent", models.CASCADE, related_name="wakes")
    issue = models.ForeignKey("issues.Issue", models.CASCADE, null=True, related_name="wakes")
    run = models.ForeignKey("runs.Run", models.SET_NULL, null=True, related_name="wakes")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    source = models.CharField(max_length=20, choices=Source)
    trigger_detail = models.CharField(max_length=20, default="system")
    reason = models.CharField(max_length=500, blank=True)
    context = models.JSONField(default=dict)
    requested_by = models.CharField(max_length=10, choices=ActorType)
    due_at = models.DateTimeField(default=timezone.now)
    idempotency_key = models.CharField(max_length=255, blank=True)
    # Such a wake lapses when its issue is closed or goes to someone else.
    for_assignee = models.BooleanField(default=False)
    # Such a wake gets a run of its own, and never merges with another.
    runs_alone = models.BooleanField(default=False)
    # For a wake that takes up an earlier run's work: that run.
    retry_of = models.ForeignKey("runs.Run", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_wake_per_key",
            )
        ]
        indexes = [models.Index(fields=["state", "agent"])]
