"""Records how a run ended, and frees all that it held, in one transaction."""

from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone

from agents.budgets.selectors import usage_totals
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.staff.services.status import status_set
from companies.activity import doorbell
from companies.base.api.wire import Json
from companies.base.language import in_english
from companies.base.prepared import preload, prepared
from companies.base.writes import writing
from runs import events
from runs.adapters.base import Cause, Failure, Reader
from runs.engine import hosts, queueing, sessions
from runs.engine.follow_up import follow_up
from runs.models import Run, Stop

_STATUS_AFTER = {
    Stop.HANDED_OFF: Run.Status.SUCCEEDED,
    Stop.TIMEOUT: Run.Status.TIMED_OUT,
    Stop.MEMORY: Run.Status.FAILED,
    Stop.LOG_CAP: Run.Status.FAILED,
}


@dataclass(frozen=True)
class Ending:
    failure: Failure | None = None
    exit_code: int | None = None
    was_launched: bool = True
    stdout: str = ""
    stderr: str = ""
    result: Json | None = None
    session_id: str = ""
    reader: Reader | None = None


@in_english()
def stop_request(run: Run, reason: Stop, message: str = "") -> None:
    """Ask the run's supervisor to stop it. The first reason stands, unless that was a hand-off."""
    with writing(run.company_id):
        now = timezone.now()
        open_to_it = Q(stop_reason__in=["", Stop.HANDED_OFF]) & ~Q(stop_reason=reason)
        prepared(Run).filter(open_to_it, pk=run.pk, status=Run.Status.RUNNING).update(
            stop_reason=reason, stop_message=message or reason.label, stop_requested_at=now
        )
        stop = prepared(Run).values_list("stop_reason", "stop_message", "stop_requested_at")
        run.stop_reason, run.stop_message, run.stop_requested_at = stop.need(pk=run.pk)
        doorbell.ring(doorbell.RUNS, str(run.pk))


def run_end(ended: Run, ending: Ending) -> None:
    """Ending a run twice changes nothing."""
    with writing(ended.company_id):
        run = prepared(Run).filter(pk=ended.pk, status=Run.Status.RUNNING).first()
        if run is None:
            return
        preload(run, "agent")
        run.finished_at = run.updated_at = timezone.now()
        run.status, run.error_code, run.error = _verdict(run, ending)
        run.exit_code, run.result = ending.exit_code, ending.result or None
        run.stdout_excerpt, run.stderr_excerpt = ending.stdout, ending.stderr
        run.session_id_after = ending.session_id
        run.usage = usage_totals(run_id=run.pk)
        events.announce_status(run)
        run.store()
        ended.status = run.status

        held = list(prepared(Issue).filter(execution_run=run))
        for issue in held:
            issue.change(execution_run_id=None, checkout_run_id=None, eviction="")
        if ending.reader:
            sessions.keep(run, ending.reader)
        needs_a_person = follow_up(run, held, ending.failure)
        _settle_agent(run.agent, has_failed=needs_a_person)

        freed = [run.issue_id, *(issue.pk for issue in held)]
        queueing.make_ready(Q(agent_id=run.agent_id) | Q(issue_id__in=freed))
        if prepared(Run).filter(status=Run.Status.QUEUED, is_ready=True).exists():
            hosts.start_waiting_runs()


def _verdict(run: Run, ending: Ending) -> tuple[str, str, str]:
    failure = ending.failure
    if run.stop_reason and run.stop_reason != Stop.LINGERED:
        status = _STATUS_AFTER.get(Stop(run.stop_reason), Run.Status.CANCELLED)
        if status == Run.Status.SUCCEEDED:
            return status, "", ""
        return status, run.stop_reason, run.stop_message
    if failure is None:
        return Run.Status.SUCCEEDED, "", ""
    if not ending.was_launched:
        return Run.Status.CANCELLED, Stop.SHUTDOWN, str(Stop.SHUTDOWN.label)
    status = Run.Status.CANCELLED if failure.cause == Cause.BUDGET else Run.Status.FAILED
    return status, failure.cause, failure.message


def _settle_agent(agent: Agent, *, has_failed: bool) -> None:
    running = prepared(Run).filter(agent=agent, status=Run.Status.RUNNING)
    if agent.on_duty and not running.exists():
        status_set(agent, Agent.Status.ERROR if has_failed else Agent.Status.IDLE)
