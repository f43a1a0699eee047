from datetime import timedelta

from django.utils import timezone

from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Reason, Source
from agents.wakes.services import wake_request
from companies.activity import tasks
from companies.org.actor import SYSTEM
from runs.engine.queueing import is_at_work
from runs.models import Run

MAX_ISSUES_PER_TICK = 20


def timer_tick(agent: Agent) -> None:
    """If the timer is due, set the next one and wake the agent for whatever is new."""
    now, policy = timezone.now(), agent.policy
    if agent.next_timer_at is None or agent.next_timer_at > now or not policy.timer_sec:
        return
    interval = timedelta(seconds=policy.timer_sec)
    agent.next_timer_at += interval * ((now - agent.next_timer_at) // interval + 1)
    agent.store("next_timer_at")
    tasks.attend(agent.pk, at=agent.next_timer_at)
    if not is_at_work(agent) or agent.runs.filter(status__in=Run.LIVE).exists():
        return

    news = agent.issues.filter(has_news=True, status__in=Issue.ACTIVE, hidden_at=None)
    issues: list[Issue | None] = list(news.order_by("rank", "number")[:MAX_ISSUES_PER_TICK])
    for issue in issues or ([] if policy.skips_idle_timers else [None]):
        wake_request(
            actor=SYSTEM,
            agent=agent,
            source=Source.TIMER,
            reason=Reason.TIMER,
            issue=issue,
            for_assignee=issue is not None,
        )
