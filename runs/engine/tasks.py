"""What the django-q2 cluster runs. Each task is short, takes ids and may be delivered twice."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.budgets.services.incidents import past_months_review
from agents.routines import tasks as routines
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.activity import rate_limit, tasks
from companies.activity.models import LiveEvent
from companies.base.prepared import preload, prepared
from companies.base.writes import writing
from runs.engine import confined_jobs, worktrees
from runs.engine.admission import start_ready_runs
from runs.engine.queueing import queue_runs
from runs.engine.timers import timer_tick
from runs.models import ProviderLimit, Run

KEEP_EVENTS = timedelta(days=1)
SWEEP_BATCH = 5000


def heartbeat(agent_id: UUID) -> None:
    """Fire the agent's timer if due, turn its wakes into runs, and start what may start."""
    agents = prepared(Agent).filter(pk=agent_id)
    company_id = agents.values_list("company_id", flat=True).first()
    with writing(company_id):
        for agent in agents:
            preload(agent, "company")
            timer_tick(agent)
            queue_runs(agent)
    start_ready_runs()


def company_heartbeat(company_id: UUID) -> None:
    _attend_waiting(Q(company_id=company_id))


def sweep() -> None:
    """Catch whatever a lost task or ring left waiting, and drop what has expired."""
    _attend_waiting(Q())
    now = timezone.now()
    with writing(None):
        oldest = LiveEvent.objects.order_by("pk").values_list("pk", "created_at")[:SWEEP_BATCH]
        if expired := [pk for pk, created in oldest if created < now - KEEP_EVENTS]:
            LiveEvent.objects.filter(pk__lte=expired[-1]).delete()
        ProviderLimit.objects.filter(until__lt=now).delete()
        rate_limit.forget_past_minutes()
    past_months_review()
    routines.sweep()
    confined_jobs.clear_abandoned()
    worktrees.tidy()


def _attend_waiting(scope: Q) -> None:
    now = timezone.now()
    is_on_duty = Q(agent__company__status="active") & ~Q(agent__status__in=Agent.OFF_DUTY)
    unqueued = Wake.objects.filter(is_on_duty, state=Wake.State.PENDING, run=None, due_at__lte=now)
    waiting = {
        *unqueued.filter(scope).values_list("agent_id", flat=True).distinct(),
        *Run.objects.filter(scope, status=Run.Status.QUEUED).values_list("agent_id", flat=True),
        *Agent.objects.filter(scope, next_timer_at__lte=now).values_list("pk", flat=True),
    }
    if waiting:
        with writing(None):
            for agent_id in waiting:
                tasks.attend(agent_id)
