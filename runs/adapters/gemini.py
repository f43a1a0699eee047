"""Gemini CLI, through `gemini --output-format stream-json`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from django.utils.translation import gettext_lazy as _

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name, Whole
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, Entry, Failure, RunRequest
from runs.adapters.commands import arguments, as_json, commented_json, mcp_servers, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import host_settings
from runs.adapters.reading import ModelReader, Tail, out_of_turns
from runs.adapters.reports import kit_program

# It exits with the provider's HTTP status, modulo 256.
_STATUS_BY_EXIT = {status % 256: status for status in (401, 402, 403, 404, 429, 500, 502, 503, 504)}


class GeminiConfig(ModelConfig):
    approval_mode = Name(label=_("Approval mode"), **BLANKABLE)
    yolo = Flag(label=_("Use tools without asking"), **NULLABLE)
    sandbox = Flag(label=_("Use Gemini's own sandbox"), **NULLABLE)
    max_turns_per_run = Whole(label=_("Most turns in a run"), **NULLABLE)


def _usage(model: str, whole_input: int, cached: int, total: int) -> Usage:
    """Its own count of output leaves out thinking, which is billed as output."""
    fresh, cached, output = (
        min(max(int(n), 0), 10**10) for n in (whole_input - cached, cached, total - whole_input)
    )
    return Usage(
        "google", model, input_tokens=fresh, cached_input_tokens=cached, output_tokens=output
    )


class GeminiReader(ModelReader):
    runtime = "Gemini CLI"

    def __init__(self, notes: Json) -> None:
        super().__init__(notes)
        self._chats = Tail(notes.get("chats", ""), notes.get("since", 0))
        self._counted: set[str] = set()
        self._error = ""  # the last, unless the work went on after it

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event.get("type"):
            case "init":
                self.session_id = event["session_id"]
            case "message" if event["role"] == "assistant":
                self.summary, self._error = event["content"], ""
                yield Entry("message", event["content"])
            case "tool_use":
                self._error = ""
                yield Entry.tool_call(event["tool_id"], event["tool_name"], event["parameters"])
            case "tool_result":
                output = event.get("output") or event.get("error", {}).get("message")
                yield Entry.tool_result(event["tool_id"], output, event["status"] != "success")
            case "error":
                self._error = event["message"]
                yield Entry("notice", event["message"], level="warn")
            case "result":
                self.poll()
                self._read_result(event)

    def _read_result(self, result: Json) -> None:
        self.has_result = True
        for model, n in result.get("stats", {}).get("models", {}).items():
            if n["total_tokens"]:
                self.usage[model] = _usage(model, n["input_tokens"], n["cached"], n["total_tokens"])
        error = result.get("error", {})
        if error.get("type") == "FatalTurnLimitedError":
            self.failure = out_of_turns()
        elif result["status"] != "success" or self._error:  # it calls giving up on a loop success
            self._error = error.get("message", self._error)
            self.failure = self.failed(self._error)

    def poll(self) -> None:
        for message in () if self.has_result else self._chats.records(b'"tokens"'):
            with suppress(KeyError, TypeError, ValueError, OverflowError):
                is_new = (
                    datetime.fromisoformat(message["timestamp"]).timestamp() >= self.notes["since"]
                )
                if is_new and message["id"] not in self._counted:
                    n = message["tokens"]
                    self.add_call(
                        _usage(str(message["model"]), n["input"], n["cached"], n["total"])
                    )
                    self._counted.add(message["id"])

    def conclude(self, exit_code: int | None, stdout: str, stderr: str) -> Failure | None:
        if self._error and exit_code in _STATUS_BY_EXIT:
            return self.failed(self._error, _STATUS_BY_EXIT[exit_code])
        return super().conclude(exit_code, stdout, stderr)


class GeminiAdapter(Adapter):
    name = "gemini_local"
    label = GeminiReader.runtime
    config = GeminiConfig
    reader = GeminiReader
    program = "gemini"
    install_hint = "npm install -g @google/gemini-cli"
    folder_variable = "GEMINI_CLI_HOME"  # it names the folder above .gemini
    host_variables = (
        "GEMINI_API_KEY",
        "GOOGLE_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_CLOUD_LOCATION",
        "GOOGLE_GENAI_USE_VERTEXAI",
    )
    models = ("auto", "gemini-3.1-pro-preview", "gemini-2.5-pro", "gemini-2.5-flash")

    def command(self, request: RunRequest) -> Command:
        config, home, chats = request.config, request.tmp / "gemini", request.store / "gemini"
        folder, host = home / ".gemini", request.host_folder / ".gemini"
        has_key = bool(request.env.get("GEMINI_API_KEY"))
        theirs = host_settings(host / "settings.json", "security", parse=commented_json)
        auth = (
            {"selectedType": "gemini-api-key"}
            if has_key
            else theirs.get("security", {}).get("auth")
        )
        ours = {
            "security": {"auth": auth or {}},
            "mcpServers": mcp_servers(request, remote={"type": "http"}),
            "model": {"maxSessionTurns": config.get("max_turns_per_run") or -1},
            "general": {"maxAttempts": 3, "enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        options = {
            "--output-format": "stream-json",
            "--model": config.get("model"),
            "--approval-mode": config.get("approval_mode") or (config.get("yolo", True) and "yolo"),
            "--sandbox": config.get("sandbox"),
            "--resume": request.session_id,
        }
        return Command(
            arguments(self, request, "--skip-trust", options=options),
            through=kit_program("gemini"),
            stdin=request.prompt,
            env={"GEMINI_CLI_HOME": str(home), "NO_BROWSER": "1"},
            files={
                folder / "GEMINI.md": request.instructions,
                folder / "settings.json": as_json(with_native(request, ours)),
            },
            links={folder / "tmp": chats, folder / "skills": request.skills_folder},
            logins={} if has_key else {folder / "oauth_creds.json": host / "oauth_creds.json"},
            notes={"chats": str(chats), "since": time.time()},
        )
