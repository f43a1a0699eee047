"""Every way a request can fail, as `{error, code, details?}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from rest_framework import exceptions
from rest_framework.response import Response

from companies.base.api.wire import Json, camel
from companies.base.errors import DomainError, Invalid, outage_cause

log = logging.getLogger(__name__)

MAX_DETAILS = 20


def _details(detail: Any, path: list[str | int]) -> Iterator[Json]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _details(inner, path if key == "non_field_errors" else [*path, key])
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _details(inner, path if isinstance(inner, str) else [*path, index])
    else:
        yield {"path": path, "message": str(detail), "code": getattr(detail, "code", "invalid")}


def invalid(error: exceptions.ValidationError, *, under: str = "") -> Invalid:
    details = list(_details(error.detail, [under] if under else []))[:MAX_DETAILS]
    problems = (f"{'.'.join(map(str, d['path'])) or 'body'}: {d['message']}" for d in details)
    return Invalid(" ".join(problems), details=details)


def describe(error: Exception) -> tuple[int, Json]:
    """The status and body that answer this error."""
    if isinstance(error, exceptions.ValidationError):
        error = invalid(error)
    match error:
        case DomainError():
            details = {} if error.details is None else {"details": error.details}
            if error.status == 400 and not details:
                path = [camel(error.field)] if error.field else []
                details = {"details": [{"path": path, "message": str(error), "code": error.code}]}
            return error.status, {"error": str(error), "code": error.code, **details}
        case exceptions.APIException():
            return error.status_code, {"error": str(error.detail), "code": error.default_code}
        case SuspiciousOperation():
            return 400, {"error": str(error), "code": "invalid"}
        case OperationalError() | InterfaceError():
            log.error("The database failed: %s", error)
            return 503, {"error": f"{outage_cause(error)} Try again.", "code": "unavailable"}
    log.error("A request failed.", exc_info=error)
    return 500, {"error": "Paperclip failed. Its log has the cause.", "code": "internal"}


def answer(error: Exception, context: Json) -> Response:
    status, body = describe(error)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, exceptions.Throttled):
        headers["Retry-After"] = str(error.wait)  # type: ignore[attr-defined]
    return Response(body, status, headers=headers)
