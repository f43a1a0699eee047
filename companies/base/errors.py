"""Refusals that a caller can act on. The API and the admin both show their text as it is."""

from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _


class DomainError(Exception):
    status = 422
    code = "unprocessable"

    def __init__(
        self, message: str, *, field: str = "", code: str = "", details: Any = None
    ) -> None:
        super().__init__(message)
        self.field = field
        self.code = code or self.code
        self.details = details


class Invalid(DomainError):
    status = 400
    code = "invalid"


class Unauthenticated(DomainError):
    status = 401
    code = "unauthenticated"


class Forbidden(DomainError):
    status = 403
    code = "forbidden"


class Missing(DomainError):
    status = 404
    code = "not_found"

    @classmethod
    def of(cls, model: Any) -> "Missing":
        kind = capfirst(model._meta.verbose_name)
        return cls(_("%(kind)s not found. Check the id.") % {"kind": kind})


class Conflict(DomainError):
    status = 409
    code = "conflict"


class TooLarge(DomainError):
    status = 413
    code = "too_large"


class AgainstRule(DomainError):
    """Well formed, but not something the company's rules allow."""


def outage_cause(error: Exception) -> str:
    """A database's failure in words that are safe to show anyone."""
    words = str(error).lower()
    if "disk is full" in words or "no space left" in words or "disk i/o" in words:
        return _("The disk that holds the database is full, or cannot be written.")
    return _("The database is not answering.")
