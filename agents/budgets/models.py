from datetime import date
from typing import Any
from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents.budgets.periods import this_month
from agents.budgets.usage import TOKEN_KINDS
from companies.base.models import CompanyRecord, Record

MEASURES = ("micros", "estimated_micros", "subscription_micros", "unpriced_tokens", *TOKEN_KINDS)
UNASSIGNED = UUID(int=0)


class Billing(models.TextChoices):
    METERED = "metered_api", _("Metered")
    SUBSCRIPTION = "subscription_included", _("Subscription")
    OVERAGE = "subscription_overage", _("Subscription overage")
    CREDITS = "credits", _("Credits")
    FIXED = "fixed", _("Fixed")
    UNKNOWN = "unknown", _("Unknown")


class Measured(models.Model):
    """What the ledger adds up. A correction may hold negative figures."""

    provider = models.CharField(max_length=200, blank=True)
    biller = models.CharField(max_length=200, blank=True)
    model = models.CharField(max_length=200, blank=True)
    input_tokens = models.BigIntegerField(default=0)
    cached_input_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    unpriced_tokens = models.BigIntegerField(default=0)
    estimated_micros = models.BigIntegerField(default=0)
    subscription_micros = models.BigIntegerField(default=0)

    class Meta:
        abstract = True


def _charged_to(to: str, related_name: str = "+") -> Any:
    return models.ForeignKey(to, models.RESTRICT, null=True, related_name=related_name)


class CostEvent(CompanyRecord, Measured):
    """One row of the ledger, in millionths of a dollar. Rows are added and never changed."""

    ENTITY_TYPE = "cost_event"

    class Basis(models.TextChoices):
        REPORTED = "reported", _("Reported")
        ESTIMATED = "estimated", _("Estimated")
        UNPRICED = "unpriced", _("Unpriced")
        APPROVED = "approved", _("Approved spend")

    agent = _charged_to("staff.Agent", "costs")
    issue = _charged_to("issues.Issue", "costs")
    project = _charged_to("planning.Project")
    goal = _charged_to("planning.Goal")
    run = _charged_to("runs.Run", "costs")
    billing_type = models.CharField(max_length=40, default=Billing.UNKNOWN)
    billing_code = models.CharField(max_length=200, blank=True)
    note = models.CharField(max_length=300, blank=True)
    micros = models.BigIntegerField(null=True, help_text="Empty when the model has no price")
    basis = models.CharField(max_length=10, choices=Basis)
    # Metered from the run's output, as opposed to reported through the API.
    is_metered = models.BooleanField(default=False)
    occurred_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("cost")
        verbose_name_plural = _("costs")
        indexes = [
            models.Index(fields=["company", "occurred_at"]),
            models.Index(
                fields=["model"], condition=~models.Q(unpriced_tokens=0), name="unpriced_costs"
            ),
            models.Index(
                fields=["company", "basis", "occurred_at"],
                condition=models.Q(basis="approved"),
                name="approved_costs",
            ),
        ]

    def __str__(self) -> str:
        return self.note or self.model


class Scope(models.TextChoices):
    COMPANY = "company", _("Company")
    AGENT = "agent", _("Agent")
    PROJECT = "project", _("Project")
    ISSUE = "issue", _("Task")


class Tally(Measured):
    """A day's or month's sum of the ledger, written in the same transaction as its rows."""

    # The dimensions are the four scopes, and these two, which also fill the model's columns.
    MODEL, AGENT_MODEL = "model", "agent_model"
    KEY = ("company_id", "dimension", "period", "start", "subject", "provider", "biller", "model")

    class Period(models.TextChoices):
        DAY = "day"
        MONTH = "month"

    id = models.BigAutoField(primary_key=True)
    company = models.ForeignKey("org.Company", models.CASCADE, related_name="+", db_index=False)
    dimension = models.CharField(max_length=12)
    subject = models.UUIDField()
    period = models.CharField(max_length=5, choices=Period)
    start = models.DateField()
    micros = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields="company dimension period start subject provider biller model".split(),  # noqa: SIM905
                name="one_tally",
            )
        ]
        indexes = [
            models.Index(fields=["subject", "dimension", "period", "start"]),
            # The costliest of a hundred thousand tasks are found in this alone.
            models.Index(
                fields="company dimension period start subject micros unpriced_tokens".split(),  # noqa: SIM905
                condition=models.Q(dimension="issue"),
                name="task_tallies",
            ),
        ]


def _owned_by(to: str) -> Any:
    return models.ForeignKey(to, models.CASCADE, null=True, related_name="+")


class Limit(CompanyRecord):
    ENTITY_TYPE = "budget_policy"

    class Window(models.TextChoices):
        MONTH = "calendar_month_utc", _("Each month")
        LIFETIME = "lifetime", _("In all")
        RUN = "per_run", _("Each run")

    scope_type = models.CharField(max_length=20, choices=Scope)
    scope_id = models.UUIDField()
    # The same row as `scope_id`, so that a limit is deleted with it.
    agent = _owned_by("staff.Agent")
    project = _owned_by("planning.Project")
    issue = _owned_by("issues.Issue")
    # What a task's limit covers besides that task.
    sub_tasks = models.ManyToManyField("issues.Issue", related_name="covering_limits")
    window = models.CharField(max_length=20, choices=Window, default=Window.MONTH)
    micros = models.BigIntegerField(default=0, help_text="0 is no limit")
    extra_micros = models.BigIntegerField(default=0)
    extra_month = models.DateField(null=True)
    warn_percent = models.PositiveSmallIntegerField(default=80)
    hard_stop_enabled = models.BooleanField(default=True)
    counts_subscriptions = models.BooleanField(default=True)
    # For a hire that no person approved: the agent whose own budget vouched for this one.
    given_by_agent_id = models.UUIDField(null=True)

    class Meta:
        verbose_name = _("budget")
        verbose_name_plural = _("budgets")
        constraints = [models.UniqueConstraint(fields=["scope_id", "window"], name="one_limit")]

    def __str__(self) -> str:
        names: dict[str, Any] = {
            self.Window.MONTH: _("the monthly budget of %(name)s"),
            self.Window.LIFETIME: _("the total budget of %(name)s"),
            self.Window.RUN: _("the budget for one run of %(name)s"),
        }
        return names[self.window] % {"name": self.scope}

    @property
    def scope(self) -> Any:
        return getattr(self, self.scope_type)

    @property
    def extra(self) -> int:
        """What was granted for this month only."""
        return self.extra_micros if self.extra_micros and self.extra_month == this_month() else 0

    @property
    def amount(self) -> int:
        return self.micros + self.extra

    @property
    def month(self) -> date | None:
        """The month at whose end a stop under this limit lifts, if one does."""
        return None if self.window == self.Window.LIFETIME else this_month()


class Incident(CompanyRecord):
    """A limit's warning level or its end was reached."""

    ENTITY_TYPE = "budget_incident"

    class Threshold(models.TextChoices):
        SOFT = "soft", _("Nearly spent")
        HARD = "hard", pgettext_lazy("used up", "Spent")

    class Status(models.TextChoices):
        OPEN = "open"
        RESOLVED = "resolved"
        DISMISSED = "dismissed"

    limit = models.ForeignKey(Limit, models.CASCADE, related_name="incidents")
    threshold = models.CharField(max_length=4, choices=Threshold)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    month = models.DateField(null=True)
    limit_micros = models.BigIntegerField()
    observed_micros = models.BigIntegerField()
    approval = models.OneToOneField(
        "approvals.Approval", models.SET_NULL, null=True, related_name="incident"
    )
    # Under a limit on each run: the work that waits, so that it does not just start over.
    agent = _owned_by("staff.Agent")
    issue = _owned_by("issues.Issue")
    # When its cause ended. A dismissed incident still holds its scope until then.
    ended_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("budget incident")
        verbose_name_plural = _("budget incidents")
        indexes = [
            models.Index(
                fields=["company"], condition=models.Q(ended_at=None), name="standing_incidents"
            )
        ]

    def __str__(self) -> str:
        sentence = _("Used up: %(budget)s") if self.is_hard else _("Nearly used up: %(budget)s")
        return sentence % {"budget": self.limit}

    @property
    def is_hard(self) -> bool:
        return self.threshold == self.Threshold.HARD


class Price(Record):
    """The operator's price for a million tokens of a model. It outranks the public list."""

    model = models.CharField(_("model"), max_length=200, unique=True)
    input_tokens = models.BigIntegerField(_("input"))
    cached_input_tokens = models.BigIntegerField(_("cached input"), null=True)
    cache_write_tokens = models.BigIntegerField(_("cache write"), null=True)
    output_tokens = models.BigIntegerField(_("output"))

    class Meta:
        verbose_name = _("price")
        verbose_name_plural = _("prices")

    def __str__(self) -> str:
        return self.model
