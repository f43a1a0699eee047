"""A data folder that holds one generated company, and the processes that work on it."""

import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.server import PAPERCLIP, Server

REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Size:
    name: str
    agents: int
    tasks: int


SMALL, LARGE = Size("small", 10, 200), Size("large", 500, 100_000)


@dataclass
class Finished:
    output: str
    has_failed: bool
    clock_ms: float
    cpu_ms: float
    peak_mb: float


class Installation(Server):
    def __init__(self, scratch: Path, data: Path | None = None) -> None:
        super().__init__(scratch, PYTHONPATH=str(REPOSITORY))
        self.data = data or self.home
        self.env["PAPERCLIP_HOME"] = str(self.data)

    def build(self, size: Size, seed: int) -> None:
        """Unless an earlier run did."""
        if not (is_built := (self.data / "built").exists()):
            shutil.rmtree(self.data, ignore_errors=True)
        self.need("migrate", "-v0")
        if not is_built:
            self.call("seeding.company.build", agents=size.agents, tasks=size.tasks, seed=seed)
            (self.data / "built").touch()

    def run(self, *arguments: Any) -> Finished:
        """Run a command to its end, with no time limit."""
        began = time.perf_counter()
        with subprocess.Popen(
            [PAPERCLIP, *map(str, arguments)],
            env=self.env,
            cwd=self.user_home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            output = process.stdout.read()
            _pid, process.returncode, used = os.wait4(process.pid, 0)
        clock, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
        failed = process.returncode != 0
        return Finished(output.strip(), failed, 1000 * clock, 1000 * cpu, used.ru_maxrss / 1024)

    def need(self, *arguments: Any) -> Finished:
        finished = self.run(*arguments)
        if finished.has_failed:
            raise SystemExit(finished.output)
        return finished

    def call(self, function: str, **values: Any) -> Finished:
        """Call a function of this benchmark in a process that has loaded Django on this data."""
        module, _, name = function.rpartition(".")
        source = f"from benchmarks.wide.{module} import {name}; {name}(**{values!r})"
        return self.need("shell", "--no-imports", "-v0", "-c", source)
