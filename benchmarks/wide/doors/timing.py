"""Times the doors. Every change is rolled back, so each try finds the same data."""

import gc
import re
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from django.db import connection

from benchmarks.wide import figures
from benchmarks.wide.doors.pages import page_doors
from benchmarks.wide.doors.routes import route_doors
from benchmarks.wide.doors.tools import tool_doors
from benchmarks.wide.doors.visit import Door, Refused, Visit, undone
from benchmarks.wide.figures import Figure
from companies.org.credentials import first_owner
from companies.org.models import Company

TRIES = 3


def every_door(visit: Visit) -> Iterator[Door]:
    return chain(route_doors(visit), tool_doors(visit), page_doors(visit))


def measure(door: Door, tries: int) -> Figure:
    """After one try that warms up and counts: the median by the clock, and the least CPU time."""
    problems = []
    for way in door.ways:
        try:
            output_bytes, queries = _count(way)
        except Refused as refusal:
            problems.append(str(refusal))
            continue
        figure = Figure(door.kind, door.name, output_bytes=output_bytes, queries=queries)
        if tries:
            clock, cpu = zip(*(_time(way) for _ in range(tries)), strict=True)
            figure.clock_ms, figure.cpu_ms = statistics.median(clock), min(cpu)
        return figure
    return Figure(door.kind, door.name, problem=problems[0])


def _count(way: Callable[[], bytes]) -> tuple[int, int]:
    statements = []

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        statements.append(sql)
        return execute(sql, *rest)

    with undone(), connection.execute_wrapper(note):
        return len(way()), len(statements)


def _time(way: Callable[[], bytes]) -> tuple[float, float]:
    with undone():
        clock, cpu = time.perf_counter(), time.process_time()
        way()
        return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)


def time_doors(*, matching: str, result: str) -> None:
    with undone():
        visit = Visit(Company.objects.earliest("created_at"), first_owner())
        gc.freeze()  # as the server does once it has loaded
        doors = (door for door in every_door(visit) if re.search(matching, door.name))
        figures.save([measure(door, TRIES) for door in doors], result)
