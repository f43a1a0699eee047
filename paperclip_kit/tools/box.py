"""The tools that an agent's settings switch on, and the one way to use any of them."""

import inspect
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from pydantic_core import to_json

from paperclip_kit.background import in_loop, in_thread
from paperclip_kit.client import ApiError
from paperclip_kit.host import Host, Json, RunFailure, explained, import_file
from paperclip_kit.memory import Memory
from paperclip_kit.tools.base import CURRENT, Call, Tool, ToolError, as_tool, tools_in
from paperclip_kit.tools.openclaw import gateway_tools
from paperclip_kit.tools.web import fetch_page
from paperclip_kit.tools.workspace import file_tools, shell_tool

MAX_TEXT = 30_000
MAX_AUDITED = 4000


class Toolbox:
    """Loads each source of tools when it is first needed: an MCP server takes a second."""

    def __init__(self, host: Host, own: list[Tool]) -> None:
        self._host, self._config = host, host.config
        self._ask_first = set(self._config.get("ask_first", ()))
        self._waiting = dict(self._sources(own))
        self._groups, self._unreachable = set(self._waiting), False
        self._tools: dict[str, Tool] = {}
        self._numbers = count(1)

    def all(self) -> list[Tool]:
        while self._waiting:
            self._load_next()
        unknown = self._ask_first - self._tools.keys() - self._groups
        if unknown and not self._unreachable:
            # Were it a slip of the pen, the tool that was meant would run unasked.
            raise RunFailure(
                "setup",
                f"“Ask a person first” names {min(unknown)}, which is not among this agent's "
                f"tools: {', '.join(self._tools)}.",
            )
        return list(self._tools.values())

    def find(self, name: str) -> Tool | None:
        if self._ask_first:
            self.all()
        while name not in self._tools and self._waiting:
            self._load_next()
        return self._tools.get(name)

    def use(self, name: str, arguments: Json, step: int | str | None) -> Any:
        """Call a tool, whose caller has seen to any consent. Whatever goes wrong is a ToolError."""
        host, found, number = self._host, self.find(name), next(self._numbers)
        host.report("tool_call", id=number, name=name, input=arguments, step=step)
        began, failure, value = time.monotonic(), None, None
        try:
            if found is None:
                raise ToolError(f"There is no tool {name}. There are: {', '.join(self._tools)}.")
            call = Call(lambda text: host.report("tool_progress", id=number, text=text))
            value = self._within_time(found, arguments, call)
        except ToolError as error:
            failure = error
        text = as_text(str(failure) if failure else value)
        outcome = {"isError": bool(failure), "durationMs": round(1000 * (time.monotonic() - began))}
        host.report("tool_result", id=number, output=text, step=step, **outcome)
        self._audit(outcome, name=name, step=step or "", input=arguments, output=text)
        if failure:
            raise failure
        return value

    def _audit(self, outcome: Json, **told: Any) -> None:
        """The call has been made, so its result must reach the caller whatever happens here."""
        body = {key: as_text(each, MAX_AUDITED) for key, each in told.items()} | outcome
        try:
            self._host.api.post(f"/heartbeat-runs/{self._host.run_id}/tool-calls", **body)
        except (ApiError, OSError) as error:
            self._host.report("log", level="warn", text=f"This call was not audited: {error}")

    def _within_time(self, tool: Tool, arguments: Json, call: Call) -> Any:
        def work() -> Any:
            CURRENT.set(call)
            try:
                if not inspect.iscoroutine(value := tool.function(arguments)):
                    return value
                pending = in_loop(value)
                call.abort = pending.cancel
                return pending.result()
            except ToolError:
                raise
            except (Exception, SystemExit) as error:
                raise ToolError(explained(error)) from error

        seconds = self._config["tool_timeout"]
        try:
            return in_thread(work).result(seconds)
        except TimeoutError:
            fate = "was stopped" if call.abort else "may still be running"
            if call.abort:
                call.abort()
            raise ToolError(f"{tool.name} took more than {seconds} seconds and {fate}.") from None

    def _load_next(self) -> None:
        group = next(iter(self._waiting))
        try:
            loaded = self._waiting.pop(group)()
        except ToolError as error:
            if group == "paperclip":
                raise RunFailure("transient", f"Paperclip did not answer: {error}") from error
            self._unreachable = True
            self._host.report("log", level="warn", text=f"{group} gave no tools: {error}")
            return
        for each in loaded:
            asks_first = each.asks_first or not self._ask_first.isdisjoint({each.name, group})
            if each.name in self._tools:
                raise RunFailure("setup", f"Two tools are named {each.name}. Rename yours.")
            self._tools[each.name] = replace(each, asks_first=asks_first)

    def _sources(self, own: list[Tool]) -> Iterator[tuple[str, Callable[[], list[Tool]]]]:
        host, config = self._host, self._config
        servers = host.plan["mcp_servers"]
        files = config.get("tool_files", ())
        yield "python", lambda: own + [t for file in files for t in tools_in(import_file(file))]
        built_in: dict[str, Callable[[], list[Tool]]] = {
            "files": lambda: file_tools(host.workspace),
            "shell": lambda: [shell_tool(host.workspace)],
            "web": lambda: [as_tool(fetch_page)],
            "memory": lambda: _memory_tools(Memory(host.api)),
            "paperclip": lambda: _our_tools(servers["paperclip"]),
        }
        yield from ((name, load) for name, load in built_in.items() if name in config["tools"])
        if url := config.get("openclaw_url"):
            given = config.get("openclaw_token", ""), config.get("openclaw_tools", [])
            yield "openclaw", partial(gateway_tools, url, *given, config["tool_timeout"])
        for name in sorted(servers.keys() - {"paperclip"}):
            yield f"mcp:{name}", partial(_server_tools, servers[name], f"{name}_")


def _server_tools(server: Json, prefix: str) -> list[Tool]:
    from paperclip_kit.tools.mcp_servers import server_tools

    return server_tools(server, prefix)


def _our_tools(server: Json) -> list[Tool]:
    """Memory has a switch of its own."""
    return [each for each in _server_tools(server, "") if each.name != "remember"]


def _memory_tools(memory: Memory) -> list[Tool]:
    def remember(key: str, value: str) -> str:
        """Keep a short note for your later runs, on any task. An empty value forgets it."""
        if value:
            memory[key] = value
        else:
            memory.pop(key, None)
        return "Kept." if value else "Forgotten."

    def recall(key: str = "") -> Any:
        """Read one of your notes or, given no key, list their keys."""
        return memory.get(key, "There is no such note.") if key else list(memory)

    return [as_tool(remember), as_tool(recall)]


def as_text(value: Any, most: int = MAX_TEXT) -> str:
    """Its start and end, if it is long. Cuts fall between words, since half a secret would show."""
    text = value if isinstance(value, str) else to_json(value, fallback=str).decode()
    if len(text) > most:
        head = text[: most // 2].rstrip(_WORD)
        tail = text[-most // 2 :].lstrip(_WORD)
        text = f"{head}\n({len(text) - len(head) - len(tail):,} characters left out)\n{tail}"
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


_WORD = "".join(chr(code) for code in range(33, 127) if chr(code) not in "\"',<>")
