"""Code that runs inside an agent's process. It never imports Django."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paperclip_kit.functions.definition import Refused, define_agent
    from paperclip_kit.functions.run import Run
    from paperclip_kit.tools.base import ToolError, progress, tool

__all__ = ["Refused", "Run", "ToolError", "define_agent", "progress", "tool"]

# Loaded on first use, because the server and the bridges import this package and need none of it.
_HOMES = {
    "Refused": "functions.definition",
    "define_agent": "functions.definition",
    "Run": "functions.run",
    "ToolError": "tools.base",
    "progress": "tools.base",
    "tool": "tools.base",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"paperclip_kit has no {name}. It has {', '.join(__all__)}.")
    return getattr(import_module(f"paperclip_kit.{_HOMES[name]}"), name)
