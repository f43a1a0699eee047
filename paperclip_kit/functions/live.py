"""A Python agent's run under a real server. Whatever is slow to import waits until it is used."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import MutableMapping
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from paperclip_kit.functions.run import Run
from paperclip_kit.functions.steps import Steps, current_step
from paperclip_kit.host import Host, Json, RunFailure
from paperclip_kit.journal import Journal
from paperclip_kit.tools.base import tools_in

if TYPE_CHECKING:
    from paperclip_kit.model.provider import MeteredModel
    from paperclip_kit.tools.box import Toolbox


class Waiting(BaseException):
    """Ends the run until a person answers. An agent's `except Exception` does not catch it."""

    def __init__(self, tool: str, card: str) -> None:
        super().__init__(f"Waiting for a person to allow {tool}.")
        self.card = card


class LiveRun(Run):
    def __init__(self, host: Host, module: ModuleType) -> None:
        self._host, self._module = host, module
        self.id, self.task_id, self.workspace = host.run_id, host.task_id, host.workspace
        self.agent_id = os.environ["PAPERCLIP_AGENT_ID"]
        self.company_id = os.environ["PAPERCLIP_COMPANY_ID"]
        trigger = host.plan["trigger"]
        folder = host.home / "triggers" if trigger else host.store / "steps"
        self._path = folder / f"{trigger or 'steps'}.jsonl"
        self._asked: Counter[str] = Counter()
        self._loading = threading.Lock()

    @cached_property
    def api(self) -> Any:
        return self._host.api

    @cached_property
    def memory(self) -> MutableMapping[str, Any]:  # type: ignore[override]
        from paperclip_kit.memory import Memory

        return Memory(self.api)

    @cached_property
    def steps(self) -> Steps:  # type: ignore[override]
        latest = {each["step"]: each["result"] for each in self._journal.entries if "step" in each}
        finished = {name: result for name, result in latest.items() if result is not None}
        return Steps(finished, self._journal.add, self._report)

    @cached_property
    def _journal(self) -> Journal:
        journal = Journal(self._path)
        if self._host.plan["starts_afresh"] and not any("card" in e for e in journal.entries):
            journal.clear()
        return journal

    def forget_steps(self) -> None:
        if self._path.exists():
            self._journal.delete()

    @cached_property
    def _toolbox(self) -> "Toolbox":
        from paperclip_kit.tools.box import Toolbox

        return Toolbox(self._host, tools_in(self._module))

    @cached_property
    def _model(self) -> "MeteredModel":
        if "provider" not in self._host.config:
            raise RunFailure("setup", "This agent asks a model. Give it a key in its settings.")
        from paperclip_kit.model.provider import MeteredModel

        return MeteredModel(self._host)

    def _report(self, kind: str, /, **fields: Any) -> None:
        self._host.report(kind, **fields)

    def _ask(self, prompt: str, instructions: str) -> str:
        with self._loading:
            model = self._model
        return model.ask(prompt, instructions)

    def _use_tool(self, name: str, arguments: Json) -> Any:
        with self._loading:
            tool = self._toolbox.find(name)
        if tool and tool.asks_first:
            return self._use_if_allowed(name, arguments)
        return self._toolbox.use(name, arguments, current_step.get())

    def _use_if_allowed(self, name: str, arguments: Json) -> Any:
        """One yes is good for one call with exactly these arguments, so the call is a step."""
        from paperclip_kit.tools import consent

        shown, step = to_jsonable_python(arguments), current_step.get()
        digest = hashlib.sha256(
            json.dumps([step, name, shown], sort_keys=True).encode()
        ).hexdigest()
        self._asked[digest] += 1
        call = f"{name} {digest[:16]} {self._asked[digest]}"

        def make() -> Any:
            card = next((e["card"] for e in self._journal.entries if e.get("call") == call), None)
            if card is None:
                card = consent.ask(self._host, name, shown)
                self._journal.add(call=call, card=card)
            if not consent.is_allowed(self._host, card):
                raise Waiting(name, card)
            return self._toolbox.use(name, arguments, step)

        return self.steps.take(call, make, None)
