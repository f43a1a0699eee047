from django.db import models
from django.utils.translation import gettext_lazy as _

from companies.base.models import CompanyRecord, Record
from companies.vault.fields import SealedJSONField


class Draft(Record):
    """Files that a person has uploaded and is looking at. Encrypted, as they may hold secrets."""

    user = models.ForeignKey("org.User", models.CASCADE, related_name="+")
    files = SealedJSONField()


class Import(CompanyRecord):
    """One finished import. Its id is its preview's, so that a second click adds nothing."""

    name = models.CharField(_("name"), max_length=300)
    author_name = models.CharField(_("by"), max_length=300)
    counts = models.JSONField(default=dict)
    warnings = models.JSONField(default=list)
    paused_agent_ids = models.JSONField(default=list)
    paused_routine_ids = models.JSONField(default=list)
    unstarted_issue_ids = models.JSONField(default=list)

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("import and export")

    def __str__(self) -> str:
        return self.name


class Origin(CompanyRecord):
    """What a package said about a row beyond that row's own columns, kept for the next export."""

    kind = models.CharField(max_length=10)
    # A team has no other row, and is its own subject.
    subject_id = models.UUIDField(unique=True)
    slug = models.CharField(max_length=200)
    kept = SealedJSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["company", "kind"])]


class LooseFile(CompanyRecord):
    """A package's file that describes no row: its licence, its README, a picture."""

    path = models.CharField(max_length=600)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["company", "path"], name="one_loose_file")]
