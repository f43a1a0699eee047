"""Claude Code, through `claude --print --output-format stream-json`."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name, Whole
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Cause, Command, Entry, Failure, RunRequest
from runs.adapters.commands import arguments, as_json, mcp_servers
from runs.adapters.config import ModelConfig
from runs.adapters.host import loan_of, login_file
from runs.adapters.reading import ModelReader, micros_of, out_of_turns

KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
LOGIN = ".credentials.json"
# The CLI refuses --dangerously-skip-permissions under root, and takes a list instead.
TOOLS = "Bash,Edit,Write,Read,Glob,Grep,NotebookEdit,WebFetch,WebSearch,Agent,Skill"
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


class ClaudeReader(ModelReader):
    runtime = "Claude Code"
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
            micros=micros_of(dollars),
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
                    yield Entry.tool_call(block.get("id"), block["name"], block.get("input"))
                case "tool_result":
                    output = block.get("content")
                    yield Entry.tool_result(block["tool_use_id"], output, block.get("is_error"))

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
            self.failure = out_of_turns()
        elif result.get("is_error") or result.get("subtype", "success") != "success":
            self.failure = self.failed(text, result.get("api_error_status"))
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
        return super().conclude(exit_code, stdout, stderr)


class ClaudeAdapter(Adapter):
    name = "claude_local"
    label = ClaudeReader.runtime
    config = ClaudeConfig
    reader = ClaudeReader
    program = "claude"
    install_hint = "npm install -g @anthropic-ai/claude-code"
    folder, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    host_variables = (*KEYS, "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN")
    models = ("sonnet", "opus", "haiku")  # each means the newest of its family

    def command(self, request: RunRequest) -> Command:
        instructions, servers = request.tmp / "instructions.md", request.tmp / "mcp.json"
        settings, added = request.tmp / "settings.json", request.store / "claude"
        folder = request.home / ".claude"
        has_key = any(map(request.env.get, KEYS))
        env = {
            "CLAUDE_CONFIG_DIR": str(folder),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "2",
            "CLAUDE_CODE_TMPDIR": str(request.tmp),
        }
        login = request.host_folder / LOGIN
        if not has_key and (found := login_file(login)):
            # Runs then share the lock under which Claude Code renews its token.
            env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = str(loan_of(found).copy.parent)
        named = mcp_servers(request, remote={"type": "http"})
        if "paperclip" in named:  # or every run spends a request on searching for our tools
            named["paperclip"]["alwaysLoad"] = True
        options = {
            "--append-system-prompt-file": instructions,
            "--mcp-config": servers,
            "--strict-mcp-config": True,
            "--settings": settings,
            "--add-dir": added if request.skills else None,
        }
        return Command(
            arguments(self, request, "--print", "--verbose", options=options | _options(request)),
            stdin=request.prompt,
            env=env,
            files={
                instructions: request.instructions,
                servers: as_json({"mcpServers": named}),
                settings: as_json(request.config.get("native_settings", {})),
            },
            links={added / ".claude/skills": request.skills_folder} if request.skills else {},
            logins={} if has_key else {folder / LOGIN: login},
            notes={
                "resumed": bool(request.session_id),
                "billing_type": "metered_api" if has_key else "subscription_included",
            },
        )

    def warnings(self, request: RunRequest) -> list[str]:
        warning = _(
            "%(name)s is set, so runs are billed to that API key and not to a Claude subscription. "
            "To use the subscription, remove the variable."
        )
        return [warning % {"name": name} for name in KEYS if request.env.get(name)]


def _options(request: RunRequest) -> Json:
    config, remaining = request.config, request.remaining_micros
    is_free, is_root = config.get("dangerously_skip_permissions", True), os.geteuid() == 0
    allowed = [f"mcp__{name}" for name in request.mcp_servers] + ([TOOLS] if is_free else [])
    return {
        "--allowedTools": ",".join(allowed),
        "--dangerously-skip-permissions": is_free and not is_root,
        "--model": config.get("model"),
        "--effort": config.get("effort"),
        "--max-turns": config.get("max_turns_per_run"),
        "--resume": request.session_id,
        "--max-budget-usd": remaining and f"{remaining / 1_000_000:.6f}",
        "--chrome": config.get("chrome"),
        "--output-format": "stream-json",
        "--include-partial-messages": True,
    }
