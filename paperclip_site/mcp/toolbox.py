"""What a tool is, and how one is described and used."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from companies.base.api.bodies import Body
from companies.base.api.failures import describe
from companies.base.api.schemas import accepted
from companies.base.api.wire import Json, dumps
from companies.base.errors import Missing
from companies.org.actor import Actor
from paperclip_site.mcp.caller import Caller

F = TypeVar("F", bound=Callable[..., Any])

MAX_REPLY = 60_000


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    arguments: type[Body]
    only_reads: bool


class Toolbox:
    def __init__(self) -> None:
        self._tools: dict[str, Tool] = {}

    def add(self, arguments: type[Body], *, only_reads: bool = False) -> Callable[[F], F]:
        """The function takes a `Caller` and the arguments. The model reads its docstring."""

        def register(function: F) -> F:
            self._tools[function.__name__] = Tool(function, arguments, only_reads)
            return function

        return register

    def descriptions(self) -> list[Json]:
        return [
            {
                "name": name,
                "description": " ".join((inspect.getdoc(tool.function) or "").split()),
                "inputSchema": accepted(tool.arguments(), brief=True),
                **({"annotations": {"readOnlyHint": True}} if tool.only_reads else {}),
            }
            for name, tool in self._tools.items()
        ]

    def use(self, actor: Actor, name: str, arguments: Json) -> tuple[str, bool]:
        """The text of the reply, and whether it is a refusal."""
        try:
            if name not in self._tools:
                raise Missing(f"There is no such tool. Use one of: {', '.join(self._tools)}.")
            tool = self._tools[name]
            reply = tool.function(Caller(actor), **tool.arguments.parse(arguments))
        except Exception as error:
            status, body = describe(error)
            return f"{status}: {body['error']}", True
        text = reply if isinstance(reply, str) else dumps(_without_nulls(reply)).decode()
        if len(text) > MAX_REPLY:
            text = f"{text[:MAX_REPLY]}\n(Cut short. Ask for less, or fetch all of it with curl.)"
        return text, False


def _without_nulls(reply: Any) -> Any:
    """Only a row's own fields: what lies deeper may be somebody's data."""
    if isinstance(reply, list):
        return [_without_nulls(row) for row in reply]
    if isinstance(reply, dict):
        return {key: value for key, value in reply.items() if value is not None}
    return reply
