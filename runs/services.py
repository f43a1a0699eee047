"""What people and agents may ask of runs."""

from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from agents.budgets.gate import budget_refusal
from agents.issues.models import Issue
from agents.issues.services.waking import note_attention
from agents.staff.models import Agent
from agents.wakes.models import Source, Wake, keyed
from agents.wakes.services import wake_request
from companies.activity import audit
from companies.base.api.wire import Json
from companies.base.errors import Conflict, Forbidden
from companies.base.prepared import preload, prepared
from companies.base.writes import editing
from companies.notices.models import Alert
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can
from runs.engine import queueing
from runs.engine.ending import stop_request
from runs.models import Run, Stop


def agent_wake(
    *,
    actor: Actor,
    agent: Agent,
    source: str = Source.ON_DEMAND,
    trigger_detail: str = "manual",
    reason: str = "",
    issue: Issue | None = None,
    context: Json | None = None,
    idempotency_key: str = "",
    runs_alone: bool = False,
) -> Run | None:
    """The run that will answer this wake, or None if there will be none."""
    if actor.is_agent and actor.agent_id != agent.pk:
        raise Forbidden(_("An agent may wake only itself. To reach a colleague, mention it."))
    with editing(actor, Can.WORK, agent) as agent:
        if idempotency_key and (same := agent.wakes.filter(keyed(idempotency_key)).first()):
            return same.run
        if issue:
            issue = Issue.objects.need(company_id=agent.company_id, pk=issue.pk)
        preload(agent, "company")
        _check_can_run(agent, issue)
        running = prepared(Run).filter(agent=agent, status=Run.Status.RUNNING, stop_reason="")
        if issue and actor.is_agent and (issue.is_closed or running.filter(issue=issue).exists()):
            return None
        if source == Source.TIMER or not (reason or context or runs_alone):
            if issue and issue.runs.filter(agent=agent, status="running", stop_reason="").exists():
                return None
            current = None if issue else running.filter(runs_alone=False).first()
            if current and source in agent.policy.wakes_on:
                return current

        wake = wake_request(
            actor=actor,
            agent=agent,
            source=source,
            trigger_detail=trigger_detail,
            reason=reason,
            issue=issue,
            context=context,
            idempotency_key=idempotency_key,
            runs_alone=runs_alone,
        )
        if wake is None:
            return None
        if issue:
            note_attention(actor, issue)
        elif actor.is_user:
            answered = Q(kind=Alert.Kind.LOOP) | Q(kind=Alert.Kind.RUN_FAILED)
            alerts_close(agent.company_id, answered, agent=agent, issue=None)
        queueing.queue_runs(agent)
        run = prepared(Run).need(wakes=wake)
        audit.record(actor, "heartbeat.invoked", run, agent_id=agent.pk)
    return run


def _check_can_run(agent: Agent, issue: Issue | None) -> None:
    stop = queueing.reason_to_stand_down(*queueing.standing_of(agent))
    if agent.status == Agent.Status.PENDING_APPROVAL:
        raise Conflict(_("%(name)s is not hired yet. Decide the request first.") % {"name": agent})
    if stop and stop != Stop.BUDGET:
        raise Conflict(_("%(name)s cannot run. %(why)s") % {"name": agent, "why": stop.label})
    if refusal := budget_refusal(agent, issue):
        raise Conflict(refusal.message)
    if stop:
        raise Conflict(str(stop.label))


def run_cancel(*, actor: Actor, run: Run) -> Run:
    """A person's Stop. Nothing retries or nudges the work afterwards."""
    with editing(actor, Can.MANAGE, run) as run:
        if run.status == Run.Status.QUEUED:
            queueing.cancel_queued(run, Stop.CANCELLED, keep_wakes=False)
        elif run.status == Run.Status.RUNNING:
            stop_request(run, Stop.CANCELLED)
        else:
            return run
        if run.issue:
            run.issue.change(has_news=False)
        audit.record(actor, "heartbeat.cancelled", run, agent_id=run.agent_id)
    return run


def run_retry(*, actor: Actor, run: Run) -> Run | None:
    """Run again for the same reasons, at once, even while a provider has said to wait."""
    with editing(actor, Can.MANAGE, run) as run:
        if run.status == Run.Status.RUNNING:
            raise Conflict(_("This run is still going."))
        first = Wake.objects.filter(run=run).order_by("created_at").first()
        return agent_wake(
            runs_alone=run.runs_alone and run.status != Run.Status.QUEUED,
            actor=actor,
            agent=run.agent,
            reason=first.reason if first else "",
            issue=run.issue,
            context=first.context if first else None,
        )


def sessions_reset(*, actor: Actor, agent: Agent, issue_id: UUID | None = None) -> None:
    """The next run starts a new conversation: on one issue or, given none, on all."""
    with editing(actor, Can.MANAGE, agent) as agent:
        (agent.sessions.filter(issue_id=issue_id) if issue_id else agent.sessions.all()).delete()
        audit.record(actor, "agent.runtime_session_reset", agent, issue_id=issue_id)
