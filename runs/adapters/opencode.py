"""OpenCode, through `opencode run --format json`."""

from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Flag, Name
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, Entry, RunRequest
from runs.adapters.commands import arguments, as_json, commented_json, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import PROVIDER_KEYS, host_settings
from runs.adapters.reading import ModelReader, micros_of


class OpenCodeConfig(ModelConfig):
    variant = Name(label=_("Variant"), **BLANKABLE)
    dangerously_skip_permissions = Flag(label=_("Use tools without asking"), **NULLABLE)


class OpenCodeReader(ModelReader):
    runtime = "OpenCode"

    def read_event(self, event: Json) -> Iterator[Entry]:
        self.session_id = event.get("sessionID", self.session_id)
        part = event.get("part", {})
        match event.get("type"):
            case "step_start":
                self.has_result = False
            case "text":
                self.summary = part["text"]
                yield Entry("message", part["text"])
            case "reasoning":
                yield Entry("thinking", part["text"])
            case "tool_use":
                state = part["state"]
                yield Entry.tool_call(part["callID"], part["tool"], state.get("input"))
                output = state.get("output") or state.get("error")
                yield Entry.tool_result(part["callID"], output, state["status"] == "error")
            case "step_finish":
                self.has_result = part.get("reason") != "tool-calls"  # there is no closing event
                self.add_call(self._usage(part))
            case "error":
                error = event["error"].get("data", {})
                text = error.get("message") or event["error"]["name"]
                self.failure = self.failed(text, error.get("statusCode"))

    def _usage(self, part: Json) -> Usage:
        tokens = part["tokens"]
        provider, _slash, model = self.notes.get("model", "").partition("/")
        return Usage(
            provider or "unknown",
            model or "unknown",
            input_tokens=tokens["input"],
            cached_input_tokens=tokens["cache"]["read"],
            cache_write_tokens=tokens["cache"]["write"],
            output_tokens=tokens["output"] + tokens.get("reasoning", 0),
            micros=micros_of(part.get("cost") or None),  # 0 is what it says when it has no price
        )


def _server(server: Json) -> Json:
    if "url" in server:
        return {"type": "remote", "oauth": False, **server}
    command = [server["command"], *server.get("args", [])]
    return {"type": "local", "command": command, "environment": server.get("env", {})}


class OpenCodeAdapter(Adapter):
    name = "opencode_local"
    label = OpenCodeReader.runtime
    config = OpenCodeConfig
    reader = OpenCodeReader
    program = "opencode"
    install_hint = "npm install -g opencode-ai"
    folder, folder_variable = ".local/share", "XDG_DATA_HOME"
    host_variables = (*PROVIDER_KEYS, "OPENCODE_API_KEY")
    models_args = ("models",)

    def command(self, request: RunRequest) -> Command:
        config, data = request.config, request.home / self.folder
        instructions, file = request.tmp / "instructions.md", request.tmp / "opencode.json"
        host = Path.home() / ".config/opencode"
        theirs = [
            host_settings(host / name, "model", "provider", parse=commented_json)
            for name in ("opencode.json", "opencode.jsonc")
        ]
        ours = {
            "instructions": [instructions],
            "mcp": {name: _server(server) for name, server in request.mcp_servers.items()},
            "skills": {"paths": [request.skills_folder] if request.skills else []},
            "permission": {"task": "deny"},  # it does not print what its sub-agents spend
            "share": "disabled",
            "snapshot": False,
        }
        settings = with_native(request, *theirs, ours)
        options = {
            "--model": config.get("model"),
            "--variant": config.get("variant"),
            "--session": request.session_id,
            "--title": "Paperclip",  # or it asks the model for one, and does not report the cost
            "--auto": config.get("dangerously_skip_permissions", True),
        }
        return Command(
            arguments(self, request, "run", "--format", "json", options=options),
            stdin=request.prompt,
            env={
                "XDG_DATA_HOME": str(data),
                "OPENCODE_CONFIG": str(file),
                "OPENCODE_DISABLE_AUTOUPDATE": "1",
                "PWD": str(request.cwd),
            },
            files={instructions: request.instructions, file: as_json(settings)},
            logins={data / "opencode/auth.json": request.host_folder / "opencode/auth.json"},
            notes={"model": config.get("model") or settings.get("model", "")},
        )
