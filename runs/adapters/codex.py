"""Codex, through `codex exec --json`."""

import json
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from django.utils.translation import gettext_lazy as _

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, Entry, Failure, RunRequest
from runs.adapters.commands import arguments, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import host_settings, login_file
from runs.adapters.reading import ModelReader, Tail

_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
_PROVIDER_SETTINGS = ("model", "model_provider", "model_providers", "openai_base_url")


class CodexConfig(ModelConfig):
    model_reasoning_effort = Name(label=_("Effort"), **BLANKABLE)
    search = Flag(label=_("Search the web"), **NULLABLE)
    fast_mode = Flag(label=_("Fast mode"), **NULLABLE)
    dangerously_bypass_approvals_and_sandbox = Flag(
        label=_("Turn off Codex's own sandbox"), **NULLABLE
    )


def _counts(usage: Json) -> Counter[str]:
    return Counter({name: min(int(usage.get(name) or 0), 10**10) for name in _COUNTS})


class CodexReader(ModelReader):
    """Codex prints only the whole thread's tokens, at the end. Each request is in its rollout."""

    runtime = "Codex"

    def __init__(self, notes: Json) -> None:
        super().__init__(notes)
        self._rollouts = Tail(notes.get("sessions", ""), notes.get("since", 0))
        self._model = notes.get("model") or "unknown"
        self._before = self._thread = _counts(notes.get("before", {}))
        self._itemised: Counter[str] = Counter()  # the part of the thread that the rollout showed
        self._by_model: dict[str, Counter[str]] = defaultdict(Counter)

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event.get("type"):
            case "thread.started":
                self.session_id = event["thread_id"]
                if self.session_id != self.notes.get("resumed"):
                    self._before = self._thread = Counter()
            case "item.started" if call := _call(event["item"]):
                yield call
            case "item.completed":
                yield from self._completed(event["item"])
            case "error":
                yield Entry("notice", event["message"], level="warn")
            case "turn.completed":
                self.has_result = True
                self._thread = self._thread | _counts(event["usage"])
                self.poll()
            case "turn.failed":
                self.has_result = True
                self.failure = self.failed(event["error"]["message"])

    def _completed(self, item: Json) -> Iterator[Entry]:
        is_error = item.get("status") in ("failed", "declined")
        match item["type"]:
            case "agent_message":
                self.summary = item["text"]
                yield Entry("message", item["text"])
            case "reasoning":
                yield Entry("thinking", item["text"])
            case "command_execution":
                yield Entry.tool_result(item["id"], item["aggregated_output"], is_error)
            case "mcp_tool_call":
                output = (item.get("result") or {}).get("content")
                error = (item.get("error") or {}).get("message")
                yield Entry.tool_result(item["id"], output or error, is_error)
            case "file_change" | "web_search":
                given = item.get("changes") or item.get("query")
                yield Entry.tool_call(item["id"], item["type"], given)
            case "error":
                yield Entry("notice", item["message"], level="warn")

    def poll(self) -> None:
        if not self.session_id:
            return
        for record in self._rollouts.records(b'"token_usage_record"', b'"turn_context"'):
            with suppress(KeyError, TypeError, ValueError, AttributeError, OverflowError):
                self._read_record(record)
        totals = dict(self._by_model)
        if rest := self._thread - self._before - self._itemised:
            totals[self._model] = totals.get(self._model, Counter()) + rest
        for model, counts in totals.items():
            whole, read, written, output = (counts[name] for name in _COUNTS)
            self.usage[model] = Usage(
                "openai",
                model,
                input_tokens=max(whole - read - written, 0),
                cached_input_tokens=read,
                cache_write_tokens=written,
                output_tokens=output,
                billing_type=self.notes.get("billing_type", "unknown"),
            )
        self.session_state = {"thread": dict(self._thread)}

    def _read_record(self, record: Json) -> None:
        payload = record["payload"]
        if record["type"] == "turn_context":
            self._model = str(payload["model"])
            return
        call = _counts(payload["usage"])
        if payload["thread_id"] == self.session_id:
            thread = _counts(payload["thread_token_usage"])
            if thread <= self._before + self._itemised:
                return  # of an earlier run, or read before
            self._thread = self._thread | thread
            self._itemised += call
            self._model = str(payload["model"])
            self.context_tokens = call["input_tokens"] + call["output_tokens"]
        elif datetime.fromisoformat(record["timestamp"]).timestamp() < self.notes["since"]:
            return  # otherwise it is a sub-agent's
        self._by_model[str(payload["model"])] += call


def _call(item: Json) -> Entry | None:
    if item["type"] == "command_execution":
        return Entry.tool_call(item["id"], "shell", {"command": item["command"]})
    if item["type"] == "mcp_tool_call":
        name = f"{item['server']}.{item['tool']}"
        return Entry.tool_call(item["id"], name, item.get("arguments"))
    return None


class CodexAdapter(Adapter):
    name = "codex_local"
    label = CodexReader.runtime
    config = CodexConfig
    reader = CodexReader
    program = "codex"
    install_hint = "npm install -g @openai/codex"
    folder, folder_variable = ".codex", "CODEX_HOME"
    host_variables = ("OPENAI_API_KEY", "CODEX_API_KEY", "OPENAI_BASE_URL")
    models_args = ("debug", "models")

    def command(self, request: RunRequest) -> Command:
        import tomli_w

        config, folder, sessions = request.config, request.tmp / "codex", request.store / "codex"
        login = request.host_folder / "auth.json"
        key = request.env.get("CODEX_API_KEY") or config.get("env", {}).get("OPENAI_API_KEY")
        if not (key or login_file(login)):
            key = request.env.get("OPENAI_API_KEY")
        saved = {} if key else _saved_login(request)
        billing = "subscription_included" if saved.get("tokens") else "unknown"
        options = {
            "--model": config.get("model"),
            # Codex's own sandbox needs privileges that a confined run does not have.
            "--dangerously-bypass-approvals-and-sandbox": config.get(
                "dangerously_bypass_approvals_and_sandbox", True
            ),
        }
        argv = arguments(self, request, "exec", "--json", "--skip-git-repo-check", options=options)
        settings = _settings(request)
        # Codex makes no helper programs if its folder is inside the temporary one.
        scratch = request.tmp / "tmp"
        return Command(
            argv + (["resume", request.session_id, "-"] if request.session_id else ["-"]),
            stdin=request.prompt,
            env={"CODEX_HOME": str(folder), "TMPDIR": str(scratch)}
            | ({"CODEX_API_KEY": key} if key else {}),
            files={folder / "config.toml": tomli_w.dumps(settings), scratch / ".keep": ""},
            links={folder / "sessions": sessions, folder / "skills/company": request.skills_folder},
            logins={} if key else {folder / "auth.json": login},
            notes={
                "sessions": str(sessions),
                "since": time.time(),
                "model": config.get("model") or settings.get("model"),
                "resumed": request.session_id,
                "before": request.session_state.get("thread", {}),
                "billing_type": "metered_api" if key or saved.get("OPENAI_API_KEY") else billing,
            },
        )

    def read_models(self, output: str) -> list[str]:
        return [
            each["slug"] for each in json.loads(output)["models"] if each["visibility"] == "list"
        ]


def _saved_login(request: RunRequest) -> Json:
    with suppress(Failure):  # Codex itself says what is wrong with it
        return host_settings(request.host_folder / "auth.json", "tokens", "OPENAI_API_KEY")
    return {}


def _settings(request: RunRequest) -> Json:
    config = request.config
    chosen = {
        "openai_base_url": request.env.get("OPENAI_BASE_URL"),
        "model_reasoning_effort": config.get("model_reasoning_effort"),
        "web_search": config.get("search") and "live",
        "service_tier": config.get("fast_mode") and "fast",
    }
    servers = {
        name: {("http_headers" if key == "headers" else key): item for key, item in server.items()}
        for name, server in request.mcp_servers.items()
    }
    if "paperclip" in servers:  # or every run spends a request on searching for our tools
        servers["paperclip"]["omit_tools_from"] = ["deferred"]
    ours = {
        "developer_instructions": request.instructions,
        "mcp_servers": servers,
        "mcp_optional_startup_grace_ms": 30_000,  # or it begins without a server that is slow
        "features": {"omit_skill_descriptions": False},  # they say when to use each
        "sandbox_mode": "workspace-write",
        "sandbox_workspace_write": {"network_access": True},  # or it could not reach our API
        "shell_environment_policy": {"ignore_default_excludes": True},  # they hide the run's token
        "analytics": {"enabled": False},
        "check_for_update_on_startup": False,
    }
    host = request.host_folder / "config.toml"
    return with_native(
        request,
        host_settings(host, *_PROVIDER_SETTINGS, parse=tomllib.loads),
        ours | {name: value for name, value in chosen.items() if value},
    )
