"""Work for the django-q2 cluster, queued in the transaction that causes it."""

import time
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, InterfaceError, close_old_connections, connection
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.models import OrmQ
from django_q.tasks import async_task

from companies.activity import doorbell
from companies.base.prepared import prepared
from companies.base.statements import insert
from companies.base.writes import before_commit, writing

LONGEST_WAIT = timedelta(seconds=5)
SHARED_QUEUE = settings.Q_CLUSTER["name"]


def enqueue(function: str, *ids: UUID, at: datetime | None = None, host: str = "") -> None:
    """Run a short, idempotent task, now or later, on any host or on one. Call it in `writing()`."""
    task = partial(async_task, function, *ids, broker=DoorbellBroker(host or SHARED_QUEUE, at))
    before_commit((function, ids, at, host), task)


def attend(agent_id: UUID, *, at: datetime | None = None) -> None:
    """Have the engine look at what this agent has waiting."""
    enqueue(settings.HEARTBEAT_TASK, agent_id, at=at)


def attend_company(company_id: UUID) -> None:
    """The same for every agent of the company that has something waiting."""
    enqueue(settings.COMPANY_HEARTBEAT_TASK, company_id)


class DoorbellBroker(ORM):
    """The ORM broker, waiting on the doorbell instead of polling, with a due time per task."""

    def __init__(self, list_key: str | None = None, due: datetime | None = None) -> None:
        super().__init__(list_key)
        self._due = due
        self._bell = doorbell.Listener(doorbell.TASKS)

    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        return OrmQ.objects.all()

    def enqueue(self, task: str) -> None:
        with writing(None):
            due = self._due or timezone.now()
            insert(OrmQ(key=self.list_key, payload=task, lock=due))
            doorbell.ring(doorbell.TASKS)

    def dequeue(self) -> list[tuple[int, str]]:
        try:
            return self._claim_or_wait()
        except (DatabaseError, InterfaceError):
            close_old_connections()
            time.sleep(1)
            return []

    def _claim_or_wait(self) -> list[tuple[int, str]]:
        queue = prepared(OrmQ).filter(key__in=[SHARED_QUEUE, settings.HOST_NAME]).order_by("lock")
        now = timezone.now()
        next_due = queue.values_list("lock", flat=True).first() or now + LONGEST_WAIT
        if next_due > now:
            self._bell.wait(min(next_due - now, LONGEST_WAIT).total_seconds())
            return []
        with writing(None):
            if connection.features.has_select_for_update_skip_locked:
                queue = queue.select_for_update(skip_locked=True)
            claimed = queue.filter(lock__lte=now).values_list("pk", "payload")[:20]
            prepared(OrmQ).filter(pk__in=[pk for pk, _ in claimed]).update(lock=self.timeout(None))
        return claimed

    def delete(self, task_id: int) -> None:
        with writing(None):
            prepared(OrmQ).filter(pk=task_id).delete()
