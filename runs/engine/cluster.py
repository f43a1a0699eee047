"""The django-q2 cluster, which ends as a whole when any of its processes does.

django-q2 would replace the one process. But a worker that is killed while idle keeps the task
queue's lock, and the tasks it had been handed stay claimed.
"""

import logging
import multiprocessing
import os
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.utils import timezone
from django_q.cluster import Sentinel
from django_q.models import OrmQ, Schedule

from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.activity import tasks
from companies.base.writes import writing
from runs.models import Run

log = logging.getLogger(__name__)

SWEEP = "runs.engine.tasks.sweep"


class _AllOrNothing(Sentinel):
    def reincarnate(self, process: Any) -> None:
        log.warning("A process of the task cluster ended, so the cluster restarts.")
        os._exit(1)


def run_cluster() -> None:
    requeue()
    _AllOrNothing(multiprocessing.Event(), multiprocessing.Event(), uuid4())


def requeue() -> None:
    """Queue again, from our own rows, whatever a dead cluster may have taken with it."""
    now = timezone.now()
    with writing(None):
        Schedule.objects.get_or_create(
            func=SWEEP, defaults={"name": "sweep", "schedule_type": Schedule.MINUTES, "minutes": 1}
        )
        soon = now + timedelta(seconds=settings.Q_CLUSTER["retry"])
        OrmQ.objects.filter(lock__gt=now, lock__lte=soon).update(lock=now)
        later_wakes = Wake.objects.filter(state=Wake.State.PENDING, due_at__range=(now, soon))
        timers = Agent.objects.filter(next_timer_at__range=(now, soon))
        for agent_id, at in {
            *later_wakes.values_list("agent_id", "due_at"),
            *timers.values_list("pk", "next_timer_at"),
        }:
            tasks.attend(agent_id, at=at)
        # The gate asks for another look at the end of a wait only when its answer changes.
        Run.objects.filter(status=Run.Status.QUEUED).update(hold_message="")
        tasks.enqueue(SWEEP)
