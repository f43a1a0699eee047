"""Launches a program as a run would be, confined, and waits for it. No run is recorded."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings

from runs.engine import processes
from runs.engine.folders import tmp_folder
from runs.engine.launch_plan import LaunchPlan
from runs.engine.processes import ProcessTable
from runs.engine.spawn import spawn
from runs.engine.spool import STREAMS, Spool

MAX_OUTPUT = 8 * 2**20
ABANDONED_SECONDS = 600
ENDING_SECONDS = 5


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None  # None if it had to be stopped
    stdout: str
    stderr: str


def _folder() -> Path:
    return Path(settings.HOME, "jobs")


class ConfinedJob(Spool):
    """Its spools lie apart from those of runs, where the supervisor would clear them away."""

    def __init__(self, job_id: UUID) -> None:
        super().__init__(job_id)
        self._stem = f"{_folder()}/{job_id}."
        self.tmp = tmp_folder(job_id)

    def perform(self, plan: LaunchPlan, seconds: float, most: int = MAX_OUTPUT) -> Outcome:
        """It is stopped when its time is up, or when it has printed more than `most` bytes."""
        with self.claim() as state:
            spawn(plan, self, state)
        deadline = time.monotonic() + seconds
        while (now := self.state()).exit_code is None and now.is_held:
            if time.monotonic() > deadline or sum(map(self.size, STREAMS)) > most:
                break
            time.sleep(0.01)
        self.stop(plan.terms.least_grace_sec)
        stdout, stderr = (self.read(name, 0, most).decode(errors="replace") for name in STREAMS)
        return Outcome(now.exit_code, stdout, stderr)

    def stop(self, grace_seconds: float = 0) -> None:
        kill_at = time.monotonic() + grace_seconds
        deadline = kill_at + ENDING_SECONDS
        processes.send(ProcessTable().of_run(self.run_id, self.state()), signal.SIGTERM)
        while time.monotonic() < deadline:
            alive = ProcessTable().of_run(self.run_id, self.state())
            if not (alive or any(map(self.is_held, STREAMS))):
                break
            if time.monotonic() >= kill_at:
                processes.send(alive, signal.SIGKILL)
            time.sleep(0.01)
        if (state := self.state()).is_held and state.wrapper:
            with suppress(ProcessLookupError):
                os.kill(state.wrapper, signal.SIGKILL)


@contextmanager
def confined_job() -> Iterator[ConfinedJob]:
    made = ConfinedJob(uuid4())
    for folder in (_folder(), made.tmp):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield made
    finally:
        made.remove()


def clear_abandoned() -> None:
    """End what was under way in a process of ours that was killed."""
    for path in _folder().glob("*.state"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                left = ConfinedJob(UUID(path.stem))
                left.stop()
                left.remove()
