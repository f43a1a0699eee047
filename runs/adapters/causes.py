"""Sorts a provider's error by what can be done about it. Never give it a model's own words."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext as _

from runs.adapters.base import Cause, Failure

_BY_WORDS = [
    (Cause.LOGIN, r"auth/billing failure"),  # OpenClaw does not say which
    (Cause.BILLING, r"credit balance|billing|insufficient[_ ]quota|payment required"),
    (
        Cause.SESSION,
        r"no (conversation|session|rollout) found|session not found|error resuming session"
        r"|prompt is too long|context.{0,20}(length|window)",
    ),
    (
        Cause.LOGIN,
        r"not logged in|/login|(invalid|no|missing) api key|api key (is missing|not valid)"
        r"|failed to authenticate|unauthori[sz]ed|authentication (failed|required)|auth method"
        r"|refresh token|no inference provider|(sign|log) in again",
    ),
    (Cause.NOT_FOUND, r"model.{0,60}not found|unknown model"),
    (
        Cause.RATE_LIMIT,
        r"rate.?limit|too many requests|usage limit|limit reached|hit your .{0,20}limit",
    ),
    (
        Cause.TRANSIENT,
        r"overloaded|timed? ?out|connection (error|refused|reset)|econn|unable to connect"
        r"|stream disconnected|fetch failed",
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
_STATUS = re.compile(r"(?:^|\bHTTP |\bstatus:? )([45]\d\d)\b")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CLOCK = re.compile(
    r"(?:resets|again)(?: at)? (\d{1,2})(?=:\d\d| ?[ap]m)(?::(\d\d))? ?([ap]m)?"
    r"(?: \(([\w/+-]+)\))?",
    re.IGNORECASE,
)
_SECONDS = {"s": 1, "m": 60, "h": 3600}


def provider_failure(runtime: str, text: str, status: int | None = None) -> Failure:
    text = _COLOURS.sub("", text).strip()
    stated = _STATUS.search(text)
    cause = _cause(text, status or (int(stated[1]) if stated else None))
    advice = {
        Cause.LOGIN: _("%(runtime)s is not signed in on this machine, or its key is wrong."),
        Cause.BILLING: _("The account that %(runtime)s uses has a billing problem."),
        Cause.NOT_FOUND: _("The provider of %(runtime)s does not know this model or address."),
        Cause.RATE_LIMIT: _("The account that %(runtime)s uses has reached its provider's limit."),
        Cause.TRANSIENT: _("The provider of %(runtime)s is having trouble."),
        Cause.SESSION: _("%(runtime)s could not continue its conversation."),
    }.get(cause, _("%(runtime)s reported an error."))
    message = f"{advice % {'runtime': runtime}} {text[:500]}".strip()
    return Failure(cause, message, _stated_reset(text) if cause == Cause.RATE_LIMIT else None)


def _cause(text: str, status: int | None) -> Cause:
    said = next((c for c, words in _BY_WORDS if re.search(words, text, re.IGNORECASE)), Cause.EXIT)
    if said == Cause.BILLING and status == 429 and _stated_reset(text):
        return Cause.RATE_LIMIT  # it only suggests paying for a higher one
    if said in (Cause.BILLING, Cause.SESSION) or status is None:
        return said
    return Cause.TRANSIENT if status >= 500 else _BY_STATUS.get(status, said)


def _stated_reset(text: str) -> datetime | None:
    if found := re.search(r"\|(\d{10})\b", text):
        return datetime.fromtimestamp(int(found[1]), UTC)
    wait = r"(?:again|retry|resets?|lifts?)[- ](?:in|after):? (\d{1,6}(?:\.\d+)?) ?(h|m(?!s)|s|\b)"
    if found := re.search(wait, text.lower()):
        return timezone.now() + timedelta(seconds=float(found[1]) * _SECONDS.get(found[2], 1))
    with suppress(ValueError, KeyError, OSError):  # no such time, or no such zone
        if found := re.search(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)", text):
            return datetime.fromisoformat(found[0])
        if found := _CLOCK.search(text):
            hour, half = int(found[1]), (found[3] or "").lower()
            hour = hour % 12 + 12 * (half == "pm") if half else hour
            return _next(hour, int(found[2] or 0), ZoneInfo(found[4]) if found[4] else None)
    return None


def _next(hour: int, minute: int, zone: tzinfo | None) -> datetime:
    """The next time that a clock in the zone, or this machine's, shows this."""
    now = timezone.now().astimezone(zone)
    today = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return today if today > now else today + timedelta(days=1)
