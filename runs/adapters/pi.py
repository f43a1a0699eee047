"""Pi, through `pi --mode json`."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, Name
from companies.base.api.wire import Json
from runs.adapters.base import Adapter, Command, Entry, RunRequest
from runs.adapters.commands import arguments, as_json, commented_json, mcp_servers, with_native
from runs.adapters.config import ModelConfig
from runs.adapters.host import PROVIDER_KEYS, host_settings
from runs.adapters.reading import ModelReader, micros_of


class PiConfig(ModelConfig):
    thinking = Name(label=_("Effort"), **BLANKABLE)


class PiReader(ModelReader):
    """Pi exits with 0 whatever happens. Its last message says how it went."""

    runtime = "Pi"
    noise = re.compile(
        rb'^\{"type":"(?:message_(?:start|update)|tool_execution_update|(?:turn|agent)_end)".*\n',
        re.MULTILINE,
    )

    def __init__(self, notes: Json) -> None:
        super().__init__(notes)
        self._speaker = ("unknown", "unknown")

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event.get("type"):
            case "session":
                self.session_id = event["id"]
            case "message_end" if event["message"]["role"] == "assistant":
                yield from self._read_message(event["message"])
            case "tool_execution_end":
                output = event["result"].get("content")
                yield Entry.tool_result(event["toolCallId"], output, event.get("isError"))
            case "compaction_end" if usage := event.get("result", {}).get("usage"):
                self._count(usage)
                self.context_tokens = event["result"].get("estimatedTokensAfter", 0)
            case "auto_retry_start":
                yield Entry("notice", f"Trying again: {event['errorMessage']}", level="warn")
            case "agent_settled":
                self.has_result = True

    def _read_message(self, message: Json) -> Iterator[Entry]:
        self._speaker = message["provider"], message["model"]
        self._count(message["usage"])
        has_failed = message.get("stopReason") in ("error", "aborted")
        self.failure = self.failed(message.get("errorMessage", "")) if has_failed else None
        for block in message["content"]:
            if block["type"] == "text":
                self.summary = block["text"]
                yield Entry("message", block["text"])
            elif block["type"] == "thinking":
                yield Entry("thinking", block["thinking"])
            elif block["type"] == "toolCall":
                yield Entry.tool_call(block["id"], block["name"], block["arguments"])

    def _count(self, usage: Json) -> None:
        if usage["totalTokens"]:
            call = Usage(
                *self._speaker,
                input_tokens=usage["input"],
                cached_input_tokens=usage["cacheRead"],
                cache_write_tokens=usage["cacheWrite"],
                output_tokens=usage["output"],
                micros=micros_of(usage["cost"]["total"] or None),  # 0 when it has no price
            )
            self.add_call(call)


class PiAdapter(Adapter):
    name = "pi_local"
    label = PiReader.runtime
    config = PiConfig
    reader = PiReader
    program = "pi"
    install_hint = "npm install -g @earendil-works/pi-coding-agent"
    folder, folder_variable = ".pi/agent", "PI_CODING_AGENT_DIR"
    host_variables = PROVIDER_KEYS
    models_args = ("--list-models",)

    def command(self, request: RunRequest) -> Command:
        config, folder, host = request.config, request.tmp / "pi", request.host_folder
        direct = {"exposure": "direct"}
        servers = mcp_servers(request, local=direct, remote=direct)
        defaults = host_settings(host / "settings.json", "defaultProvider", "defaultModel")
        providers = host_settings(host / "models.json", "providers", parse=commented_json)
        options = {
            "--model": config.get("model"),
            "--thinking": config.get("thinking"),
            "--append-system-prompt": folder / "instructions.md",
            "--skill": request.skills_folder if request.skills else None,
            "--session-dir": request.store / "pi",
            "--session": request.session_id,
        }
        return Command(
            arguments(self, request, "--mode", "json", "--print", options=options),
            stdin=request.prompt,
            env={"PI_CODING_AGENT_DIR": str(folder), "PI_TELEMETRY": "0"},
            files={
                folder / "instructions.md": request.instructions,
                folder / "mcp.json": as_json({"mcpServers": servers}),
                folder / "models.json": as_json({"providers": {}} | providers),
                folder / "settings.json": as_json(with_native(request, defaults)),
            },
            logins={folder / "auth.json": host / "auth.json"},
        )

    def read_models(self, output: str) -> list[str]:
        heading, *rows = [line.split() for line in output.splitlines() if line.strip()]
        return ["/".join(row[:2]) for row in rows] if heading[0] == "provider" else []
