"""An OpenClaw gateway's tools, through its `/tools/invoke` endpoint."""

import http.client
import json
import re
from contextlib import closing
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from paperclip_kit.tools.base import Json, Tool, ToolError

MAX_BYTES = 4 * 2**20


def gateway_tools(url: str, token: str, names: list[str], seconds: float) -> list[Tool]:
    """The endpoint does not describe its tools, so a model learns their arguments from errors."""
    return [
        Tool(
            re.sub(r"[^A-Za-z0-9_-]", "_", f"openclaw_{name}")[:64],
            f"OpenClaw's {name} tool. Give it the arguments that it takes there.",
            {"type": "object", "properties": {}, "additionalProperties": True},
            partial(_invoke, url, token, name, seconds),
        )
        for name in names
    ]


def _invoke(url: str, token: str, name: str, seconds: float, arguments: Json) -> Any:
    parts = urlsplit(url)
    is_secure = parts.scheme in ("https", "wss")
    kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    body = json.dumps({"tool": name, "args": arguments})
    with closing(kind(parts.netloc, timeout=seconds)) as connection:
        connection.request("POST", f"{parts.path.rstrip('/')}/tools/invoke", body, headers)
        reply = connection.getresponse()
        text = reply.read(MAX_BYTES).decode(errors="replace")
    if reply.status != 200:
        raise ToolError(f"The gateway answered {reply.status}: {text[:2000]}")
    return json.loads(text)["result"]
