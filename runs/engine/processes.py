"""Finds and signals everything that a run has started."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from uuid import UUID

import psutil

from runs.engine.spool import State

_Identity = tuple[int, int]  # a process id, and its folder's inode, which a reused id changes
_known_parents: dict[_Identity, _Identity] = {}


def _parents() -> dict[int, int]:
    """Each process's parent. Linux is asked only about new ones, and those whose parent is gone."""
    global _known_parents
    if sys.platform != "linux":
        return psutil._ppid_map()  # type: ignore[attr-defined]
    inodes = {int(e.name): e.inode() for e in os.scandir("/proc") if e.name.isdigit()} | {0: 0}
    parents = {}
    for identity in inodes.items():
        parent = _known_parents.get(identity)
        if parent is None or inodes.get(parent[0]) != parent[1]:
            try:
                with open(f"/proc/{identity[0]}/stat", "rb", buffering=0) as status:
                    pid = int(status.read(200).rpartition(b")")[2].split()[1])
            except (OSError, IndexError):
                continue
            parent = pid, inodes.get(pid, 0)
        parents[identity] = parent
    _known_parents = parents
    return {child[0]: parent[0] for child, parent in parents.items()}


class ProcessTable:
    """The machine's processes at about one moment, read only if someone asks."""

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children = defaultdict(list)
        for pid, parent in _parents().items():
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
