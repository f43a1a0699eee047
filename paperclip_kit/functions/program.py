"""The program that runs a Python agent or, in a trial, tells its input and output."""

import gc
import json
import os
import signal
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from paperclip_kit.functions.definition import AgentFunction
from paperclip_kit.functions.live import LiveRun, Waiting
from paperclip_kit.host import Host, Json, RunFailure, explained, import_file

MAX_OUTPUT_BYTES = 2 * 2**20
MAX_DEPTH = 20
MAX_COMMENT = 8000
# After any other stop, such as a pause or a time limit, the finished steps are of use to a retry.
GIVEN_UP = ("cancelled", "issue_cancelled", "agent_terminated")


class Stopped(BaseException):
    """The supervisor wants the run to end."""


def find_agent(module: ModuleType, name: str | None) -> AgentFunction:
    found = {each.name: each for each in vars(module).values() if type(each) is AgentFunction}
    if name in found:
        return found[name]
    if not name and len(found) == 1:
        return found.popitem()[1]
    file = Path(module.__file__ or "").name
    if not found:
        raise RunFailure("setup", f"No function in {file} is marked with @define_agent.")
    raise RunFailure("setup", f"Set the function to one of those in {file}: {', '.join(found)}.")


def _stop(*_signal: object) -> NoReturn:
    raise Stopped


def _perform(agent: AgentFunction, request: str, run: LiveRun) -> Any:
    if not agent.is_async:
        signal.signal(signal.SIGTERM, _stop)
        return agent(request, run)
    import asyncio

    runner = asyncio.Runner()
    loop = runner.get_loop()
    work = loop.create_task(agent(request, run))

    def stop(*_signal: object) -> None:
        loop.call_soon_threadsafe(work.cancel)
        if asyncio.current_task(loop):  # blocking code would never see the cancellation
            _stop()

    signal.signal(signal.SIGTERM, stop)
    try:
        output = loop.run_until_complete(work)
    except asyncio.CancelledError:
        _stop()
    runner.close()  # not after a stop, when waiting for its threads would hold up the undos
    return output


def _output_of(host: Host, agent: AgentFunction, run: LiveRun) -> Json:
    try:
        text = _perform(agent, json.dumps(host.plan["input"]), run).model_dump_json(by_alias=True)
    except RunFailure:
        raise
    except (Exception, SystemExit) as error:
        raise RunFailure("exit_code", explained(error)) from error
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # what is left is brief, and must be whole
    if len(text.encode()) > MAX_OUTPUT_BYTES:
        problem = "The output is larger than 2 MiB. Write it to a file or a document instead."
        raise RunFailure("exit_code", problem)
    _check_storable(output := json.loads(text))
    return output


def _check_storable(value: Any, depth: int = 0) -> None:
    """The server would keep these as null."""
    if depth > MAX_DEPTH:
        raise RunFailure("exit_code", f"The output is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, int | float) and abs(value) >= 2**63:
        raise RunFailure("exit_code", "A number in the output is 2⁶³ or more. Return it as text.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_storable(item, depth + 1)


def _finish_task(run: LiveRun, output: Json) -> None:
    if run.task is None or run.task.is_left_open:
        return
    now = run.api.get(f"/issues/{run.task.id}")
    if (now["status"], now["assigneeAgentId"]) == ("in_progress", run.agent_id):
        shown = json.dumps(output, indent=2, ensure_ascii=False)
        is_short = len(shown) <= MAX_COMMENT
        run.task.finish(
            f"```json\n{shown}\n```" if is_short else "The output is on the run's page."
        )


def _resume_triggers(host: Host) -> bool:
    """A person's answer wakes the agent as such, not the trigger that was waiting for it.

    Returns whether that was all that this run was woken for.
    """
    notes = [host.home / "waiting" / str(card) for card in host.plan["decided"]]
    waiting = [note for note in notes if note.exists()]
    for note in waiting:
        host.api.post(f"/heartbeat-runs/{note.read_text()}/resume")
    return len(waiting) == len(notes) > 0


def run_agent(host: Host, module: ModuleType, agent: AgentFunction) -> None:
    if _resume_triggers(host):
        host.report("result", summary="Passed a person's answer to the trigger that awaited it.")
        return
    run = LiveRun(host, module)
    try:
        output = _output_of(host, agent, run)
    except Waiting as waiting:
        if host.plan["trigger"]:
            (host.home / "waiting").mkdir(exist_ok=True)
            (host.home / "waiting" / waiting.card).write_text(host.run_id)
        host.report("waiting", text=str(waiting))
        host.report("result", summary=str(waiting))
    except Stopped:
        if not (reason := host.standing()["stopReason"]):
            raise RunFailure("process_lost", "The run was ended from outside.") from None
        if reason in GIVEN_UP:
            run.steps.undo_all()
            if not host.plan["trigger"]:
                run.forget_steps()
        sys.stderr.flush()
        os._exit(128 + signal.SIGTERM)  # a thread of the agent's may still be at work
    else:
        _finish_task(run, output)
        host.report("result", output=output)
        run.forget_steps()


def main() -> None:
    gc.freeze()  # or exiting would look through all that has been imported
    host = Host()
    with host.reporting_failure():
        module = import_file(host.config["file"])
        agent = find_agent(module, host.config.get("function"))
        if host.plan["is_trial"]:
            host.report("result", output=agent.signature())
        else:
            run_agent(host, module, agent)


if __name__ == "__main__":
    main()
