"""Factory's Droid, through `droid exec --output-format stream-json`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, Name
from companies.base.api.wire import Json
from paperclip_kit import files
from runs.adapters.base import Adapter, Cause, Command, Entry, Failure, RunRequest
from runs.adapters.commands import arguments, as_json, commented_json, mcp_servers, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import host_settings
from runs.adapters.reading import ModelReader

# Our name for each count, then Droid's in its session file and in its output.
TOKENS = {
    "input_tokens": ("inputTokens", "input_tokens"),
    "cached_input_tokens": ("cacheReadTokens", "cache_read_input_tokens"),
    "cache_write_tokens": ("cacheCreationTokens", "cache_creation_input_tokens"),
    "output_tokens": ("outputTokens", "output_tokens"),
}


class DroidConfig(ModelConfig):
    autonomy = Name(label="Autonomy: low, medium or high", **BLANKABLE)


class DroidReader(ModelReader):
    runtime = "Droid"
    _model = "unknown"

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event.get("type"):
            case "system" if event.get("subtype") == "init":
                self.session_id = event["session_id"]
                self._model = self.notes.get("models", {}).get(event["model"], event["model"])
            case "message" if event["role"] == "assistant":
                yield Entry("message", event["text"])
            case "tool_call":
                yield Entry.tool_call(event["id"], event["toolName"], event["parameters"])
            case "tool_result":
                yield Entry.tool_result(event["id"], event.get("value"), event.get("isError"))
            case "error":  # the first says why
                self.failure = self.failure or self.failed(event["message"])
            case "completion":
                self.has_result, self.summary = True, event["finalText"]
                if not self.notes.get("resumed"):  # otherwise it may count earlier runs too
                    self._count(event["usage"])

    def poll(self) -> None:
        """The agent can write to these files, so they are read with `files`, and not believed."""
        if self.session_id and "sessions" in self.notes:
            for project, _facts in files.entries(Path(self.notes["sessions"]), 100):
                content = files.read(project / f"{self.session_id}.settings.json") or b""
                with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError):
                    self._count(json.loads(content)["tokenUsage"])

    def _count(self, session: Json) -> None:
        before = self.notes.get("before", {})
        for kind, names in TOKENS.items():
            seen = [int(session.get(name, 0)) for name in names]
            known = self.session_state.get(kind, before.get(kind, 0))
            self.session_state[kind] = min(max(known, *seen), 10**10)
        added = {kind: self.session_state[kind] - before.get(kind, 0) for kind in TOKENS}
        self.usage[self._model] = Usage("factory", self._model, **added)

    def explain_exit(self, exit_code: int | None, stderr: str) -> Failure:
        if self.notes.get("resumed") and not self.session_id:  # it says nothing at all
            return Failure(Cause.SESSION, "Droid could not continue its conversation.")
        return super().explain_exit(exit_code, stderr)


class DroidAdapter(Adapter):
    name = "droid_local"
    label = DroidReader.runtime
    config = DroidConfig
    reader = DroidReader
    program = "droid"
    install_hint = "https://docs.factory.ai/cli"
    folder_variable = "FACTORY_HOME_OVERRIDE"  # it names the folder above .factory
    host_variables = ("FACTORY_API_KEY",)

    def command(self, request: RunRequest) -> Command:
        home, sessions = request.tmp / "droid", request.store / "droid"
        folder, host = home / ".factory", request.host_folder / ".factory"
        theirs = host_settings(host / "settings.json", "customModels", parse=commented_json)
        settings = with_native(request, theirs, {"blockOnMcpLoad": True})
        servers = mcp_servers(request, local={"type": "stdio"}, remote={"type": "http"})
        options = {
            "--output-format": "stream-json",
            "--model": request.config.get("model"),
            "--auto": request.config.get("autonomy", "high"),
            "--append-system-prompt-file": folder / "instructions.md",
            "--session-id": request.session_id,
        }
        return Command(
            arguments(self, request, "exec", options=options),
            stdin=request.prompt,
            env={"FACTORY_HOME_OVERRIDE": str(home), "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
            files={
                folder / "instructions.md": request.instructions,
                folder / "settings.json": as_json(settings),
                folder / "mcp.json": as_json({"mcpServers": servers}),
            },
            links={folder / "sessions": sessions, folder / "skills": request.skills_folder},
            notes={
                "sessions": str(sessions),
                "resumed": bool(request.session_id),
                "before": request.session_state,
                "models": {m.get("id"): m.get("model") for m in settings.get("customModels", [])},
            },
        )
