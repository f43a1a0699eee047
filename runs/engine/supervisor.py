"""One per host: follows every live run there, including those that an earlier one left."""

import logging
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from django.db import close_old_connections

from agents.budgets.gate import exhausted_runs
from companies.activity import doorbell
from companies.base.models import as_uuid, id_in
from companies.base.prepared import prepared
from runs.engine import processes
from runs.engine.follower import Follower
from runs.engine.lease import Lease
from runs.engine.processes import ProcessTable
from runs.engine.queueing import reason_to_stand_down
from runs.engine.spool import Spool
from runs.engine.spool_watch import SpoolWatch, spooled_runs
from runs.models import Run, Stop

log = logging.getLogger(__name__)

LOOK_SECONDS = 5
MEMORY_SECONDS = 1


class Supervisor:
    def __init__(self) -> None:
        self.followers: dict[str, Follower] = {}
        self.is_shutting_down = False
        self._bell = doorbell.Listener(doorbell.RUNS)
        self._watch = SpoolWatch()
        self._lease = Lease()
        self._look_due = self._housekeeping_due = self._memory_due = 0.0

    def run(self) -> None:
        """Until SIGTERM, and then until the agents have stopped."""
        signal.signal(signal.SIGTERM, self._shut_down)
        self._lease.guard()
        while True:
            self.turn()
            if self.is_shutting_down and not self.followers and self._look_due:
                return

    def _shut_down(self, *_: object) -> None:
        self.is_shutting_down = True
        self.look_again()

    def look_again(self) -> None:
        self._look_due = 0

    def turn(self, longest_wait: float = LOOK_SECONDS) -> None:
        now = time.monotonic()
        steps = (follower.due for follower in self.followers.values())
        due = min([self._look_due, self._housekeeping_due, *steps])
        wait = min(due - now, longest_wait, self._watch.longest_wait)
        rung = self._bell.wait(wait, *self._watch.descriptors)
        for name in self._watch.changed() & self.followers.keys():
            self.followers[name].nudge()

        now = time.monotonic()
        with self._surviving("look at the live runs"):
            if "" in rung or now >= self._look_due:
                self._look_due = now + LOOK_SECONDS
                self._look()
            elif rung:
                self._look(rung)
        if now >= self._housekeeping_due:
            self._housekeeping_due = now + self._lease.renewal_seconds
            with self._surviving("tidy up"):
                self._keep_house()
        self._step_followers(now)

    def _step_followers(self, now: float) -> None:
        table = ProcessTable()
        checks_memory = now >= self._memory_due
        if checks_memory:
            self._memory_due = now + MEMORY_SECONDS
        for name, follower in list(self.followers.items()):
            is_sound = False
            with self._surviving(f"follow run {name}"):
                if checks_memory:
                    follower.check_memory(table)
                if follower.due <= now:
                    follower.step(table)
                is_sound = True
            # A follower that failed is dropped, and the next look adopts its run afresh.
            if follower.has_ended or not is_sound:
                del self.followers[name]

    @contextmanager
    def _surviving(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.exception("The supervisor could not %s, and will try again.", what)
            close_old_connections()
            self._look_due = min(self._look_due, time.monotonic() + 1)

    def _look(self, only: set[str] | None = None) -> None:
        """Adopt new runs, and stop those whose agent, company, task or budget says so."""
        live = prepared(Run).filter(status=Run.Status.RUNNING, host=settings.HOST_NAME)
        if only:
            live = live.filter(pk__in=[id_in(name) for name in only])
        rows = {
            str(run_id): rest
            for run_id, *rest in live.values_list(
                "pk",
                "stop_reason",
                "issue__eviction",
                "agent__status",
                "agent__pause_reason",
                "company__status",
                "company__pause_reason",
            )
        }
        for name in (only or self.followers.keys()) - rows.keys():
            self.followers.pop(name, None)
        if unfollowed := rows.keys() - self.followers.keys():
            for run in live.filter(pk__in=[UUID(name) for name in unfollowed]):
                with self._surviving(f"adopt run {run.pk}"):
                    self.followers[str(run.pk)] = Follower(run)

        followed = {name: self.followers[name] for name in rows.keys() & self.followers.keys()}
        over_budget = exhausted_runs([UUID(name) for name in followed])
        for name, follower in followed.items():
            asked, eviction, *standing = rows[name]
            if asked and asked != follower.run.stop_reason:
                follower.stop(Stop(asked))
            if message := over_budget.get(follower.run.pk):
                follower.stand_down(Stop.BUDGET, message)
            elif reason := reason_to_stand_down(*standing):
                follower.stand_down(reason)
            elif self.is_shutting_down:
                follower.stand_down(Stop.SHUTDOWN)
            elif eviction:
                follower.stand_down(Stop(eviction))

    def _keep_house(self) -> None:
        self._lease.renew()
        for name in spooled_runs() - self.followers.keys():
            run_id = as_uuid(name)
            if run_id and not prepared(Run).filter(pk=run_id, status__in=Run.LIVE).exists():
                _clear_away(Spool(run_id))


def _clear_away(spool: Spool) -> None:
    """End what is left of a run that is over or deleted."""
    state = spool.state()
    if alive := ProcessTable().of_run(spool.run_id, state):
        processes.send(alive, signal.SIGKILL)
        return
    if state.is_held and state.wrapper:
        with suppress(ProcessLookupError):
            os.kill(state.wrapper, signal.SIGKILL)
    spool.remove()
