"""Finds and signals everything that a run has started."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from uuid import UUID

import psutil

from runs.engine.spool import State


class ProcessTable:
    """The machine's processes at about one moment, read only if someone asks."""

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children = defaultdict(list)
        # Process.children() builds this same map anew at every call.
        for pid, parent in psutil._ppid_map().items():  # type: ignore[attr-defined]
            children[parent].append(pid)
        return children

    def of_run(self, run_id: UUID, state: State) -> list[psutil.Process]:
        """The run's live processes, without its wrapper and the copiers of its output."""
        if state.wrapper is None:
            return []
        # A living wrapper adopts every orphan on Linux. Otherwise only the environment tells.
        is_parent_of_all = state.is_held and sys.platform == "linux"
        found = [state.wrapper] if state.is_held else []
        found += [] if is_parent_of_all else _marked(run_id)
        for pid in found:
            found += [child for child in self._children.get(pid, ()) if child not in found]
        ours = {state.wrapper, *state.copiers} if state.is_held else set()
        processes = []
        for pid in set(found) - ours:
            with suppress(psutil.Error):
                if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    processes.append(process)
        return processes


def _marked(run_id: UUID) -> list[int]:
    return [
        process.pid
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("PAPERCLIP_RUN_ID") == str(run_id)
    ]


def send(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def memory_mb(processes: Iterable[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 2**20
