"""Claude Code, through `claude --print --output-format stream-json`."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name, Whole
from companies.base.api.wire import Json
from runs.adapters.base import (
    Adapter,
    Cause,
    Command,
    Entry,
    Failure,
    ModelConfig,
    Reader,
    RunRequest,
)
from runs.adapters.causes import provider_failure

LABEL = "Claude Code"
# The CLI refuses --dangerously-skip-permissions under root, and takes a list instead.
TOOLS = "Bash,Edit,Write,Read,Glob,Grep,NotebookEdit,WebFetch,WebSearch,Task,Skill"
_TOKENS = {
    "input_tokens": ("input_tokens", "inputTokens"),
    "cached_input_tokens": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "cache_write_tokens": ("cache_creation_input_tokens", "cacheCreationInputTokens"),
    "output_tokens": ("output_tokens", "outputTokens"),
}


class ClaudeConfig(ModelConfig):
    effort = Name(label=gettext_lazy("Effort"), **BLANKABLE)
    max_turns_per_run = Whole(label=gettext_lazy("Most turns in a run"), **NULLABLE)
    dangerously_skip_permissions = Flag(label=gettext_lazy("Use tools without asking"), **NULLABLE)
    chrome = Flag(label=gettext_lazy("Use Chrome"), **NULLABLE)


def _tokens(usage: Json) -> dict[str, int]:
    return {kind: int(usage.get(a) or usage.get(b) or 0) for kind, (a, b) in _TOKENS.items()}


class ClaudeReader(Reader):
    noise = re.compile(rb'^\{"type":"stream_event","event":\{"type":"content_block_.*\n', re.M)

    def __init__(self, notes: Json) -> None:
        super().__init__(notes)
        self._model = "unknown"
        self._calls: dict[str, tuple[str, Json]] = {}  # by message id: its model and usage
        self._streaming = ""
        self._resets_at: datetime | None = None

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event.get("type"), event.get("subtype"):
            case "system", "init":
                self.session_id = event.get("session_id", "")
                self._model = event.get("model", self._model)
                self.has_result = False
            case "system", "api_retry":
                text = f"The provider answered {event.get('error_status')}. Trying again."
                yield Entry("notice", text, level="warn")
            case "rate_limit_event", _:
                limit = event.get("rate_limit_info", {})
                if limit.get("status") == "rejected" and limit.get("resetsAt"):
                    self._resets_at = datetime.fromtimestamp(limit["resetsAt"], UTC)
            case "stream_event", _:
                self._read_stream(event["event"])
            case "assistant", _:
                self._note_call(event["message"])
                yield from self._entries(event["message"])
            case "user", _:
                yield from self._entries(event["message"])
            case "result", _:
                self._read_result(event)

    def _read_stream(self, event: Json) -> None:
        if event["type"] == "message_start":
            self._streaming = event["message"]["id"]
            self._note_call(event["message"])
        elif event["type"] == "message_delta" and self._streaming in self._calls:
            self._calls[self._streaming][1].update(event.get("usage", {}))
            self._streaming = ""
            self._add_up_calls()

    def _note_call(self, message: Json) -> None:
        """A streamed call is counted when it ends: only then is its output count right."""
        call_id = message.get("id") or str(len(self._calls))
        model = message.get("model", self._model)
        if call_id not in self._calls and model != "<synthetic>" and message.get("usage"):
            self._calls[call_id] = (model, dict(message["usage"]))
            self.context_tokens = sum(_tokens(message["usage"]).values())
            if call_id != self._streaming:
                self._add_up_calls()

    def _add_up_calls(self) -> None:
        for model in {model for model, _usage in self._calls.values()}:
            calls = [_tokens(usage) for used, usage in self._calls.values() if used == model]
            self._set_total(model, {kind: sum(call[kind] for call in calls) for kind in _TOKENS})

    def _set_total(self, model: str, tokens: Json, dollars: float | None = None) -> None:
        self.usage[model] = Usage(
            "anthropic",
            model,
            micros=None if dollars is None else round(dollars * 1_000_000),
            billing_type=self.notes.get("billing_type", "unknown"),
            **tokens,
        )

    def _entries(self, message: Json) -> Iterator[Entry]:
        for block in message["content"] if isinstance(message.get("content"), list) else ():
            match block.get("type"):
                case "text" if message.get("role", "assistant") == "assistant":
                    yield Entry("message", block["text"])
                case "thinking" if block.get("thinking"):
                    yield Entry("thinking", block["thinking"])
                case "tool_use":
                    call = {key: block.get(key) for key in ("id", "name", "input")}
                    yield Entry("tool_call", block["name"], call)
                case "tool_result":
                    output = block.get("content", "")
                    if isinstance(output, list):
                        output = "\n".join(part.get("text", "") for part in output)
                    result = {"id": block["tool_use_id"], "isError": bool(block.get("is_error"))}
                    yield Entry("tool_result", output, result)

    def _read_result(self, result: Json) -> None:
        self.has_result = True
        self._streaming = ""
        # `modelUsage` and `total_cost_usd` cover the whole session, earlier runs included.
        is_first = not self.notes.get("resumed")
        by_model = result.get("model_usage_since_last_result")
        if by_model is None:
            by_model = result.get("modelUsage") if is_first else None
        if by_model is None and not self._calls and result.get("usage"):
            cost = result.get("total_cost_usd") if is_first else None
            by_model = {self._model: result["usage"] | {"costUSD": cost}}
        for name, usage in (by_model or {}).items():
            is_guess = usage.get("costBasis") == "unknown"
            model = self._as_called(name)
            self._set_total(model, _tokens(usage), None if is_guess else usage.get("costUSD"))

        text = result.get("result") or " ".join(result.get("errors", []))
        if result.get("subtype") == "error_max_budget_usd":
            self.failure = Failure(Cause.BUDGET, _("The budget is spent."))
        elif result.get("subtype") == "error_max_turns":
            self.failure = Failure(Cause.TURN_LIMIT, _("The run used all its turns."))
        elif result.get("is_error") or result.get("subtype", "success") != "success":
            self.failure = provider_failure(LABEL, text, result.get("api_error_status"))
            self.failure.retry_at = self._resets_at or self.failure.retry_at
        else:
            self.summary, self.session_id = text, result.get("session_id", self.session_id)

    def _as_called(self, name: str) -> str:
        """The result names a model as it was asked for; each call, as the provider knows it."""
        if name in self.usage:
            return name
        stem = name.partition("[")[0]
        return next((model for model in self.usage if model.startswith(stem)), stem)

    def conclude(self, exit_code: int | None, stdout: str, stderr: str) -> Failure | None:
        if self._streaming:
            self._add_up_calls()
        if self.has_result:
            return super().conclude(exit_code, stdout, stderr)
        if exit_code == 0:
            return Failure(Cause.NO_RESULT, _("%(runtime)s gave no result.") % {"runtime": LABEL})
        return provider_failure(LABEL, stderr[-500:] or f"It exited with code {exit_code}.")


class ClaudeAdapter(Adapter):
    name = "claude_local"
    label = LABEL
    config = ClaudeConfig
    reader = ClaudeReader
    host_variables = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_OAUTH_TOKEN",
    )

    def command(self, request: RunRequest) -> Command:
        config = request.config
        instructions = request.tmp / "instructions.md"
        argv = [config.get("command", "claude"), "--print", "--verbose"]
        argv += ["--output-format", "stream-json", "--include-partial-messages"]
        argv += ["--append-system-prompt-file", str(instructions)]
        if config.get("dangerously_skip_permissions", True):
            is_root = os.geteuid() == 0
            argv += [f"--allowedTools={TOOLS}" if is_root else "--dangerously-skip-permissions"]
        remaining = request.remaining_micros
        options = {
            "--model": config.get("model"),
            "--effort": config.get("effort"),
            "--max-turns": config.get("max_turns_per_run"),
            "--resume": request.session_id,
            "--max-budget-usd": remaining and f"{remaining / 1_000_000:.6f}",
        }
        for option, value in options.items():
            argv += [option, str(value)] if value else []
        argv += ["--chrome"] if config.get("chrome") else []

        has_key = bool(request.env.keys() & {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"})
        host_folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        login = {request.home / ".claude/.credentials.json": host_folder / ".credentials.json"}
        return Command(
            argv + config.get("extra_args", []),
            stdin=request.prompt,
            env={
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_MAX_RETRIES": "2",
                "CLAUDE_CODE_TMPDIR": str(request.tmp),
            },
            files={instructions: request.instructions},
            logins={} if has_key else login,
            notes={
                "resumed": bool(request.session_id),
                "billing_type": "metered_api" if has_key else "subscription_included",
            },
        )
