"""How a script or a kit program reports: lines of JSON that start with `{"paperclip":`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import paperclip_kit
from agents.budgets.usage import TOKEN_KINDS, Usage
from companies.base.api.wire import Json, camel
from runs.adapters.base import Cause, Entry, Failure, Reader


def kit_program(module: str, *args: str, python: str = sys.executable) -> list[str]:
    """The command that runs one of `paperclip_kit`'s programs."""
    return [python, "-P", str(Path(paperclip_kit.__file__).with_name("boot.py")), module, *args]


class ReportReader(Reader):
    prefix = '{"paperclip":'

    def read_event(self, event: Json) -> Iterator[Entry]:
        match kind := event["paperclip"]:
            case "message" | "thinking" | "notice":
                yield Entry(kind, str(event["text"]))
            case "tool_call":
                call = {key: event.get(key) for key in ("id", "name", "input")}
                yield Entry(kind, str(event["name"]), call)
            case "tool_result":
                result = {"id": event.get("id"), "isError": bool(event.get("isError"))}
                yield Entry(kind, str(event.get("output", "")), result)
            case "usage":
                self._add_call(event)
            case "session":
                self.session_id = str(event["id"])
            case "result":
                self.has_result = True
                self.summary, self.output = str(event.get("summary", "")), event.get("output")
            case "failure":
                self.has_result = True
                retry_at = event.get("retryAt") and datetime.fromisoformat(event["retryAt"])
                self.failure = Failure(
                    Cause(event["cause"]) if event.get("cause") in list(Cause) else Cause.EXIT,
                    str(event["message"]),
                    retry_at.astimezone() if retry_at else None,
                )

    def _add_call(self, call: Json) -> None:
        model = str(call.get("model", "unknown"))
        total = self.usage.get(model) or Usage(
            str(call.get("provider", "unknown")), model, micros=0
        )
        tokens = {kind: max(int(call.get(camel(kind), 0)), 0) for kind in TOKEN_KINDS}
        self.context_tokens = sum(tokens.values())
        micros = None
        if total.micros is not None and call.get("costUsd") is not None:
            micros = total.micros + max(round(call["costUsd"] * 1_000_000), 0)
        self.usage[model] = replace(
            total, micros=micros, **{kind: getattr(total, kind) + n for kind, n in tokens.items()}
        )
