"""Several machines sharing one database: their leases, and which of them takes a run."""

from datetime import timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models.functions import Now

from companies.activity import tasks
from companies.base.prepared import Prepared, prepared
from runs.models import Host, Run

START_TASK = "runs.engine.admission.start_ready_runs"


def are_possible() -> bool:
    return connection.vendor == "postgresql"


def alive() -> Prepared[Host]:
    """By the database's clock, so that the machines' own need not agree."""
    return prepared(Host).filter(updated_at__gt=_seconds_ago(settings.LEASE_SEC))


@cache
def _seconds_ago(seconds: int) -> Any:
    return Now() - timedelta(seconds=seconds)


def loads() -> dict[str, int]:
    return prepared(Run).filter(status=Run.Status.RUNNING).count_by("host")


def take_turn() -> list[Host] | None:
    """Lock this host against other starts, and return the others. None if its lease is lost."""
    if not are_possible():
        return []
    if not alive().filter(name=settings.HOST_NAME).select_for_update().exists():
        return None
    return list(alive().exclude(name=settings.HOST_NAME))


def better_host(run: Run, others: list[Host], *, is_full: bool) -> Host | None:
    """Another host that should take the run: the one with its files, its runtime, or room."""
    if not others:
        return None
    earlier = (
        Run.objects.filter(issue=run.issue) if run.issue else run.agent.runs.filter(issue=None)
    )
    last = earlier.exclude(started_at=None).order_by("-created_at").values_list("host", flat=True)
    if (name := last.first()) == settings.HOST_NAME:
        return None
    if home := next((host for host in others if host.name == name), None):
        return home

    runtime, load = run.agent.adapter_type, loads()
    can_here = runtime in Host.objects.get(name=settings.HOST_NAME).runtimes
    able = [host for host in others if runtime in host.runtimes]
    emptiest = max(able or others, key=lambda host: host.max_runs - load.get(host.name, 0))
    has_room = load.get(emptiest.name, 0) < emptiest.max_runs
    if able and not can_here:
        return emptiest
    return emptiest if is_full and has_room and (able or not can_here) else None


def start_waiting_runs(host_name: str | None = None) -> None:
    """Have a host, by default this one, try the runs that are ready. Call it in `writing()`."""
    tasks.enqueue(START_TASK, host=host_name or settings.HOST_NAME)
