"""The one check before every start. Its refusal is the sentence that a manager reads."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.conf import settings
from django.utils.translation import gettext as _

from agents.budgets.gate import budget_refusal
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Source, Wake
from companies.base.prepared import prepared
from companies.org.actor import ActorType
from runs.engine import confinement, loops, providers
from runs.models import Run


class HoldKind(StrEnum):
    BUDGET = "budget"
    LOOP = "loop"
    PROVIDER = "provider_limit"
    UNCONFINED = "unconfined"
    AGENT_BUSY = "agent_busy"
    ISSUE_BUSY = "issue_busy"
    HOST_FULL = "host_full"


@dataclass(frozen=True)
class Hold:
    kind: HoldKind
    message: str
    until: datetime | None = None


@dataclass(frozen=True)
class Candidate:
    """A queued run of an agent that is at work, with the wakes that still apply."""

    run: Run
    agent: Agent
    issue: Issue | None
    wakes: list[Wake]
    live_on_host: int

    @property
    def is_forced(self) -> bool:
        return any(
            wake.source == Source.ON_DEMAND
            and wake.requested_by == ActorType.USER
            and not wake.retry_of_id
            for wake in self.wakes
        )


def _agent_is_busy(candidate: Candidate) -> Hold | None:
    agent = candidate.agent
    if agent.status == Agent.Status.RUNNING or candidate.live_on_host:
        live = prepared(Run).filter(agent=agent, status=Run.Status.RUNNING).count()
        if live >= agent.policy.max_concurrent_runs:
            message = _("Waiting for %(name)s to finish its current run.") % {"name": agent}
            return Hold(HoldKind.AGENT_BUSY, message)
    return None


def _issue_is_busy(candidate: Candidate) -> Hold | None:
    issue = candidate.issue
    running = prepared(Run).filter(issue=issue, status=Run.Status.RUNNING)
    if issue and (issue.execution_run_id or running.exists()):
        message = _("Waiting for the run on %(task)s to end.") % {"task": issue.identifier}
        return Hold(HoldKind.ISSUE_BUSY, message)
    return None


def _budget_is_spent(candidate: Candidate) -> Hold | None:
    refusal = budget_refusal(candidate.agent, candidate.issue)
    return Hold(HoldKind.BUDGET, refusal.message, refusal.until) if refusal else None


def _agents_are_looping(candidate: Candidate) -> Hold | None:
    message = loops.refusal(candidate.agent, candidate.issue, candidate.wakes)
    return Hold(HoldKind.LOOP, message) if message else None


def _provider_says_wait(candidate: Candidate) -> Hold | None:
    until = providers.choose_model(candidate.agent).wait_until
    if until and not candidate.is_forced:
        message = _("The model provider's limit is reached. Work resumes at %(time)s UTC.")
        return Hold(HoldKind.PROVIDER, message % {"time": f"{until:%Y-%m-%d %H:%M}"}, until)
    return None


def _cannot_confine(candidate: Candidate) -> Hold | None:
    if settings.CONFINEMENT != "off" and not confinement.is_available():
        return Hold(
            HoldKind.UNCONFINED,
            _(
                "This machine cannot confine agents, so none is started. The operator can allow "
                "them unconfined with PAPERCLIP_CONFINEMENT=off."
            ),
        )
    return None


def host_full() -> Hold:
    message = _("Waiting for a turn: this machine runs %(count)s agents at a time.")
    return Hold(HoldKind.HOST_FULL, message % {"count": settings.MAX_RUNS})


_CHECKS: list[Callable[[Candidate], Hold | None]] = [
    _agent_is_busy,
    _issue_is_busy,
    _budget_is_spent,
    _agents_are_looping,
    _provider_says_wait,
    _cannot_confine,
]


def refusal(candidate: Candidate) -> Hold | None:
    for check in _CHECKS:
        if hold := check(candidate):
            return hold
    return host_full() if candidate.live_on_host >= settings.MAX_RUNS else None
