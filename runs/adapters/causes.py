"""Sorts a provider's error by what can be done about it. Never give it a model's own words."""

import re
from datetime import UTC, datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from runs.adapters.base import Cause, Failure

_BY_WORDS = [
    (Cause.BILLING, r"credit balance|billing|insufficient[_ ]quota|payment required"),
    (
        Cause.SESSION,
        r"no conversation found|session not found|prompt is too long|context.{0,20}(length|window)",
    ),
    (Cause.LOGIN, r"not logged in|/login|invalid api key|failed to authenticate|unauthorized"),
    (Cause.RATE_LIMIT, r"rate.?limit|usage limit|limit reached|hit your .{0,20}limit"),
    (
        Cause.TRANSIENT,
        r"overloaded|timed? ?out|connection (error|refused|reset)|econn|unable to connect",
    ),
]
_BY_STATUS = {
    401: Cause.LOGIN,
    402: Cause.BILLING,
    403: Cause.LOGIN,
    404: Cause.NOT_FOUND,
    408: Cause.TRANSIENT,
    413: Cause.SESSION,
    429: Cause.RATE_LIMIT,
}
_SECONDS = {"s": 1, "m": 60, "h": 3600}


def provider_failure(runtime: str, text: str, status: int | None = None) -> Failure:
    cause = _cause(text, status)
    advice = {
        Cause.LOGIN: _("%(runtime)s is not signed in on this machine, or its key is wrong."),
        Cause.BILLING: _("The account that %(runtime)s uses has a billing problem."),
        Cause.NOT_FOUND: _("The provider of %(runtime)s does not know this model or address."),
        Cause.RATE_LIMIT: _("The account that %(runtime)s uses has reached its provider's limit."),
        Cause.TRANSIENT: _("The provider of %(runtime)s is having trouble."),
        Cause.SESSION: _("%(runtime)s could not continue its conversation."),
    }.get(cause, _("%(runtime)s reported an error."))
    message = f"{advice % {'runtime': runtime}} {text.strip()[:500]}".strip()
    return Failure(cause, message, _stated_reset(text) if cause == Cause.RATE_LIMIT else None)


def _cause(text: str, status: int | None) -> Cause:
    said = next((c for c, words in _BY_WORDS if re.search(words, text, re.IGNORECASE)), Cause.EXIT)
    if said in (Cause.BILLING, Cause.SESSION) or status is None:
        return said
    return Cause.TRANSIENT if status >= 500 else _BY_STATUS.get(status, said)


def _stated_reset(text: str) -> datetime | None:
    if found := re.search(r"\|(\d{10})\b", text):
        return datetime.fromtimestamp(int(found[1]), UTC)
    wait = r"(?:again|retry|resets?|lifts?)[- ](?:in|after):? (\d{1,6}(?:\.\d+)?) ?(h|m(?!s)|s|\b)"
    if found := re.search(wait, text.lower()):
        return timezone.now() + timedelta(seconds=float(found[1]) * _SECONDS.get(found[2], 1))
    return None
