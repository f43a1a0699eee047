"""A model agent's conversation. Every change is on disk before the next thing is done."""

import uuid
from collections.abc import Iterator
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from paperclip_kit.host import Host, Json, RunFailure
from paperclip_kit.journal import Journal
from paperclip_kit.tools.box import as_text

MAX_UNSENT = 20
MAX_RETOLD = 2000


class Conversation:
    """The exchanges so far, and what has happened since the model's last reply."""

    def __init__(self, host: Host, name: str = "") -> None:
        self.name = name or uuid.uuid4().hex
        path = host.store / "model" / f"{self.name}.jsonl"
        if name and not (name.isalnum() and path.exists()):
            raise RunFailure("session", "The earlier conversation is gone from this machine.")
        self.messages: list[ModelMessage] = []
        self._prompts: list[str] = []
        # By their place in the last reply, because some servers give every call the same id.
        self.calls: dict[int, Json] = {}
        try:
            self._journal = Journal(path)
            for entry in self._journal.entries:
                self._apply(entry)
        except ValueError as error:
            raise RunFailure("session", "The earlier conversation cannot be read.") from error

    def _apply(self, entry: Json) -> None:
        if "exchange" in entry:
            self.messages += ModelMessagesTypeAdapter.validate_python(entry["exchange"])
            self._prompts, self.calls = [], {}
        elif "prompt" in entry:
            self._prompts = list(dict.fromkeys([*self._prompts, entry["prompt"]]))[-MAX_UNSENT:]
        else:
            self.calls.setdefault(entry["call"], {}).update(entry)

    def _add(self, **entry: Any) -> None:
        self._journal.add(**entry)
        self._apply(entry)

    def add_prompt(self, text: str) -> None:
        self._add(prompt=text)

    def note_call(self, place: int, **facts: Any) -> None:
        self._add(call=place, **facts)

    def add_exchange(self, request: ModelRequest, reply: ModelResponse) -> None:
        self._add(exchange=ModelMessagesTypeAdapter.dump_python([request, reply], mode="json"))

    def delete(self) -> None:
        self._journal.delete()

    @property
    def _last_reply(self) -> ModelResponse:
        last = self.messages[-1] if self.messages else None
        return last if isinstance(last, ModelResponse) else ModelResponse([])

    @property
    def tokens(self) -> int:
        return self._last_reply.usage.total_tokens

    def unanswered(self) -> Iterator[tuple[int, ToolCallPart]]:
        for place, call in enumerate(self._last_reply.tool_calls):
            if "result" not in self.calls.get(place, {}):
                yield place, call

    def next_request(self) -> ModelRequest:
        results = [
            ToolReturnPart(
                call.tool_name,
                self.calls[place]["result"] or "(no output)",
                call.tool_call_id,
                outcome="failed" if self.calls[place]["is_error"] else "success",
            )
            for place, call in enumerate(self._last_reply.tool_calls)
        ]
        return ModelRequest([*results, *map(UserPromptPart, self._prompts)])

    def retold(self) -> str:
        """As plain text, for a summary. Tools' inputs and results are shortened."""
        lines = []
        for message in [*self.messages, self.next_request()]:
            for part in message.parts:
                match part.part_kind:
                    case "user-prompt":
                        lines.append(f"[prompt]\n{part.content}")
                    case "text":
                        lines.append(f"[you]\n{part.content}")
                    case "tool-call":
                        lines.append(f"[call {part.tool_name}]\n{as_text(part.args, MAX_RETOLD)}")
                    case "tool-return":
                        lines.append(f"[result]\n{as_text(part.content, MAX_RETOLD)}")
        return "\n\n".join(lines)
