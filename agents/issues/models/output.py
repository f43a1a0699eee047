"""What work on an issue leaves behind: documents, files and links."""

from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from agents.issues.models.issue import Issue, link
from companies.base.models import CompanyRecord


class Authored(CompanyRecord):
    author_name = models.CharField(_("by"), max_length=300)
    created_by_agent = link("staff.Agent")
    created_by_user = link("org.User")

    class Meta:
        abstract = True


class Document(Authored):
    """The latest revision's text, under a key such as `plan`."""

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="documents", db_index=False)
    key = models.CharField(_("key"), max_length=64)
    title = models.CharField(_("title"), max_length=200, blank=True)
    format = models.CharField(max_length=20, default="markdown")
    body = models.TextField(_("text"))
    latest_revision_id = models.UUIDField()
    latest_revision_number = models.PositiveIntegerField(_("revision"), default=0)

    class Meta:
        verbose_name = _("document")
        verbose_name_plural = _("documents")
        indexes = [models.Index(fields=["company", "-id"])]
        constraints = [models.UniqueConstraint(fields=["issue", "key"], name="one_document_key")]

    def __str__(self) -> str:
        return self.title or self.key


class DocumentRevision(Authored):
    document = models.ForeignKey(Document, models.CASCADE, related_name="revisions", db_index=False)
    revision_number = models.PositiveIntegerField(_("revision"))
    title = models.CharField(_("title"), max_length=200, blank=True)
    body = models.TextField(_("text"))
    change_summary = models.CharField(_("what changed"), max_length=500, blank=True)

    class Meta:
        verbose_name = _("revision")
        verbose_name_plural = _("revisions")
        constraints = [
            models.UniqueConstraint(
                fields=["document", "revision_number"], name="one_revision_number"
            )
        ]

    def __str__(self) -> str:
        return f"{self.title} #{self.revision_number}".strip()


class Attachment(Authored):
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="attachments")
    comment = link("issues.Comment", related_name="attachments")
    file = models.FileField(max_length=200)
    original_filename = models.CharField(_("name"), max_length=255)
    content_type = models.CharField(_("type"), max_length=130)
    byte_size = models.PositiveIntegerField(_("size"))
    sha256 = models.CharField(max_length=64)

    class Meta:
        verbose_name = _("attachment")
        verbose_name_plural = _("attachments")
        indexes = [models.Index(fields=["company", "-id"])]

    def __str__(self) -> str:
        return self.original_filename


@receiver(post_delete, sender=Attachment)
def _remove_file(instance: Attachment, **_details: Any) -> None:
    """A signal, because deleting an issue or a company reaches these rows by cascade."""
    transaction.on_commit(lambda: instance.file.delete(save=False), robust=True)


class WorkProduct(Authored):
    class Type(models.TextChoices):
        PREVIEW_URL = "preview_url", _("Preview")
        RUNTIME_SERVICE = "runtime_service", _("Running service")
        PULL_REQUEST = "pull_request", _("Pull request")
        BRANCH = "branch", _("Branch")
        COMMIT = "commit", _("Commit")
        ARTIFACT = "artifact", _("File")
        DOCUMENT = "document", _("Document")

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        READY_FOR_REVIEW = "ready_for_review", _("Ready for review")
        APPROVED = "approved", _("Approved")
        CHANGES_REQUESTED = "changes_requested", _("Changes requested")
        MERGED = "merged", _("Merged")
        CLOSED = "closed", _("Closed")
        FAILED = "failed", _("Failed")
        ARCHIVED = "archived", _("Archived")
        DRAFT = "draft", _("Draft")

    class ReviewState(models.TextChoices):
        NONE = "none", _("None")
        NEEDS_BOARD_REVIEW = "needs_board_review", _("Needs a person's review")
        APPROVED = "approved", _("Approved")
        CHANGES_REQUESTED = "changes_requested", _("Changes requested")

    class Health(models.TextChoices):
        UNKNOWN = "unknown", _("Unknown")
        HEALTHY = "healthy", _("Healthy")
        UNHEALTHY = "unhealthy", _("Unhealthy")

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="work_products")
    type = models.CharField(_("kind"), max_length=20, choices=Type)
    provider = models.CharField(_("provider"), max_length=200)
    external_id = models.CharField(max_length=200, blank=True)
    title = models.CharField(_("title"), max_length=500)
    url = models.CharField(_("link"), max_length=2000, blank=True)
    summary = models.TextField(_("summary"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.ACTIVE)
    review_state = models.CharField(
        _("review"), max_length=20, choices=ReviewState, default=ReviewState.NONE
    )
    health_status = models.CharField(max_length=20, choices=Health, default=Health.UNKNOWN)
    is_primary = models.BooleanField(_("primary"), default=False)
    metadata = models.JSONField(null=True, blank=True)

    class Meta:
        verbose_name = _("work product")
        verbose_name_plural = _("work products")
        indexes = [
            models.Index(fields=["company", "-id"]),
            models.Index(fields=["company", "review_state", "created_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["issue", "type"],
                condition=models.Q(is_primary=True),
                name="one_primary_product",
            )
        ]

    def __str__(self) -> str:
        return self.title
