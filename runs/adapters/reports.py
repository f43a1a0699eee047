"""How a script or a kit program reports: lines of JSON that start with `{"paperclip":`."""

import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import paperclip_kit
from agents.budgets.usage import TOKEN_KINDS, Usage
from companies.base.api.wire import Json, camel
from runs.adapters.base import Cause, Entry, Failure, Reader
from runs.adapters.causes import provider_failure
from runs.adapters.reading import micros_of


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
                yield Entry.tool_call(event.get("id"), event["name"], event.get("input"))
            case "tool_result":
                yield Entry.tool_result(event.get("id"), event.get("output"), event.get("isError"))
            case "usage":
                self._read_usage(event)
            case "session":
                self.session_id = str(event["id"])
            case "result":
                self.has_result = True
                self.summary, self.output = str(event.get("summary", "")), event.get("output")
            case "failure":
                self.has_result = True
                self.failure = self._failure(event)

    def _read_usage(self, event: Json) -> None:
        tokens: Json = {kind: max(int(event.get(camel(kind)) or 0), 0) for kind in TOKEN_KINDS}
        usage = Usage(
            str(event.get("provider") or "unknown"),
            str(event.get("model") or "unknown"),
            micros=micros_of(event.get("costUsd")),
            **tokens,
        )
        if event.get("isTotal"):
            self.usage[usage.model] = usage
            self.context_tokens = int(event.get("contextTokens") or self.context_tokens)
        else:
            self.add_call(usage)

    def _failure(self, event: Json) -> Failure:
        message = str(event["message"])
        if event.get("runtime"):  # the message is a provider's, and says its own cause
            return provider_failure(str(event["runtime"]), message, event.get("status"))
        cause = Cause(event["cause"]) if event.get("cause") in list(Cause) else Cause.EXIT
        retry_at = event.get("retryAt") and datetime.fromisoformat(event["retryAt"])
        return Failure(cause, message, retry_at.astimezone() if retry_at else None)
