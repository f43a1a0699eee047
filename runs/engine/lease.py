"""A host's right to run agents, which its supervisor keeps renewing.

A host that cannot renew it ends its own agents a third of a lease before the others may give
their work away. A host that is alone has nobody to give it to, and lets them run.
"""

import logging
import signal
import threading
import time
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from companies.base.writes import writing
from runs.adapters import registry
from runs.adapters.base import Cause, Failure
from runs.engine import hosts, processes
from runs.engine.ending import Ending, run_end
from runs.engine.processes import ProcessTable
from runs.engine.spool import Spool
from runs.engine.spool_watch import spooled_runs
from runs.models import Host, Run

log = logging.getLogger(__name__)

SURVEY_SECONDS = 60


class Lease:
    def __init__(self) -> None:
        self.renewal_seconds = settings.LEASE_SEC / 6
        self._renewed_at = self._held_since = self._surveyed_at = -float("inf")
        self._has_company = False

    def renew(self) -> None:
        now = time.monotonic()
        facts: dict[str, object] = {"updated_at": Now(), "max_runs": settings.MAX_RUNS}
        is_regained = now - self._renewed_at > 3 * self.renewal_seconds
        if is_regained or now - self._surveyed_at > SURVEY_SECONDS:
            facts["runtimes"] = [each.name for each in registry.catalogue() if each.is_present]
            self._surveyed_at = now
        with writing(None):
            if not Host.objects.filter(name=settings.HOST_NAME).update(**facts):
                Host.objects.create(name=settings.HOST_NAME, **facts)
            if is_regained:
                hosts.start_waiting_runs()
        self._renewed_at = now
        if is_regained:
            self._held_since = now
        living = set(hosts.alive().values_list("name", flat=True))
        self._has_company = len(living) > 1
        # After an outage every lease has lapsed, so each host first gets the time to renew its own.
        if now - self._held_since > settings.LEASE_SEC or not hosts.are_possible():
            _take_over_from_the_lost(living | {settings.HOST_NAME})

    def guard(self) -> None:
        """Watch from a thread: cut off from the database, the supervisor itself may be stuck."""

        def watch() -> None:
            while True:
                time.sleep(self.renewal_seconds / 2)
                lapse = time.monotonic() - self._renewed_at
                if self._has_company and lapse > settings.LEASE_SEC * 2 / 3:
                    _end_own_agents()

        if hosts.are_possible():
            threading.Thread(target=watch, name="lease", daemon=True).start()


def _end_own_agents() -> None:
    table = ProcessTable()
    for run_id in map(UUID, spooled_runs()):
        if alive := table.of_run(run_id, Spool(run_id).state()):
            log.error("This host is cut off from the database, so it ends run %s.", run_id)
            processes.send(alive, signal.SIGKILL)


def _take_over_from_the_lost(living: set[str]) -> None:
    abandoned = Run.objects.filter(~Q(host__in=[*living, ""]), status__in=Run.LIVE)
    for run in abandoned[:200]:
        with writing(run.company_id):
            if hosts.alive().filter(name=run.host).exists():
                continue
            if run.status == Run.Status.RUNNING:
                message = _("The machine that had this run, %(name)s, stopped answering.")
                run_end(run, Ending(Failure(Cause.LOST, message % {"name": run.host})))
            else:
                Run.objects.filter(pk=run.pk, status=Run.Status.QUEUED).update(host="")
                hosts.start_waiting_runs()
