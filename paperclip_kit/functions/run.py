"""What a Python agent's function can do. `LiveRun` and `OfflineRun` supply the outside world."""

import json
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, MutableMapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from paperclip_kit.functions.log import Log
from paperclip_kit.functions.steps import Steps, Undo, current_step
from paperclip_kit.functions.task import Task
from paperclip_kit.host import Json, RunFailure
from paperclip_kit.tools.base import problems_of


class Run(ABC):
    """In an async agent, await `step`, `tool` and `ask_model`."""

    id: str
    agent_id: str
    company_id: str
    task_id: str | None
    workspace: Path
    api: Any
    memory: MutableMapping[str, Any]
    steps: Steps

    @cached_property
    def log(self) -> Log:
        return Log(self._report, self._context)

    @cached_property
    def task(self) -> Task | None:
        return Task(self.api, self.task_id) if self.task_id else None

    def metric(self, name: str, value: float) -> None:
        """Add a point to the chart of this name on the run's page."""
        if not math.isfinite(value):
            raise ValueError(f"The metric {name} must be a finite number.")
        self._report("metric", name=name, value=float(value))

    def step(self, name: str, work: Callable[[], Any], undo: Undo | None = None) -> Any:
        """Do the work once, however often the run is retried, and return its result as JSON data.

        If a person stops the run, `undo` is called with that result.
        """
        return (self.steps.take_async if _is_async() else self.steps.take)(name, work, undo)

    def tool(self, name: str, /, **arguments: Any) -> Any:
        """Use one of the agent's tools. Raises ToolError if it fails."""
        return _off_the_loop(partial(self._use_tool, name, arguments))

    def ask_model(
        self, prompt: str, *, instructions: str = "", output: type[BaseModel] | None = None
    ) -> Any:
        """The model's answer, as text or as an instance of `output`."""
        if output is None:
            return _off_the_loop(partial(self._ask, prompt, instructions))
        return _off_the_loop(partial(self._ask_for, output, prompt, instructions))

    def _ask_for(self, output: type[BaseModel], prompt: str, instructions: str) -> BaseModel:
        schema = json.dumps(output.model_json_schema())
        instructions += f"\n\nAnswer with only a JSON object that fits this schema: {schema}"
        for _attempt in range(2):
            answer = self._ask(prompt, instructions.strip())
            try:
                return output.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
            except ValidationError as error:
                problem = problems_of(error)
                prompt += f"\n\nYou answered:\n{answer}\n\nThat does not fit. {problem}"
        raise RunFailure("exit_code", f"The model gave no valid {output.__name__}. {problem}")

    def _context(self) -> Json:
        known = {"runId": self.id, "agentId": self.agent_id, "taskId": self.task_id}
        return {key: each for key, each in (known | {"step": current_step.get()}).items() if each}

    @abstractmethod
    def _report(self, kind: str, /, **fields: Any) -> None: ...

    @abstractmethod
    def _use_tool(self, name: str, arguments: Json) -> Any: ...

    @abstractmethod
    def _ask(self, prompt: str, instructions: str) -> str: ...


def _is_async() -> bool:
    """A sync agent does not pay for importing asyncio."""
    return "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop() is not None


def _off_the_loop(work: Callable[[], Any]) -> Any:
    if not _is_async():
        return work()
    import asyncio

    from paperclip_kit.background import in_thread

    async def awaited() -> Any:
        return await asyncio.wrap_future(in_thread(work))

    return awaited()
