"""The built-in model agent, and what it shares with Python agents: a provider, and tools."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from companies.base.api.bodies import BLANKABLE, NULLABLE, Choice, Flag, Items, Name, Whole
from companies.base.api.wire import Json
from companies.vault.bindings import Binding
from runs.adapters.base import Adapter, Cause, Command, Entry, Failure, RunRequest
from runs.adapters.commands import as_json
from runs.adapters.config import Address, Config, McpServers
from runs.adapters.gateways import address
from runs.adapters.reports import ReportReader, kit_program


@dataclass(frozen=True)
class Provider:
    label: Any
    variable: str  # where `env` may hold the key instead
    key_starts: tuple[str, ...] = ()
    model: str = ""
    url: str = ""


PROVIDERS = {
    "anthropic": Provider("Anthropic", "ANTHROPIC_API_KEY", ("sk-ant-",), "claude-sonnet-5-6"),
    "openai": Provider("OpenAI", "OPENAI_API_KEY", ("sk-proj-", "sk-svcacct-"), "gpt-6.1-terra"),
    "google": Provider("Google Gemini", "GEMINI_API_KEY", ("AIza",), "gemini-3.8-flash"),
    "openrouter": Provider(
        "OpenRouter", "OPENROUTER_API_KEY", ("sk-or-",), url="https://openrouter.ai/api/v1"
    ),
    "compatible": Provider(gettext_lazy("Another that speaks OpenAI's protocol"), ""),
}
PROVIDER_NAMES = {name: each.label for name, each in PROVIDERS.items()}
TOOLS = {
    "paperclip": gettext_lazy("Tasks, documents and requests"),
    "memory": gettext_lazy("Its own notes"),
    "files": gettext_lazy("Files in its folder"),
    "web": gettext_lazy("Reading public web pages"),
    "shell": gettext_lazy("Running commands"),
}
DEFAULTS: Json = {
    "tools": ["paperclip", "memory", "files"],
    "tool_timeout": 120,
    "max_steps": 50,
    "summarise_at_tokens": 100_000,
}
SHORTEST_KEY = 8  # a local server's placeholder, such as "ollama", is no secret
_LEVELS = ("debug", "info", "warn", "error")


class Labelled(Choice):
    """A choice that forms can show in words."""

    def __init__(self, labels: Json, **options: Any) -> None:
        super().__init__(labels, **options)
        self.choices = list(labels.items())


class KitConfig(Config):
    api_key = Binding(label=gettext_lazy("The provider's key"), **NULLABLE)
    provider = Labelled(PROVIDER_NAMES, label=gettext_lazy("Provider"), **BLANKABLE)
    model = Name(label=gettext_lazy("Model"), **BLANKABLE)
    base_url = Address(label=gettext_lazy("The provider's address"), **BLANKABLE)
    tools = Items(
        Labelled(TOOLS), label=gettext_lazy("Tools"), initial=DEFAULTS["tools"], **NULLABLE
    )
    ask_first = Items(
        Name(),
        label=gettext_lazy("Ask a person first before using"),
        help_text=gettext_lazy("Tools such as write_file, or whole groups such as web."),
        **NULLABLE,
    )
    tool_files = Items(
        Name(max_length=4000), label=gettext_lazy("Python files with more tools"), **NULLABLE
    )
    tool_timeout = Whole(1, label=gettext_lazy("Time limit for a tool (seconds)"), **NULLABLE)
    mcp_servers = McpServers(label=gettext_lazy("MCP servers"), **NULLABLE)
    openclaw_url = Address(
        ("http", "https", "ws", "wss"), label=gettext_lazy("OpenClaw gateway"), **BLANKABLE
    )
    openclaw_token = Binding(label=gettext_lazy("The gateway's token"), **NULLABLE)
    openclaw_tools = Items(Name(), label=gettext_lazy("The gateway's tools to offer"), **NULLABLE)
    max_output_tokens = Whole(1, label=gettext_lazy("Longest reply (tokens)"), **NULLABLE)
    debug = Flag(label=gettext_lazy("Show each request to the model, and its reply"), **NULLABLE)
    dangerously_allow_insecure_remote_http = Flag(
        label=gettext_lazy("Send tokens to another machine unencrypted"), **NULLABLE
    )


class ModelAgentConfig(KitConfig):
    max_steps = Whole(1, 10_000, label=gettext_lazy("Most steps in a run"), **NULLABLE)
    summarise_at_tokens = Whole(1000, label=gettext_lazy("Summarise past (tokens)"), **NULLABLE)
    fallback_model = Name(label=gettext_lazy("Model to use when rate-limited"), **BLANKABLE)
    instructions_file_path = Name(
        max_length=4000, label=gettext_lazy("File with more instructions"), **BLANKABLE
    )
    max_session_tokens = Whole(label=gettext_lazy("Start afresh past (tokens)"), **NULLABLE)


class KitReader(ReportReader):
    """Adds the entries `log`, `metric` and `waiting`, and a tool call's step and duration."""

    def read_event(self, event: Json) -> Iterator[Entry]:
        match event["paperclip"]:
            case "log":
                level = event["level"] if event["level"] in _LEVELS else "info"
                yield Entry("log", str(event["text"]), dict(event.get("fields", {})), level)
            case "metric":
                name, value = str(event["name"])[:100], float(event["value"])
                yield Entry("metric", name, {"name": name, "value": value})
            case "tool_progress":
                yield Entry("tool_progress", str(event["text"]), {"id": event["id"]})
            case "waiting":
                yield Entry("waiting", str(event["text"]))
            case _:
                more = {key: event[key] for key in ("step", "durationMs") if key in event}
                for entry in super().read_event(event):
                    yield replace(entry, payload=entry.payload and entry.payload | more)


def model_access(config: Json) -> Json:
    """The provider, key, address and model. A key is never sent to a provider on a guess."""
    env, key = config.get("env", {}), config.get("api_key", "").strip()
    clues = (
        name
        for name, each in PROVIDERS.items()
        if (key.startswith(each.key_starts) if key else each.variable in env)
    )
    name = config.get("provider") or next(clues, "compatible" if "base_url" in config else "")
    if not name:
        problem = _("The key does not show whose it is. Choose the provider.")
        raise Failure(Cause.SETUP, problem if key else _("Give this agent a provider's key."))
    provider = PROVIDERS[name]
    key, model = key or env.get(provider.variable, "").strip(), config.get("model", provider.model)
    if not (key or "base_url" in config or name == "compatible"):
        raise Failure(Cause.SETUP, _("Give this agent a provider's key."))
    if not (key.isascii() and key.isprintable()):
        raise Failure(Cause.SETUP, _("The key holds characters that no key has. Paste it again."))
    url = provider.url
    if "base_url" in config or name == "compatible":
        url = address(config, "base_url", carries_token=bool(key))
    if not model:
        raise Failure(Cause.SETUP, _("Name the model to use."))
    return {"provider": name, "model": model, "api_key": key or "none", "base_url": url or None}


def kit_command(argv: list[str], request: RunRequest, config: Json, **plan: Any) -> Command:
    """Keys travel on standard input, never in the environment, where a shell could read them."""
    if "openclaw_url" in config:
        address(config, "openclaw_url")
    config = DEFAULTS | config
    plan |= {
        "config": {name: value for name, value in config.items() if name not in ("env", "input")},
        "path": request.tmp / "prompt",
        "home": request.home / ".paperclip",
        "store": request.store,
        "mcp_servers": request.mcp_servers,
        "is_trial": request.is_trial,
    }
    key = config.get("api_key") or ""
    hides_key = len(key) >= SHORTEST_KEY and "shell" in config["tools"]
    withheld = frozenset(name for name, text in request.env.items() if hides_key and key in text)
    env = {"PYDANTIC_DISABLE_PLUGINS": "1"}  # looking for them reads every installed package
    return Command(argv, stdin=as_json(plan), env=env, withheld=withheld)


class ModelAdapter(Adapter):
    name = "model"
    label = gettext_noop("A model, by API key")
    config = ModelAgentConfig
    reader = KitReader
    models = tuple(each.model for each in PROVIDERS.values() if each.model)

    def command(self, request: RunRequest) -> Command:
        return kit_command(
            kit_program("model.loop"),
            request,
            request.config | model_access(request.config),
            prompt=request.prompt,
            instructions=request.instructions,
            session=request.session_id,
            skills=request.skills_folder,
        )
