"""A page's worth of a run's transcript and of its log."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import orjson
from django.utils.translation import gettext

from companies.base.language import retold
from companies.base.models import as_uuid
from runs import logs
from runs.models import Run, RunEvent

EVENTS = 150
LOG_BYTES = 2**17
SHOWN_CHARACTERS = 8000
# Every log entry has these, and the page says them already.
COMMON_FIELDS = {"runId", "agentId", "taskId"}


@dataclass
class Step:
    """An entry of the transcript. A tool's call and its result make one step."""

    event: RunEvent
    result: RunEvent | None = None

    @property
    def words(self) -> str:
        """The message. A change of status is ours, and is told in the reader's language."""
        if self.event.event_type != "lifecycle":
            return self.event.message
        status, _stop, error = self.event.message.partition(".")
        told = {"status": gettext(status), "error": retold(error.strip())}
        return (gettext("%(status)s. %(error)s") % told).strip()

    @property
    def input(self) -> str:
        payload = self.event.payload or {}
        given = payload.get("input")
        if self.event.event_type == "log":
            given = {name: value for name, value in payload.items() if name not in COMMON_FIELDS}
        if not given or isinstance(given, str):
            return (given or "")[:SHOWN_CHARACTERS]
        items = given.items() if isinstance(given, dict) else [("input", given)]
        return "\n".join(f"{name}: {_as_text(value)}" for name, value in items)[:SHOWN_CHARACTERS]

    @property
    def gist(self) -> str:
        """The first words of the input, without the name of the field that they are in."""
        given = (self.event.payload or {}).get("input")
        if not isinstance(given, dict):
            return self.input[:140].partition("\n")[0]
        texts = (value for value in given.values() if isinstance(value, str) and not as_uuid(value))
        return next(texts, "")[:140].partition("\n")[0]

    @property
    def output(self) -> str:
        return self.result.message[:SHOWN_CHARACTERS] if self.result else ""

    @property
    def failed(self) -> bool:
        return bool(self.result and (self.result.payload or {}).get("isError"))

    @property
    def took(self) -> timedelta | None:
        """The runtime's own figure if it gave one, since our times are those of whole batches."""
        if self.result is None:
            return None
        told = (self.result.payload or {}).get("durationMs")
        if isinstance(told, int | float) and 0 <= told < 10**10:
            return timedelta(milliseconds=told)
        return self.result.created_at - self.event.created_at


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def steps(run: Run, until: int = 0, most: int = EVENTS) -> list[Step]:
    """The last entries up to that number, or up to now."""
    events = run.events.exclude(event_type="metric")
    events = events.filter(seq__lte=until) if until else events
    found: list[Step] = []
    calls: dict[str, Step] = {}
    for event in reversed(list(events.order_by("-seq")[:most])):
        call_id = str((event.payload or {}).get("id"))
        if event.event_type == "tool_result" and call_id in calls:
            calls.pop(call_id).result = event
            continue
        found.append(Step(event))
        if event.event_type == "tool_call":
            calls[call_id] = found[-1]
    return found


def log_window(run: Run, end: int = 0) -> dict[str, Any]:
    """The whole lines in the last stretch before `end`, and the offsets that they lie between."""
    end = min(end or run.log_bytes, run.log_bytes)
    start = max(end - LOG_BYTES, 0)
    content = b"".join(logs.pieces(run.pk, start, end))
    first = content.find(b"\n") + 1 if start else 0
    lines, offset = [], start + first
    for line in content[first : content.rfind(b"\n") + 1].splitlines():
        offset += len(line) + 1
        lines.append(orjson.loads(line) | {"offset": offset})
    return {"lines": lines, "start": start + first, "end": end}
