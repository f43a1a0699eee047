"""Runs a Python agent with no server: `output = my_agent(request, OfflineRun())`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from paperclip_kit.functions.run import Run
from paperclip_kit.functions.steps import Steps
from paperclip_kit.host import Json
from paperclip_kit.tools.base import ToolError


class OfflineRun(Run):
    """Notes what the function does in `logs`, `metrics`, `calls` and `prompts`.

    `tools` stand in for the real ones by name, `answers` are the model's in turn, and `api`
    stands in for the API client.
    """

    def __init__(
        self,
        *,
        memory: Json | None = None,
        tools: Mapping[str, Callable[..., Any]] | None = None,
        answers: Iterable[str] = (),
        workspace: Path | None = None,
        api: Any = None,
        task_id: str | None = None,
    ) -> None:
        self.id = self.agent_id = self.company_id = "offline"
        self.api, self.task_id, self.workspace = api, task_id, workspace or Path.cwd()
        self.memory = {} if memory is None else memory
        self.logs: list[Json] = []
        self.metrics: dict[str, list[float]] = defaultdict(list)
        self.calls: list[tuple[str, Json]] = []
        self.prompts: list[str] = []
        self._tools, self._answers = tools or {}, list(answers)
        self.steps = Steps({}, lambda **entry: None, self._report)

    def retry(self) -> "OfflineRun":
        """The same run as its retry would find it, with the finished steps."""
        self.steps = Steps(self.steps.finished, lambda **entry: None, self._report)
        return self

    def cancel(self) -> None:
        """Run the undos, as a person's Stop would."""
        self.steps.undo_all()

    def _report(self, kind: str, /, **fields: Any) -> None:
        if kind == "log":
            self.logs.append(fields)
        elif kind == "metric":
            self.metrics[fields["name"]].append(fields["value"])

    def _use_tool(self, name: str, arguments: Json) -> Any:
        self.calls.append((name, arguments))
        if name not in self._tools:
            raise LookupError(f"Give OfflineRun a stand-in: tools={{{name!r}: ...}}.")
        try:
            return self._tools[name](**arguments)
        except Exception as error:
            raise ToolError(str(error)) from error

    def _ask(self, prompt: str, instructions: str) -> str:
        self.prompts.append(prompt)
        if not self._answers:
            raise LookupError("Give OfflineRun one more of the model's answers: answers=[...].")
        return self._answers.pop(0)
