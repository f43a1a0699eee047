"""Each MCP tool, used by the busiest agent from inside a run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.wide.doors.visit import Door, Refused, Visit
from paperclip_site.mcp.tools import toolbox
from runs.authentication import actor_of_token

_USES: dict[str, list[dict[str, Any]]] = {
    "find_tasks": [{}, {"q": "review customer"}, {"status": "todo,blocked", "assignee": "me"}],
    "update_task": [{"priority": "high"}],
    "api": [{"method": "GET", "path": "companies/{company}/dashboard"}],
}


def tool_doors(visit: Visit) -> Iterator[Door]:
    for tool in toolbox.descriptions():
        name, required = tool["name"], tool["inputSchema"].get("required", [])
        kind = "reading tool" if "annotations" in tool else "writing tool"
        for arguments in _USES.get(name, [dict.fromkeys(required, "notes")]):
            label = " ".join([name, *arguments])
            yield Door(kind, label, [partial(_use, visit, name, arguments)])


def _use(visit: Visit, name: str, arguments: dict[str, Any]) -> bytes:
    actor = actor_of_token(visit.agent.token, str(visit.agent.run_id))
    text, is_refused = toolbox.use(actor, name, arguments)
    if is_refused:
        raise Refused(text)
    return text.encode()
