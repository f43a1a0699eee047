"""Asks a person to allow one tool call: on the run's task or, without one, as a request."""

import json
import textwrap

from paperclip_kit.host import Host, Json
from paperclip_kit.tools.base import ToolError

MAX_SHOWN = 19_000


def ask(host: Host, name: str, arguments: Json) -> str:
    """Returns the id of the card. Deciding it wakes the agent."""
    shown = textwrap.indent(json.dumps(arguments, indent=2, ensure_ascii=False), "    ")
    if len(shown) > MAX_SHOWN:
        raise ToolError("A person must read this call first, and it is too long. Split it up.")
    title, details = f"May I use {name}?", f"It would be given exactly this:\n\n{shown}"
    if not host.task_id:
        request = {"title": title, "summary": details}
        path = f"{host.company}/approvals"
        return host.api.post(path, type="request_board_approval", payload=request)["id"]
    return host.api.post(
        f"/issues/{host.task_id}/interactions",
        kind="request_confirmation",
        resolverPolicy="human_only",
        continuationPolicy="wake_assignee",
        payload={"version": 1, "prompt": title, "detailsMarkdown": details},
    )["id"]


def is_allowed(host: Host, card_id: str) -> bool:
    """False while nobody has answered. Any answer but yes raises ToolError."""
    if host.task_id:
        cards = host.api.get(f"/issues/{host.task_id}/interactions")
        card: Json = next((each for each in cards if each["id"] == card_id), {"status": "gone"})
        reason = (card.get("result") or {}).get("reason")
    else:
        card = host.api.get(f"/approvals/{card_id}")
        reason = card["decisionNote"]
    if card["status"] not in ("pending", "accepted", "approved"):
        refusal = f"A person did not allow this call ({card['status']}), so it was not made."
        raise ToolError(f"{refusal} They said: {reason}" if reason else refusal)
    return card["status"] != "pending"
