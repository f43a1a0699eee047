"""Sees one live run to its end: its output, its limits, and the last of its processes."""

import os
import signal
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from runs import logs
from runs.adapters.base import Cause, Failure
from runs.engine import processes
from runs.engine.ending import Ending, run_end, stop_request
from runs.engine.processes import ProcessTable
from runs.engine.recorder import MAX_LINE, Recorder
from runs.engine.spool import STREAMS, Spool, State
from runs.engine.terms import Terms
from runs.models import Run, Stop

BATCH_SECONDS = 0.01
POLL_SECONDS = 0.5
LINGER_SECONDS = 10
LEFTOVER_GRACE_SECONDS = 2
DRAIN_SECONDS = 5
# SIGPIPE means that the copier of its output died, as it does when the disk is full.
_KILLED = (None, 128 + signal.SIGKILL, 128 + signal.SIGPIPE)
# What waits for these to stop by themselves before they are signalled.
_NOTICE_SECONDS = {Stop.HANDED_OFF: 10}


class Follower:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.due = 0.0  # when to take the next step, on the monotonic clock
        self.has_ended = False
        self._terms = Terms(**run.terms)
        self._spool = Spool(run.pk)
        self._recorder = Recorder(run, self._spool)
        self._last_step = 0.0
        self._result_at: float | None = None
        self._signalled_at: float | None = None
        self._emptied_at: float | None = None
        self._is_reported_silent = False

    def nudge(self) -> None:
        """Something changed. A talkative run is still stored in batches."""
        self.due = min(self.due, self._last_step + BATCH_SECONDS)

    def stop(self, reason: Stop, message: str = "") -> None:
        """The first reason stands, except that a notice period yields to a stop without one."""
        if not self.run.stop_reason or (
            self.run.stop_reason in _NOTICE_SECONDS and reason not in _NOTICE_SECONDS
        ):
            stop_request(self.run, reason, message)
            self.due = 0

    def stand_down(self, reason: Stop, message: str = "") -> None:
        """Stop for a reason outside the run. Work that is already complete still counts as such."""
        if not self.run.stop_reason and self._spool.state().exit_code is not None:
            return
        if self._recorder.reader.has_result:
            reason, message = Stop.LINGERED, ""
        self.stop(reason, message)

    def step(self, table: ProcessTable) -> None:
        now = self._last_step = time.monotonic()
        state = self._spool.state()
        is_over = state.exit_code is not None or not state.is_held
        self.due = now + POLL_SECONDS
        is_drowning = self.run.stop_reason == Stop.LOG_CAP
        if not is_drowning and self._recorder.record():
            self.due = now
        self._recorder.meter()
        if not is_over:
            self._enforce_limits(now)
        if is_over or self._is_time_to_stop():
            self._wind_down(state, is_over, table if not is_over else ProcessTable())

    def check_memory(self, table: ProcessTable) -> None:
        limit = self._terms.memory_limit_mb
        if limit and processes.memory_mb(table.of_run(self.run.pk, self._spool.state())) > limit:
            message = _("The run used more than its %(limit)s MB of memory.") % {"limit": limit}
            self.stop(Stop.MEMORY, message)

    def _enforce_limits(self, now: float) -> None:
        run, clock = self.run, timezone.now()
        assert run.started_at is not None
        self._result_at = (self._result_at or now) if self._recorder.reader.has_result else None
        limit = self._terms.timeout_sec
        is_late = limit is not None and clock - run.started_at > timedelta(seconds=limit)
        if self._result_at and (is_late or now - self._result_at > LINGER_SECONDS):
            self.stop(Stop.LINGERED)
        elif is_late:
            self.stop(Stop.TIMEOUT, _("The run took more than its %(n)s seconds.") % {"n": limit})
        elif self._is_past_log_cap():
            self.stop(Stop.LOG_CAP, self._log_cap_message())
        self._watch_silence(clock - (run.last_output_at or run.started_at))

    def _is_past_log_cap(self) -> bool:
        return sum(map(self._spool.size, STREAMS)) > settings.RUN_LOG_MB * 2**20

    def _log_cap_message(self) -> str:
        return _("The run printed more than the log limit of %(n)s MB.") % {
            "n": settings.RUN_LOG_MB
        }

    def _watch_silence(self, silence: timedelta) -> None:
        run, is_silent = self.run, silence.total_seconds() > settings.RUN_SILENCE_SEC
        if is_silent and not self._is_reported_silent:
            alert_raise(
                company_id=run.company_id,
                kind=Alert.Kind.RUN_SILENT,
                subject=run.pk,
                message=_("%(name)s is running but has printed nothing for %(minutes)s minutes.")
                % {"name": run.agent, "minutes": max(round(silence.total_seconds() / 60), 1)},
                agent_id=run.agent_id,
                issue_id=run.issue_id,
                run_id=run.pk,
            )
        elif self._is_reported_silent and not is_silent:
            alerts_close(run.company_id, kind=Alert.Kind.RUN_SILENT, run=run)
        self._is_reported_silent = is_silent

    def _is_time_to_stop(self) -> bool:
        run = self.run
        if not run.stop_requested_at:
            return False
        notice = _NOTICE_SECONDS.get(Stop(run.stop_reason), 0)
        return timezone.now() >= run.stop_requested_at + timedelta(seconds=notice)

    def _grace(self, is_over: bool) -> float:
        # While these go on, money, memory or disk is running out.
        if self.run.stop_reason in (Stop.BUDGET, Stop.MEMORY, Stop.LOG_CAP):
            return self._terms.least_grace_sec
        grace = max(self._terms.grace_sec, self._terms.least_grace_sec)
        is_done = self.run.stop_reason == Stop.LINGERED or (is_over and not self.run.stop_reason)
        return min(grace, LEFTOVER_GRACE_SECONDS) if is_done else grace

    def _wind_down(self, state: State, is_over: bool, table: ProcessTable) -> None:
        now = time.monotonic()
        alive = table.of_run(self.run.pk, state)
        if alive or not is_over:
            if alive and self._signalled_at is None:
                self._signalled_at = now
                processes.send(alive, signal.SIGTERM)
            if now - (self._signalled_at or now) >= self._grace(is_over):
                processes.send(alive, signal.SIGKILL)
            if not alive and state.wrapper and self._spool.is_held("state"):
                with suppress(ProcessLookupError):  # in case the agent had stopped it
                    os.kill(state.wrapper, signal.SIGCONT)
            self.due = min(self.due, now + 0.05)
            return
        self._emptied_at = self._emptied_at or now
        if any(map(self._spool.is_held, STREAMS)) and now - self._emptied_at < DRAIN_SECONDS:
            self.due = min(self.due, now + 0.005)
            return
        if self._is_past_log_cap():
            self.stop(Stop.LOG_CAP, self._log_cap_message())
        stored = self.run.stdout_offset + self.run.stderr_offset
        if stored <= settings.RUN_LOG_MB * 2**20 and self._recorder.record(is_last=True):
            self.due = now
            return
        self._finish(state)

    def _finish(self, state: State) -> None:
        recorder, reader = self._recorder, self._recorder.reader
        was_stopped = self._signalled_at is not None and bool(self.run.stop_reason)
        exit_code = None if was_stopped and reader.has_result else state.exit_code
        failure = reader.conclude(exit_code, *recorder.excerpts.values())
        if state.exit_code in _KILLED and not reader.has_result:
            failure = Failure(Cause.LOST, _("The run's process was killed from outside."))
        recorder.meter()
        if state.wrapper and self._spool.is_held("state"):
            with suppress(ProcessLookupError):
                os.kill(state.wrapper, signal.SIGKILL)
        if failure:
            failure.message = recorder.presentable(failure.message)
        result = {
            "summary": recorder.presentable(reader.summary),
            "output": recorder.presentable(reader.output, longest=MAX_LINE),
        }
        ending = Ending(
            failure=failure,
            exit_code=state.exit_code,
            was_launched=state.wrapper is not None,
            stdout=recorder.presentable(recorder.excerpts["stdout"]),
            stderr=recorder.presentable(recorder.excerpts["stderr"]),
            result={key: value for key, value in result.items() if value not in ("", None)},
            session_id=recorder.presentable(str(reader.session_id)[:490]),
            reader=reader,
        )
        run_end(self.run, ending)
        self.has_ended = True
        self._spool.remove()
        logs.compact(self.run)
