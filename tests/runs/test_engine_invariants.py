"""A seeded walk through wakes, runs, cancels and crashes, with real processes.

The engine's parts run in this process, so the walk decides when each gets a turn, and can lose
a task or a supervisor between any two steps.
"""

import random
import signal
from collections import Counter
from contextlib import suppress

import psutil
import pytest
from django.db.models import Sum
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from agents.budgets.models import CostEvent
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.org.actor import SYSTEM
from runs.engine import admission
from runs.engine.cluster import requeue
from runs.engine.spool import Spool
from runs.engine.supervisor import Supervisor
from runs.models import Run
from runs.services import run_cancel
from tests.support.api import until
from tests.support.office import sh

MAX_RUNS = 3
STUB = """
    trap 'exit 0' USR1; trap 'exit 3' USR2
    echo '{{"paperclip": "usage", "model": "m", "outputTokens": 1, "costUsd": 0.01}}'
    echo $$ >> {folder}/$PAPERCLIP_RUN_ID
    sleep 100 & wait
"""


class WorkerKilled(BaseException):
    pass


class Walk:
    def __init__(self, office, folder, seed, monkeypatch):
        self.office, self.folder, self.monkeypatch = office, folder, monkeypatch
        self.random = random.Random(seed)
        self.supervisor = Supervisor()
        office.api.patch(office.path, maxUnattendedWakes=10_000)
        stub = sh(STUB.format(folder=folder), graceSec=0)
        self.agents = [office.hire(stub, {"maxConcurrentRuns": limit}) for limit in (1, 1, 2)]
        self.issues = [office.task() for _ in range(4)]
        self.mentions = []

    def pick(self, rows):
        return self.random.choice(rows)

    def running(self):
        return list(Run.objects.filter(status="running").order_by("created_at"))

    def assign(self):
        path = f"/issues/{self.pick(self.issues)['id']}"
        self.office.api.patch(path, assigneeAgentId=self.pick(self.agents)["id"], status="todo")

    def comment(self):
        self.office.comment(self.pick(self.issues), "Any news?")

    def mention(self):
        agent, issue = self.pick(self.agents), self.pick(self.issues)
        if self.office.issue(issue)["assigneeAgentId"] != agent["id"]:
            self.mentions.append((agent, self.office.comment(issue, f"@{agent['urlKey']}")))

    def close(self):
        status = self.pick(["done", "cancelled"])
        self.office.api.patch(f"/issues/{self.pick(self.issues)['id']}", status=status)

    def wake(self):
        self.office.api.send("POST", f"/agents/{self.pick(self.agents)['id']}/wakeup", json={})

    def pause_or_resume(self):
        verb = self.pick(["pause", "resume", "resume"])
        self.office.api.post(f"/agents/{self.pick(self.agents)['id']}/{verb}")

    def cancel(self):
        if runs := self.running():
            run_cancel(actor=SYSTEM, run=self.pick(runs))

    def signal(self, run, number):
        if (mark := self.folder / str(run.pk)).exists() and (pid := mark.read_text().strip()):
            with suppress(psutil.Error):
                stub = psutil.Process(int(pid))
                if stub.environ().get("PAPERCLIP_RUN_ID") == str(run.pk):
                    stub.send_signal(number)

    def end_a_run(self):
        if runs := self.running():
            self.signal(
                self.pick(runs), self.pick([signal.SIGUSR1, signal.SIGUSR2, signal.SIGKILL])
            )

    def work(self, *, twice=False):
        for row in OrmQ.objects.filter(lock__lte=timezone.now()).order_by("pk"):
            task = SignedPackage.loads(row.payload)
            before = {run.pk for run in self.running()}
            off_duty = set(Agent.objects.filter(status="paused").values_list("pk", flat=True))
            for _ in range(1 + twice):
                import_string(task["func"])(*task["args"])
            assert not {run.agent_id for run in self.running() if run.pk not in before} & off_duty
            row.delete()

    def deliver_tasks_twice(self):
        self.work(twice=True)

    def kill_a_worker_mid_launch(self):
        def die(*_):
            raise WorkerKilled

        with self.monkeypatch.context() as patch, suppress(WorkerKilled):
            patch.setattr(admission, "spawn", die)
            self.work()
        self.lose_the_task_queue()

    def lose_the_task_queue(self):
        OrmQ.objects.all().delete()
        requeue()

    def supervise(self):
        self.supervisor.look_again()
        self.supervisor.turn(longest_wait=0.02)

    def lose_the_supervisor(self):
        self.supervisor.followers.clear()

    def check(self):
        running = self.running()
        assert len(running) <= MAX_RUNS
        assert (
            max(Counter(run.issue_id for run in running if run.issue_id).values(), default=0) <= 1
        )
        for agent in Agent.objects.all():
            assert (
                sum(run.agent_id == agent.pk for run in running) <= agent.policy.max_concurrent_runs
            )
        locks = Issue.objects.exclude(execution_run=None).values_list("pk", "execution_run")
        assert set(locks) == {(run.issue_id, run.pk) for run in running if run.issue_id}
        assert not Issue.objects.filter(execution_run=None).exclude(checkout_run=None).exists()
        assert (
            not Wake.objects.filter(state="pending").exclude(run=None).exclude(run__status="queued")
        )
        assert not Wake.objects.filter(state="handed", run__started_at=None)

    def drain(self):
        for agent in self.agents:
            self.office.api.post(f"/agents/{agent['id']}/resume")

        def is_drained():
            self.work()
            for run in self.running():
                self.signal(run, signal.SIGUSR1)
            self.supervise()
            self.check()
            return not Run.objects.filter(status__in=Run.LIVE) and not Wake.objects.filter(
                state="pending"
            )

        until(is_drained, 90)


STEPS = {
    Walk.assign: 4,
    Walk.comment: 2,
    Walk.mention: 2,
    Walk.close: 1,
    Walk.wake: 1,
    Walk.pause_or_resume: 2,
    Walk.cancel: 1,
    Walk.end_a_run: 5,
    Walk.work: 6,
    Walk.deliver_tasks_twice: 1,
    Walk.kill_a_worker_mid_launch: 1,
    Walk.lose_the_task_queue: 1,
    Walk.supervise: 10,
    Walk.lose_the_supervisor: 1,
}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_invariants_hold_at_every_step(acme, tmp_path, settings, monkeypatch, caplog, seed):
    settings.MAX_RUNS = MAX_RUNS
    walk = Walk(acme, tmp_path, seed, monkeypatch)

    try:
        for step in walk.random.choices(list(STEPS), list(STEPS.values()), k=200):
            step(walk)
            walk.check()
    finally:
        walk.drain()

    launches = {mark.name: len(mark.read_text().split()) for mark in tmp_path.iterdir()}
    assert len(launches) > 10 and max(launches.values()) == 1
    for agent, comment in walk.mentions:
        handed = Wake.objects.filter(agent_id=agent["id"], context__wakeCommentId=comment["id"])
        assert handed.filter(state="handed", retry_of=None).count() == 1
    booked = dict(CostEvent.objects.values_list("run_id").annotate(total=Sum("micros")))
    assert set(booked.values()) == {10_000}
    assert launches.keys() <= {str(run_id) for run_id in booked}
    assert not any(Spool(run.pk).state().is_held for run in Run.objects.all())
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
