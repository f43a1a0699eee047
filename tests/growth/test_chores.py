"""The background work reads in bounded batches, and stores nothing when nothing happens."""

import os
import tracemalloc
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Sum
from django.db.models.functions import Length
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.staff.models import Agent
from companies.activity.models import LiveEvent
from companies.base.writes import writing
from paperclip_site.operations.backup import back_up
from runs import logs
from runs.engine import tasks
from runs.models import LogChunk, Run
from tests.support import cast


def peak_bytes(chore):
    tracemalloc.start()
    try:
        chore()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def queries_of(chore):
    with CaptureQueriesContext(connection) as queries:
        chore()
    return len(queries)


def test_a_sweep_makes_the_same_queries_with_and_without_history(history):
    before = queries_of(tasks.sweep)
    history(tasks=300)

    assert queries_of(tasks.sweep) == before


def test_old_live_events_go_a_batch_at_a_time(acme, monkeypatch):
    monkeypatch.setattr(tasks, "SWEEP_BATCH", 10)
    LiveEvent.objects.all().delete()
    ages = [timedelta(days=2)] * 25 + [timedelta(hours=1)] * 3
    LiveEvent.objects.bulk_create(
        LiveEvent(company_id=acme.id, created_at=timezone.now() - age) for age in ages
    )

    left = [tasks.sweep() or LiveEvent.objects.count() for _ in range(4)]

    assert left == [18, 8, 3, 3]


def test_old_logs_go_a_batch_at_a_time(history, monkeypatch):
    monkeypatch.setattr(logs, "MAX_EXPIRED_AT_ONCE", 20)
    history(tasks=50)

    left = [logs.expire(before=timezone.now()) or LogChunk.objects.count() for _ in range(3)]

    assert left == [30, 10, 0]


@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_no_table_in_memory(history, tmp_path):
    def peak():
        return peak_bytes(lambda: back_up(tmp_path / "backup.zip"))

    history(tasks=1)
    back_up(tmp_path / "backup.zip")
    before, run = peak(), Run.objects.get()
    copy = {"company_id": run.company_id, "agent_id": run.agent_id, "status": "succeeded"}
    Run.objects.bulk_create(Run(result={"summary": "x" * 10_000}, **copy) for _ in range(3000))

    assert peak() - before < 3000 * 10_000 / 4


def test_idle_ticks_store_nothing(acme):
    agent = acme.hire(heartbeat={"enabled": True, "intervalSec": 3600})
    queue = apps.get_model("django_q.OrmQ")

    def rows():
        return {model: model.objects.count() for model in apps.get_models() if model is not queue}

    before = rows()
    for _ in range(90):
        queue.objects.all().delete()  # as the cluster does with a task that it has run
        Agent.objects.update(next_timer_at=timezone.now() - timedelta(days=1))
        tasks.heartbeat(agent["id"])
        tasks.sweep()

    assert rows() == before
    assert queue.objects.count() == 1 and Agent.objects.get().next_timer_at > timezone.now()


def test_a_chatty_runs_log_ends_up_in_a_fifth_of_its_size(acme):
    run = Run.objects.get(pk=cast.in_run(acme, acme.hire()).run_id)
    lines = [f"Reading file {os.urandom(4).hex()}.py, and all is well.\n" for _ in range(500)]
    for line in lines:
        with writing(run.company_id):
            logs.append(run, {"stdout": line})

    logs.compact(run)

    assert run.chunks.aggregate(size=Sum(Length("data")))["size"] < run.log_bytes / 5
    assert [line["chunk"] for line in logs.lines(run.pk)] == lines
