"""Takes queued runs through the gate, fairly, and launches those that pass."""

import logging
from contextlib import ExitStack
from dataclasses import asdict
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services.checkout import take
from agents.staff.models import Agent
from agents.staff.services.status import status_set
from agents.wakes.models import Reason, Wake
from companies.activity import doorbell, live, tasks
from companies.base.prepared import Prepared, preload, prepared
from companies.base.writes import writing
from companies.org.actor import Actor, ActorType
from runs import events
from runs.adapters.base import Cause, Failure
from runs.engine import gate, hosts, loops, queueing
from runs.engine.ending import Ending, run_end
from runs.engine.gate import Candidate, Hold, HoldKind
from runs.engine.launch_plan import LaunchPlan, plan_launch
from runs.engine.spawn import spawn
from runs.engine.spool import Spool
from runs.models import Host, Run, Stop

log = logging.getLogger(__name__)

MAX_PER_TASK = 25
_FAIRLY = (
    F("agent__last_heartbeat_at").asc(nulls_first=True),
    F("issue__rank").asc(nulls_first=True),
    "created_at",
)


def _ready_here() -> Prepared[Run]:
    here = ["", settings.HOST_NAME]
    return prepared(Run).filter(status=Run.Status.QUEUED, is_ready=True, host__in=here)


def start_ready_runs() -> None:
    """The agent that has waited longest goes first, with its most urgent task."""
    ready = _ready_here().order_by(*_FAIRLY)
    for _turn in range(MAX_PER_TASK):
        first = ready.values_list("pk", "company_id").first()
        if first is None or not _try_start(*first):
            return
    with writing(None):
        hosts.start_waiting_runs()


def _try_start(run_id: UUID, company_id: UUID) -> bool:
    """Whether the host has room for the next run to be tried."""
    with ExitStack() as held:
        with writing(company_id):
            other_hosts = hosts.take_turn()
            if other_hosts is None:
                return False
            candidate = _candidate(run_id)
            if candidate is None:
                return True
            hold = gate.refusal(candidate)
            if _pass_on(candidate.run, hold, other_hosts):
                return True
            if hold:
                _hold(candidate, hold)
                return hold.kind != HoldKind.HOST_FULL
            # Locked before the run is committed as running, so that the supervisor can tell a
            # launch under way from one whose worker has died.
            spool = Spool(run_id)
            state = held.enter_context(spool.claim())
            plan = _admit(candidate)
        if plan:
            try:
                spawn(plan, spool, state)
            except Exception as error:
                run_end(candidate.run, Ending(failure=_as_failure(error)))
    if not candidate.run.is_live or not plan:
        spool.remove()
    return True


def _candidate(run_id: UUID) -> Candidate | None:
    run = _ready_here().filter(pk=run_id).first()
    if run is None:
        return None
    preload(run, "agent", "issue")
    agent = run.agent
    preload(agent, "company", "profile")
    if not queueing.is_at_work(agent):
        queueing.queue_runs(agent)
        return None
    wakes = queueing.drop_lapsed(queueing.pending(run=run), run.issue)
    if not wakes:
        queueing.cancel_queued(run, Stop.NOTHING_TO_DO, keep_wakes=False)
        return None
    live_on_host = prepared(Run).filter(status=Run.Status.RUNNING, host=settings.HOST_NAME).count()
    return Candidate(run, agent, run.issue, wakes, live_on_host)


def _pass_on(run: Run, hold: Hold | None, others: list[Host]) -> bool:
    """Reserve the run for another host, if that is better placed to start it."""
    is_full = hold is not None and hold.kind in (HoldKind.HOST_FULL, HoldKind.UNCONFINED)
    if run.host or (hold and not is_full):
        return False
    if better := hosts.better_host(run, others, is_full=is_full):
        run.change(host=better.name)
        hosts.start_waiting_runs(better.name)
    return better is not None


def _hold(candidate: Candidate, hold: Hold) -> None:
    run = candidate.run
    runs = prepared(Run).filter(company_id=run.company_id, status=Run.Status.QUEUED, is_ready=True)
    if hold.kind == HoldKind.AGENT_BUSY:
        runs = runs.filter(agent_id=run.agent_id)
    elif hold.kind == HoldKind.HOST_FULL:
        runs = runs.exclude(hold=hold.kind)
    else:
        runs = runs.filter(pk=run.pk)
    # A run that waits for anything but room is open to every host again.
    waiting = {} if hold.kind == HoldKind.HOST_FULL else {"is_ready": False, "host": ""}
    runs.update(hold=hold.kind, hold_message=hold.message, **waiting)
    if run.hold_message != hold.message:
        held = {"runId": run.pk, "agentId": run.agent_id, "issueId": run.issue_id}
        live.publish(run.company_id, "heartbeat.run.held", held | {"reason": hold.message})
        if hold.until:
            tasks.attend(run.agent_id, at=hold.until)


def _admit(candidate: Candidate) -> LaunchPlan | None:
    """Make the run live. One that cannot be launched ends here, as failed."""
    run, agent, issue, wakes = candidate.run, candidate.agent, candidate.issue, candidate.wakes
    now = timezone.now()
    run.status, run.started_at, run.updated_at = Run.Status.RUNNING, now, now
    run.host, run.adapter_type = settings.HOST_NAME, agent.adapter_type
    run.hold = run.hold_message = ""
    run.context = queueing.context_of(wakes)
    if earlier := next((wake.retry_of for wake in reversed(wakes) if wake.retry_of_id), None):
        run.retry_of = earlier
        run.earlier_causes = [*earlier.earlier_causes, earlier.error_code][-50:]
    prepared(Wake).filter(pk__in=[wake.pk for wake in wakes]).update(state=Wake.State.HANDED)
    loops.count_run(agent, issue, wakes)
    status_set(agent, Agent.Status.RUNNING, last_heartbeat_at=now)
    events.announce_status(run)
    if issue:
        _lock_issue(run, issue, wakes)

    try:
        plan = plan_launch(run, wakes)
    except DatabaseError:
        raise
    except Exception as error:
        run.store()
        run_end(run, Ending(failure=_as_failure(error)))
        return None
    run.terms = asdict(plan.terms)
    run.store()
    doorbell.ring(doorbell.RUNS, str(run.pk))
    return plan


def _lock_issue(run: Run, issue: Issue, wakes: list[Wake]) -> None:
    """A run that is woken to work on its issue has it checked out before it starts."""
    is_own = issue.assignee_agent_id == run.agent_id
    is_freed = issue.status == Issue.Status.BLOCKED and any(
        wake.reason == Reason.BLOCKERS_RESOLVED for wake in wakes
    )
    is_workable = is_freed or issue.status in (Issue.Status.TODO, Issue.Status.IN_PROGRESS)
    if is_own and is_workable and not issue.open_blockers().exists():
        actor = Actor(ActorType.AGENT, run.agent.name, agent_id=run.agent_id, run_id=run.pk)
        take(actor, issue, run.agent_id)
    else:
        issue.change(execution_run_id=run.pk, has_news=issue.has_news and not is_own)


def _as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if not isinstance(error, OSError):
        log.error("A run could not be launched.", exc_info=error)
    return Failure(Cause.SETUP, _("The run could not be started: %(cause)s") % {"cause": error})
