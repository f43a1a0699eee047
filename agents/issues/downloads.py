"""Serves an attachment so that it cannot run script in our pages' origin."""

from django.http import FileResponse
from django.utils.translation import gettext as _

from agents.issues.models import Attachment
from companies.base.errors import Missing

PICTURES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"})
_INERT = PICTURES | {
    "application/json",
    "application/pdf",
    "application/zip",
    "text/csv",
    "text/markdown",
    "text/plain",
}


def attachment_response(attachment: Attachment) -> FileResponse:
    """Pictures are shown. All else is saved, as plain bytes unless its type is inert."""
    try:
        file = attachment.file.open("rb")
    except FileNotFoundError as error:
        raise Missing(_("The file is no longer in storage. Upload it again.")) from error
    kind = attachment.content_type
    return FileResponse(
        file,
        as_attachment=kind not in PICTURES,
        filename=attachment.original_filename,
        content_type=kind if kind in _INERT else "application/octet-stream",
        headers={
            "Content-Security-Policy": "default-src 'none'; sandbox",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "private, no-store",
        },
    )
