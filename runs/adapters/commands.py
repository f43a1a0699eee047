"""What the adapters of command-line agents build their commands from."""

import json
import re
from typing import Any

from companies.base.api.wire import Json
from runs.adapters.base import Adapter, RunRequest

_STRING = r'("(?:[^"\\]|\\.)*")'


def arguments(adapter: Adapter, request: RunRequest, *fixed: str, options: Json) -> list[str]:
    """An option that is True stands alone, and one that is empty is left out."""
    argv = [request.config.get("command", adapter.program), *fixed]
    for option, value in options.items():
        if value:
            argv += [option] if value is True else [option, str(value)]
    return argv + request.config.get("extra_args", [])


def mcp_servers(request: RunRequest, *, local: Json | None = None, remote: Json) -> Json:
    """The servers in the form that most runtimes read, each kind with these keys added."""
    return {
        name: server | (remote if "url" in server else local or {})
        for name, server in request.mcp_servers.items()
    }


def merged(*layers: Json) -> Json:
    """Later layers win, key by key at every depth."""
    result: Json = {}
    for layer in layers:
        for key, value in layer.items():
            are_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if are_tables else value
    return result


def with_native(request: RunRequest, *layers: Json) -> Json:
    return merged(*layers, request.config.get("native_settings", {}))


def as_json(value: Json) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)


def commented_json(text: str) -> Any:
    """Reads JSON that may have comments and trailing commas."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(f"{_STRING}|{extra}", lambda found: found[1] or "", text, flags=re.DOTALL)
    return json.loads(text)
