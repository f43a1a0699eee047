import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from agents.issues.models import Attachment, Comment, Issue, Part
from agents.issues.services import parts
from agents.issues.services.waking import note_news
from companies.activity import audit
from companies.base.errors import AgainstRule, Forbidden
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.vault.concealment import Concealer, known_values

MAX_BYTES = 10 * 2**20
MAX_ATTACHMENTS = 500
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]{1,30}/[a-z0-9.+_-]{1,99}")


def attachment_add(
    *, actor: Actor, issue: Issue, file: UploadedFile, comment_id: UUID | None = None
) -> Attachment:
    actor.require(Can.WORK, issue.company_id)
    concealer = Concealer(known_values(issue.company_id))
    content = _content(file, concealer)
    name = "".join(filter(str.isprintable, file.name or "")) or "file"
    kind = concealer.in_json(file.content_type or "").lower()
    attachment = Attachment(
        issue_id=issue.pk,
        comment_id=comment_id,
        original_filename=concealer.in_json(name)[:255],
        content_type=kind if _MEDIA_TYPE.fullmatch(kind) else "application/octet-stream",
        byte_size=len(content),
        sha256=hashlib.sha256(content).hexdigest(),
        **parts.authorship(actor, issue),
    )
    # Stored first, so that slow storage does not hold the company's lock.
    path = f"attachments/{issue.company_id}/{attachment.pk}"
    attachment.file.save(path, ContentFile(content), save=False)
    try:
        with editing(actor, Can.WORK, issue) as issue:
            parts.check_may_add(actor, issue)
            parts.check_room(issue.attachments, MAX_ATTACHMENTS)
            Comment.objects.filter(issue=issue).check_ids(issue.company_id, comment_id)
            attachment.save(force_insert=True)
            parts.touch(issue, Part.ATTACHMENTS)
            note_news(actor, issue)
            _record(actor, "issue.attachment_added", attachment)
    except Exception:
        attachment.file.delete(save=False)
        raise
    return attachment


@contextmanager
def attaching(actor: Actor, issue: Issue, files: list[UploadedFile]) -> Iterator[list[Attachment]]:
    """A transaction that begins by adding these files. If it fails, none stays in storage."""
    added: list[Attachment] = []
    try:
        with writing(issue.company_id):
            for file in files:
                added.append(attachment_add(actor=actor, issue=issue, file=file))
            yield added
    except Exception:
        for attachment in added:
            attachment.file.delete(save=False)
        raise


def attachment_delete(*, actor: Actor, attachment: Attachment) -> None:
    with editing(actor, Can.WORK, attachment) as attachment:
        if not (parts.is_author(actor, attachment) or actor.can(Can.MANAGE, attachment.company_id)):
            raise Forbidden(_("Only whoever attached a file, or a manager, may delete it."))
        delete_or_explain(attachment)
        _record(actor, "issue.attachment_removed", attachment)


def _content(file: UploadedFile, concealer: Concealer) -> bytes:
    """Text has known secrets masked. Masking would corrupt any other file, so that is refused."""
    content = file.read(MAX_BYTES + 1)
    if not content:
        raise AgainstRule(_("The file is empty. Choose another."), field="file")
    if len(content) > MAX_BYTES:
        message = _("The file is over %(size)s MiB. Attach a smaller one, or link to it.")
        raise AgainstRule(message % {"size": MAX_BYTES // 2**20}, field="file")
    concealed = concealer.in_bytes(content)
    if concealed != content and b"\0" in content:
        raise AgainstRule(_("The file holds a secret. Take it out first."), field="file")
    return concealed


def _record(actor: Actor, action: str, attachment: Attachment) -> None:
    audit.record(
        actor,
        action,
        attachment.issue,
        identifier=attachment.issue.identifier,
        attachment_id=attachment.pk,
        original_filename=attachment.original_filename,
    )
