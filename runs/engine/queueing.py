"""Merges an agent's pending wakes into queued runs, one per issue."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Reason, Wake
from companies.base.api.wire import Json
from companies.base.language import in_english
from companies.base.prepared import preload, prepared
from companies.base.statements import insert
from companies.org.models import Company
from runs import events
from runs.models import Run, Stop

MAX_WAKES_AT_ONCE = 1000
MAX_LISTED = 50
# These ask for the work to be done, which an open blocker rules out. Its end wakes again.
_NEED_A_CLEAR_WAY = (Reason.ASSIGNED, Reason.STATUS_CHANGED, Reason.TIMER, Reason.UNFINISHED)


def is_at_work(agent: Agent) -> bool:
    return agent.on_duty and agent.company.status == Company.Status.ACTIVE


def pending(**lookup: object) -> list[Wake]:
    wakes = prepared(Wake).filter(state=Wake.State.PENDING, **lookup)
    return wakes.order_by("created_at")[:MAX_WAKES_AT_ONCE]


def queue_runs(agent: Agent) -> None:
    """Call it inside `writing()`. Every queued run of the agent goes before the gate again."""
    queued = prepared(Run).filter(agent=agent, status=Run.Status.QUEUED)
    if not is_at_work(agent):
        _stand_down(agent, list(queued))
        return
    queued.filter(is_ready=False).update(is_ready=True)
    now = timezone.now()
    groups: dict[UUID | None, list[Wake]] = defaultdict(list)
    for wake in pending(agent=agent, run=None):
        # A retry that is not due yet joins any run that starts sooner.
        if wake.due_at <= now or wake.retry_of_id:
            groups[wake.pk if wake.runs_alone else wake.issue_id].append(wake)
    for wakes in groups.values():
        if any(wake.due_at <= now for wake in wakes):
            preload(wakes[0], "issue")
            issue = wakes[0].issue
            if wakes := drop_lapsed(wakes, issue):
                shared = queued.filter(issue=issue, runs_alone=False)
                _merge(agent, issue, wakes, None if wakes[0].runs_alone else shared.first())


def drop_lapsed(wakes: Sequence[Wake], issue: Issue | None) -> list[Wake]:
    """Drop the wakes that the issue has moved on from, and return the others."""
    if issue is None:
        return list(wakes)
    is_blocked = (
        any(w.reason in _NEED_A_CLEAR_WAY for w in wakes) and issue.open_blockers().exists()
    )

    def has_lapsed(wake: Wake) -> bool:
        return wake.for_assignee and (
            issue.assignee_agent_id != wake.agent_id
            or issue.status not in Issue.ACTIVE
            or (is_blocked and wake.reason in _NEED_A_CLEAR_WAY)
        )

    if lapsed := [wake.pk for wake in wakes if has_lapsed(wake)]:
        Wake.objects.filter(pk__in=lapsed).delete()
        if is_blocked and issue.has_news:
            Issue.objects.filter(pk=issue.pk).update(has_news=False)
    return [wake for wake in wakes if wake.pk not in lapsed]


def _merge(agent: Agent, issue: Issue | None, wakes: list[Wake], run: Run | None) -> None:
    if run is None:
        run = Run(
            company_id=agent.company_id,
            agent=agent,
            issue=issue,
            invocation_source=wakes[0].source,
            trigger_detail=wakes[0].trigger_detail,
            context=context_of(wakes),
            runs_alone=wakes[0].runs_alone,
        )
        insert(run)
        events.announce_status(run)
    else:
        run.change(context=context_of([*pending(run=run), *wakes]))
    prepared(Wake).filter(pk__in=[wake.pk for wake in wakes]).update(run=run)


def context_of(wakes: Sequence[Wake]) -> Json:
    """A run's `contextSnapshot`: the first wake's reason, and what every wake had to say."""
    context: Json = {}
    for wake in wakes:
        context |= wake.context
    context |= {
        "wakeReason": next((wake.reason for wake in wakes if wake.reason), None),
        "wakeSource": wakes[0].source,
        "wakes": [{"reason": w.reason or None, **w.context} for w in wakes[-MAX_LISTED:]],
    }
    if comments := [w.context["wakeCommentId"] for w in wakes if "wakeCommentId" in w.context]:
        context["wakeCommentIds"] = list(dict.fromkeys(comments))[-MAX_LISTED:]
    if issue_id := wakes[0].issue_id:
        context |= {"issueId": str(issue_id), "taskId": str(issue_id)}
    return context


@in_english()
def cancel_queued(run: Run, reason: Stop, *, keep_wakes: bool) -> None:
    wakes = prepared(Wake).filter(run=run, state=Wake.State.PENDING)
    wakes.update(run=None) if keep_wakes else wakes.update(state=Wake.State.DROPPED)
    run.status, run.error_code, run.error = Run.Status.CANCELLED, reason, str(reason.label)
    run.finished_at = run.updated_at = timezone.now()
    run.hold = run.hold_message = ""
    events.announce_status(run)
    run.store()


def standing_of(agent: Agent) -> tuple[str, str, str, str]:
    return agent.status, agent.pause_reason, agent.company.status, agent.company.pause_reason


def reason_to_stand_down(
    status: str, pause_reason: str, company_status: str, company_pause_reason: str
) -> Stop | None:
    if status == Agent.Status.TERMINATED:
        return Stop.TERMINATED
    if status in Agent.OFF_DUTY:
        return Stop.BUDGET if pause_reason == Agent.PauseReason.BUDGET else Stop.PAUSED
    if company_status == Company.Status.ACTIVE:
        return None
    return Stop.BUDGET if company_pause_reason == "budget" else Stop.COMPANY_STOPPED


def _stand_down(agent: Agent, queued: list[Run]) -> None:
    """An agent that is off duty has no queued runs. Its wakes wait for its return, if any."""
    reason = reason_to_stand_down(*standing_of(agent))
    assert reason is not None
    for run in queued:
        cancel_queued(run, reason, keep_wakes=True)
    if reason == Stop.TERMINATED:
        Wake.objects.filter(agent=agent, state=Wake.State.PENDING).delete()


def make_ready(*conditions: Q, **lookup: object) -> None:
    """Put these queued runs before the gate again."""
    held = prepared(Run).filter(*conditions, status=Run.Status.QUEUED, is_ready=False, **lookup)
    held.update(is_ready=True)
