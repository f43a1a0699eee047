from django.db import models
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord, Record
from companies.vault.fields import SealedJSONField


class Secret(CompanyRecord):
    name = models.CharField(_("name"), max_length=200)
    description = models.TextField(_("description"), blank=True)
    latest_version = models.PositiveIntegerField(_("version"), default=1, editable=False)

    class Meta:
        verbose_name = _("secret")
        verbose_name_plural = _("secrets")
        constraints = [models.UniqueConstraint(fields=["company", "name"], name="one_secret_name")]

    def __str__(self) -> str:
        return self.name


class SealedValue(Record):
    """A value that must never be shown: a secret's version, or a token found in some settings.

    One without a company is the operator's, and is concealed in every company.
    """

    company = models.ForeignKey("org.Company", models.CASCADE, null=True, related_name="+")
    secret = models.ForeignKey(Secret, models.CASCADE, null=True, related_name="versions")
    version = models.PositiveIntegerField(null=True)
    value = SealedJSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["secret", "version"], name="one_version")]


class KeyProof(Record):
    """The one row by which a machine finds out whether its keys are this database's."""

    signing = SealedJSONField()
