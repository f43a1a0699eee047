from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord

MICROS_PER_CENT = 10_000


class CostEvent(CompanyRecord):
    """One row of the ledger, in millionths of a dollar. Rows are added and never changed."""

    class Basis(models.TextChoices):
        REPORTED = "reported", _("Reported")
        ESTIMATED = "estimated", _("Estimated")
        UNPRICED = "unpriced", _("Unpriced")

    agent = models.ForeignKey("staff.Agent", models.RESTRICT, related_name="costs")
    issue = models.ForeignKey("issues.Issue", models.RESTRICT, null=True, related_name="costs")
    project = models.ForeignKey("planning.Project", models.RESTRICT, null=True, related_name="+")
    goal = models.ForeignKey("planning.Goal", models.RESTRICT, null=True, related_name="+")
    run = models.ForeignKey("runs.Run", models.RESTRICT, null=True, related_name="costs")
    provider = models.CharField(max_length=200)
    model = models.CharField(max_length=200)
    billing_type = models.CharField(max_length=40, default="unknown")
    billing_code = models.CharField(max_length=200, blank=True)
    input_tokens = models.BigIntegerField(default=0)
    cached_input_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    micros = models.BigIntegerField(null=True, help_text="Empty when the model has no price")
    basis = models.CharField(max_length=10, choices=Basis)
    # Metered from the run's output, as opposed to reported through the API.
    is_metered = models.BooleanField(default=False)
    occurred_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("cost")
        verbose_name_plural = _("costs")


class Limit(CompanyRecord):
    scope_type = models.CharField(max_length=20)
    scope_id = models.UUIDField(unique=True)
    micros = models.BigIntegerField()
