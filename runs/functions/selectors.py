from uuid import UUID

from django.db.models import Count, Q

from agents.budgets.gate import exhausted_runs
from agents.budgets.usage import TOKEN_KINDS
from agents.staff.models import Agent
from agents.wakes.models import Wake, keyed
from companies.base.api.wire import Json, camel
from runs.adapters.base import Cause
from runs.functions.services import resumption_key
from runs.models import Run, RunEvent

RECENT_RUNS = 100
MAX_POINTS = 2000
MAX_ATTEMPTS = 50


def outcome_of(run_id: UUID) -> Json:
    """How a trigger stands, by its latest run. It is `waiting` while a person has yet to answer."""
    run, is_handed_on = Run.objects.need(pk=run_id), False
    for _ in range(MAX_ATTEMPTS):
        if run.is_live or (run.result or {}).get("output"):
            break
        later = Q(retry_of=run) | Q(keyed(resumption_key(run)), agent_id=run.agent_id)
        wake = Wake.objects.filter(later).exclude(state=Wake.State.DROPPED).first()
        if is_handed_on := wake is not None and wake.run is None:
            break
        if wake is None or wake.run is None:
            break
        run = wake.run
    status, output = str(run.status), (run.result or {}).get("output")
    if is_handed_on:
        status = Run.Status.QUEUED
    elif status == Run.Status.SUCCEEDED and output is None:
        is_waiting = run.events.filter(event_type="waiting").exists()
        status, output = ("waiting", None) if is_waiting else (status, {})
    return {
        "runId": run.pk,
        "status": status,
        "output": output,
        "error": run.error or None,
        "errorCode": run.error_code or None,
    }


def status_of(agent: Agent) -> Json:
    """The rate and the time are those of its latest runs, without stopped and refused ones."""
    live = agent.runs.filter(status__in=Run.LIVE).values_list("status").annotate(Count("pk"))
    counts = dict(live.order_by())
    ended = agent.runs.exclude(status__in=[*Run.LIVE, Run.Status.CANCELLED])
    ended = ended.exclude(error_code=Cause.REFUSED).order_by("-created_at")
    rows = list(ended.values("pk", "status", "started_at", "finished_at")[:RECENT_RUNS])
    spans = [
        (row["finished_at"] - row["started_at"]).total_seconds()
        for row in rows
        if row["finished_at"] and row["started_at"]
    ]
    last = max(rows, key=lambda row: row["finished_at"] or agent.created_at, default=None)
    succeeded = sum(row["status"] == Run.Status.SUCCEEDED for row in rows)
    return {
        "agentId": agent.pk,
        "status": agent.status,
        "running": counts.get(Run.Status.RUNNING, 0),
        "queued": counts.get(Run.Status.QUEUED, 0),
        "lastCompleted": last
        and {"runId": last["pk"], "status": last["status"], "finishedAt": last["finished_at"]},
        "runsCounted": len(rows),
        "successRate": succeeded / len(rows) if rows else None,
        "averageDurationMs": round(1000 * sum(spans) / len(spans)) if spans else None,
    }


def standing_of(run: Run) -> Json:
    return {
        "bookedTokens": sum((run.usage or {}).get(camel(kind), 0) for kind in TOKEN_KINDS),
        "refusal": exhausted_runs([run.pk]).get(run.pk),
        "stopReason": run.stop_reason or None,
    }


def metrics_of(run: Run) -> dict[str, list[float]]:
    """The latest points of each of the run's metrics, oldest first."""
    events = RunEvent.objects.filter(run=run, event_type="metric").order_by("-seq")
    series: dict[str, list[float]] = {}
    for point in reversed(list(events.values_list("payload", flat=True)[:MAX_POINTS])):
        if point and point["value"] is not None:
            series.setdefault(point["name"], []).append(point["value"])
    return series
