"""Tells the world what a run does. Call these inside `writing()`; the caller saves the run."""

from companies.activity import live
from companies.base.writes import append
from runs.adapters.base import Entry
from runs.models import Run, RunEvent


def add_entry(run: Run, entry: Entry) -> None:
    run.event_count += 1
    append(
        RunEvent(
            run=run,
            seq=run.event_count,
            event_type=entry.kind,
            stream="system" if entry.kind == "lifecycle" else "stdout",
            level=entry.level,
            message=entry.message,
            payload=entry.payload,
        )
    )
    told = {"seq": run.event_count, "eventType": entry.kind, "message": entry.message[:500]}
    live.publish(run.company_id, "heartbeat.run.event", _names(run) | told)


def announce_status(run: Run) -> None:
    if run.status == Run.Status.QUEUED:
        live.publish(run.company_id, "heartbeat.run.queued", _names(run))
        return
    level = "error" if run.status in (Run.Status.FAILED, Run.Status.TIMED_OUT) else "info"
    message = f"{run.get_status_display()}. {run.error}".strip()
    add_entry(run, Entry("lifecycle", message, {"status": run.status}, level))
    told = {"status": run.status, "error": run.error or None, "errorCode": run.error_code or None}
    live.publish(run.company_id, "heartbeat.run.status", _names(run) | told)


def _names(run: Run) -> dict[str, object]:
    return {"runId": run.pk, "agentId": run.agent_id, "issueId": run.issue_id}
