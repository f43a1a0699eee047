"""What a tool is, and how a function becomes one."""

import inspect
import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

Json = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])

_MARK = "paperclip_asks_first"
_SECTION = re.compile(r"^(?:(?:Args|Arguments|Parameters|Returns|Raises):$|:param )", re.MULTILINE)


class ToolError(Exception):
    """A tool could not do what it was asked. A model is given the message."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json
    function: Callable[[Json], Any]
    asks_first: bool = False


@dataclass
class Call:
    """A call under way. Its tool sets `abort` to what stops the work when time runs out."""

    progress: Callable[[str], None] = lambda text: None
    abort: Callable[[], object] | None = None


CURRENT: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    return CURRENT.get(Call())


def progress(text: str) -> None:
    """From inside a tool, tell the run's transcript how it is going."""
    current_call().progress(text)


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, ask_first: bool) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, ask_first: bool = False) -> Any:
    """Offer a function as a tool. With `ask_first`, a person must allow each call."""

    def mark(function: F) -> F:
        setattr(function, _MARK, ask_first)
        return function

    return mark(function) if function else mark


def tools_in(module: ModuleType) -> list[Tool]:
    members = filter(inspect.isfunction, vars(module).values())
    return [as_tool(each) for each in dict.fromkeys(members) if hasattr(each, _MARK)]


def as_tool(function: Any) -> Tool:
    adapter: TypeAdapter[Any] = TypeAdapter(function)
    parameters, docstring = adapter.json_schema(), inspect.getdoc(function) or ""
    for name, schema in parameters.get("properties", {}).items():
        schema.pop("title", None)
        named = rf"^( +|:param ){name}(?: \(.*?\))?: (.+(?:\n(?:\1 +|(?= )(?!\1) +).+)*)"
        if found := re.search(named, docstring, re.MULTILINE):
            schema["description"] = " ".join(found[2].split())

    def call(arguments: Json) -> Any:
        try:
            return adapter.validate_python(arguments)
        except ValidationError as error:
            raise ToolError(problems_of(error)) from None

    description = _SECTION.split(docstring)[0].strip()
    return Tool(function.__name__, description, parameters, call, getattr(function, _MARK, False))


def problems_of(error: ValidationError) -> str:
    """Without the values, which may be secret."""
    problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()[:20])
    return " ".join(problem.removeprefix(": ") for problem in problems)
