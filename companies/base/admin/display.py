"""The small pieces of HTML that lists and templates share."""

import zlib
from datetime import datetime, timedelta
from typing import Any

from django.urls import reverse
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince, timeuntil
from django.utils.translation import gettext as _

_STATUSES = {
    "green": "active achieved approved accepted answered completed done succeeded",
    "blue": "running in_progress",
    "amber": "queued paused pending pending_approval revision_requested in_review",
    "red": "failed timed_out error blocked rejected",
}
TONES = {status: tone for tone, statuses in _STATUSES.items() for status in statuses.split()}


def admin_url(row: Any, view: str = "change") -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{view}", args=[row.pk])


def icon(name: str) -> SafeString:
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', name)


def pill(text: object, tone: str = "grey") -> SafeString:
    return format_html('<span class="badge" data-tone="{}">{}</span>', tone, text)


def badge(row: Any) -> SafeString:
    return pill(row.get_status_display(), TONES.get(row.status, "grey"))


def state(status: str, label: object = "") -> SafeString:
    """A task's status as a ring that fills."""
    if not label:
        return format_html('<span class="state" data-status="{}"></span>', status)
    html = '<span class="state" data-status="{0}" role="img" aria-label="{1}" title="{1}"></span>'
    return format_html(html, status, label)


def avatar(name: object) -> SafeString:
    text = str(name).strip()
    return format_html(
        '<span class="avatar" style="--hue:{}" data-letter="{}" aria-hidden="true"></span>',
        zlib.crc32(text.encode()) % 360,
        text[:1].upper(),
    )


def who(name: object) -> SafeString | str:
    if not name:
        return ""
    return format_html('<span class="who">{}<span>{}</span></span>', avatar(name), name)


def meter(part: float, whole: float, tone: str = "") -> SafeString:
    share = min(round(100 * part / whole), 100) if whole else 0
    html = '<span class="meter" data-tone="{}"><span style="width:{}%"></span></span>'
    return format_html(html, tone, share)


def ago(moment: datetime | None) -> SafeString | str:
    if not moment:
        return ""
    local, age = timezone.localtime(moment), timezone.now() - moment
    if abs(age) < timedelta(minutes=1):
        text = _("just now") if age >= timedelta(0) else _("in under a minute")
    elif abs(age) > timedelta(days=7):
        text = formats.date_format(local, "DATE_FORMAT")
    elif age > timedelta(0):
        text = _("%(time)s ago") % {"time": timesince(moment, depth=1)}
    else:
        text = _("in %(time)s") % {"time": timeuntil(moment, depth=1)}
    exact = formats.date_format(local, "DATETIME_FORMAT")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, text)


def duration(span: timedelta | None) -> str:
    if not isinstance(span, timedelta):
        return ""
    seconds = max(span.total_seconds(), 0)
    if seconds < 1:
        return _("%(milliseconds)s ms") % {"milliseconds": int(seconds * 1000)}
    if seconds < 60:
        return _("%(seconds)s s") % {"seconds": f"{seconds:.{int(seconds < 10)}f}"}
    minutes, rest = divmod(int(seconds), 60)
    if minutes < 60:
        return _("%(minutes)s min %(seconds)s s") % {"minutes": minutes, "seconds": rest}
    return _("%(hours)s h %(minutes)s min") % {"hours": minutes // 60, "minutes": minutes % 60}


def tree(rows: list[Any], parent: str) -> list[Any]:
    """The rows depth first, each with its `depth`. `parent` names the attribute that links them."""
    known = {row.pk for row in rows}
    below: dict[Any, list[Any]] = {}
    for row in rows:
        above = getattr(row, parent)
        below.setdefault(above if above in known else None, []).append(row)
    ordered, waiting = [], [(row, 0) for row in reversed(below.get(None, []))]
    while waiting:
        row, row.depth = waiting.pop()
        row.below = below.get(row.pk, [])
        ordered.append(row)
        waiting += [(each, row.depth + 1) for each in reversed(row.below)]
    return ordered
