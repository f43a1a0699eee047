"""Durable steps: what has finished is not done again, and can be undone."""

import inspect
import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from pydantic_core import to_json

from paperclip_kit.host import explained

Undo = Callable[[Any], Any]

current_step: ContextVar[str | None] = ContextVar("step", default=None)


class Steps:
    def __init__(
        self, finished: dict[str, Any], keep: Callable[..., None], report: Callable[..., None]
    ) -> None:
        self.finished, self._keep, self._report = finished, keep, report
        self._named: set[str] = set()
        self._undos: dict[str, Undo] = {}

    def take(self, name: str, work: Callable[[], Any], undo: Undo | None) -> Any:
        if self._is_to_do(name):
            mark = current_step.set(name)
            try:
                self._finish(name, work())
            finally:
                current_step.reset(mark)
                self._named.remove(name)
        return self._result(name, undo)

    async def take_async(self, name: str, work: Callable[[], Any], undo: Undo | None) -> Any:
        if self._is_to_do(name):
            mark = current_step.set(name)
            try:
                value = work()
                self._finish(name, await value if inspect.isawaitable(value) else value)
            finally:
                current_step.reset(mark)
                self._named.remove(name)
        return self._result(name, undo)

    def _is_to_do(self, name: str) -> bool:
        if name in self._named:
            raise ValueError(f"Two steps are named {name!r}. Give each a name of its own.")
        self._named.add(name)
        if name in self.finished:
            self._report("notice", text=f"Step “{name}” was finished by an earlier run.")
        return name not in self.finished

    def _finish(self, name: str, value: Any) -> None:
        result = to_json(value).decode()
        self._keep(step=name, result=result)
        self.finished[name] = result
        self._report("notice", text=f"Step “{name}” is finished.")

    def _result(self, name: str, undo: Undo | None) -> Any:
        """Always by way of JSON, so that a first run and a retry see the same."""
        self._named.add(name)
        if undo:
            self._undos[name] = undo
        return json.loads(self.finished[name])

    def undo_all(self) -> None:
        """Latest first. One that fails does not keep the others from running."""
        import asyncio

        for name in reversed([name for name in self.finished if name in self._undos]):
            try:
                undone = self._undos.pop(name)(json.loads(self.finished[name]))
                if inspect.iscoroutine(undone):
                    asyncio.run(undone)
            except Exception as error:
                text = f"Step “{name}” could not be undone. {explained(error)}"
                self._report("log", level="error", text=text)
            else:
                self._keep(step=name, result=None)
                del self.finished[name]
                self._report("notice", text=f"Step “{name}” is undone.")
