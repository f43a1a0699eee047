import re
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.issues.models import Document, DocumentRevision, Issue, Part
from agents.issues.search.index import forget_text, index_text
from agents.issues.services import parts
from agents.issues.services.outcomes import expire_outdated
from agents.issues.services.waking import note_news
from companies.activity import audit
from companies.base.api.wire import bad_field
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.org.actor import Actor, Can

MAX_DOCUMENTS = 100
_KEY = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def check_key(key: str) -> None:
    if not _KEY.fullmatch(key):
        problem = _("Use up to 64 of a-z, 0-9, _ and -, starting with a letter or digit.")
        raise bad_field(["key"], problem, "invalid")


def document_save(
    *,
    actor: Actor,
    issue: Issue,
    key: str,
    body: str,
    title: str | None = None,
    change_summary: str = "",
    base_revision_id: UUID | None = None,
) -> tuple[Document, bool]:
    """The document, and whether it is new. An update has to name the revision it builds on."""
    check_key(key)
    with editing(actor, Can.WORK, issue) as issue:
        parts.check_may_add(actor, issue)
        document = issue.documents.filter(key=key).first()
        _check_base(document, base_revision_id)
        is_new = document is None
        if document is None:
            parts.check_room(issue.documents, MAX_DOCUMENTS)
            document = Document(issue=issue, key=key, **parts.authorship(actor, issue))
        _revise(actor, document, document.title if title is None else title, body, change_summary)
        _record(actor, "issue.document_created" if is_new else "issue.document_updated", document)
    return document, is_new


def document_restore(*, actor: Actor, revision: DocumentRevision) -> Document:
    """Add a revision with an earlier one's text."""
    with editing(actor, Can.WORK, revision) as revision:
        document = revision.document
        parts.check_may_add(actor, document.issue)
        summary = gettext_noop("Restored revision %(number)s") % {
            "number": revision.revision_number
        }
        _revise(actor, document, revision.title, revision.body, summary)
        _record(actor, "issue.document_restored", document)
    return document


def document_delete(*, actor: Actor, document: Document) -> None:
    """For managers only, since the revisions go too."""
    with editing(actor, Can.MANAGE, document) as document:
        forget_text(document.pk)
        expire_outdated(actor, document)
        delete_or_explain(document)
        _record(actor, "issue.document_deleted", document)


def _check_base(document: Document | None, base_revision_id: UUID | None) -> None:
    latest = document.latest_revision_id if document else None
    if base_revision_id == latest:
        return
    message = (
        _("The document is at revision %(id)s. Read it, and send that id as baseRevisionId.")
        % {"id": latest}
        if document
        else _("There is no such document yet. Send it without baseRevisionId.")
    )
    raise Conflict(message, details={"currentRevisionId": latest})


def _revise(actor: Actor, document: Document, title: str, body: str, summary: str) -> None:
    issue, is_new = document.issue, document.latest_revision_number == 0
    revision = DocumentRevision(
        document=document,
        revision_number=document.latest_revision_number + 1,
        title=title,
        body=body,
        change_summary=summary,
        **parts.authorship(actor, issue),
    )
    document.title, document.body, document.updated_at = title, body, revision.created_at
    document.latest_revision_id = revision.pk
    document.latest_revision_number = revision.revision_number
    document.save(force_insert=is_new)
    revision.save(force_insert=True)
    index_text(issue, document.pk, f"{title} {body}", is_new=is_new)
    parts.touch(issue, Part.DOCUMENTS)
    note_news(actor, issue)
    if not is_new:
        expire_outdated(actor, document)


def _record(actor: Actor, action: str, document: Document) -> None:
    audit.record(
        actor,
        action,
        document.issue,
        identifier=document.issue.identifier,
        key=document.key,
        document_id=document.pk,
        revision_number=document.latest_revision_number,
    )
