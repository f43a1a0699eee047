"""Cursor's agent, through `agent -p`. Never run against the real one."""

from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, Name
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, Entry, RunRequest
from runs.adapters.commands import arguments, as_json
from runs.adapters.config import ModelConfig
from runs.adapters.reading import ModelReader


class CursorConfig(ModelConfig):
    mode = Name(label=_("Mode"), **BLANKABLE)


class CursorReader(ModelReader):
    runtime = "Cursor"

    def read_event(self, event: Json) -> Iterator[Entry]:
        self.session_id = event.get("session_id", self.session_id)
        match event.get("type"), event.get("subtype"):
            case "assistant", _:
                for block in event["message"]["content"]:
                    if block["type"] == "text":
                        yield Entry("message", block["text"])
            case "tool_call", "started":
                name, call = next(iter(event["tool_call"].items()))
                yield Entry.tool_call(event["call_id"], name, call.get("args"))
            case "tool_call", "completed":
                result = next(iter(event["tool_call"].values())).get("result", {})
                yield Entry.tool_result(event["call_id"], as_json(result), "success" not in result)
            case "result", _:
                self._read_result(event)

    def _read_result(self, result: Json) -> None:
        self.has_result = True
        if result.get("is_error"):
            self.failure = self.failed(result.get("result", ""))
        else:
            self.summary = result.get("result", "")
        if usage := result.get("usage"):
            model = self.notes.get("model") or "auto"
            self.usage[model] = Usage(
                "cursor",
                model,
                input_tokens=usage.get("inputTokens", 0),
                cached_input_tokens=usage.get("cacheReadTokens", 0),
                cache_write_tokens=usage.get("cacheWriteTokens", 0),
                output_tokens=usage.get("outputTokens", 0),
            )


class CursorAdapter(Adapter):
    name = "cursor"
    label = CursorReader.runtime
    config = CursorConfig
    reader = CursorReader
    program = "agent"
    install_hint = "https://cursor.com/docs/cli/installation"
    folder, folder_variable = ".config", "XDG_CONFIG_HOME"
    host_variables = ("CURSOR_API_KEY",)
    models = ("auto",)

    def command(self, request: RunRequest) -> Command:
        config, folder = request.config, request.home / self.folder
        options = {
            "--output-format": "stream-json",
            "--workspace": request.cwd,
            "--model": config.get("model"),
            "--mode": config.get("mode"),
            "--resume": request.session_id,
        }
        skills = [f"Skill {slug}: {_main_file(request, slug)}" for slug in request.skills]
        opening = [] if request.session_id else [request.instructions, *skills]
        servers, values = _by_variable(request.mcp_servers)
        return Command(
            arguments(self, request, "-p", "--yolo", "--approve-mcps", options=options),
            stdin="\n\n".join([*opening, request.prompt]),
            env={"XDG_CONFIG_HOME": str(folder), **values},
            files={request.home / ".cursor/mcp.json": as_json({"mcpServers": servers})},
            logins={folder / "cursor/auth.json": request.host_folder / "cursor/auth.json"},
            notes={"model": config.get("model")},
        )


def _main_file(request: RunRequest, slug: str) -> Path:
    return request.skills_folder / slug / "SKILL.md"


def _by_variable(servers: dict[str, Json]) -> tuple[Json, dict[str, str]]:
    """Cursor reads its servers from the home, which outlives the run. So values go by name."""
    values: dict[str, str] = {}

    def named(item: object) -> object:
        if isinstance(item, dict):
            return {key: named(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return list(map(named, item))
        variable = f"PAPERCLIP_MCP_{len(values)}"
        values[variable] = str(item)
        return f"${{env:{variable}}}"

    return {name: named(server) for name, server in servers.items()}, values
