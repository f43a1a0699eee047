"""What the engine asks about money. The answers come from the sums, never from a stored verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.budgets.amounts import MICROS_PER_CENT, format_money
from agents.budgets.models import Incident, Limit, Scope, Tally
from agents.budgets.periods import DAY, midnight, month_after, today
from agents.budgets.standing import counted, figures, limits_on, standings, sums
from agents.budgets.usage import TOKEN_KINDS
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.staff.policy import Policy
from companies.base.prepared import prepared


@dataclass(frozen=True)
class Refusal:
    message: str
    until: datetime | None = None  # when it lifts by itself


@dataclass(frozen=True)
class _Work:
    company_id: UUID
    agent_id: UUID
    issue_id: UUID | None
    project_id: UUID | None
    run_id: UUID | None = None

    @classmethod
    def of(cls, agent: Agent, issue: Issue | None) -> "_Work":
        issue_id, project_id = (issue.pk, issue.project_id) if issue else (None, None)
        return cls(agent.company_id, agent.pk, issue_id, project_id)

    @property
    def scope_ids(self) -> set[UUID | None]:
        return {self.company_id, self.agent_id, self.issue_id, self.project_id} - {None}


def remaining_micros(agent: Agent, issue: Issue | None) -> int | None:
    """What a new run may spend before the tightest limit is reached. None is unlimited."""
    work = _Work.of(agent, issue)
    left = [standing.left for standing in standings(_binding([work])[work])]
    if (cap := agent.policy.max_daily_cost_cents) is not None:
        left.append(cap * MICROS_PER_CENT - counted(_used_today(agent.pk)))
    return min(left, default=None)


def budget_refusal(agent: Agent, issue: Issue | None) -> Refusal | None:
    work, policy = _Work.of(agent, issue), agent.policy
    limits = _binding([work])[work]
    for standing in standings(limits):
        if standing.left <= 0:
            return _spent(standing.limit)
    if per_run := [limit for limit in limits if limit.window == Limit.Window.RUN]:
        holding = Incident.objects.filter(limit__in=per_run, ended_at=None)
        if incident := holding.filter(agent=agent, issue=issue).first():
            return _spent(incident.limit)
    if (most := policy.max_daily_runs) is not None and _runs_today(agent) >= most:
        return _until_tomorrow(_("%(count)s runs") % {"count": most})
    return daily_refusal(agent.pk, policy)


def exhausted_runs(run_ids: list[UUID]) -> dict[UUID, str]:
    """The live runs that must stop now, each with the reason. Asked at every ring of RUNS."""
    rows = (
        prepared(Agent)
        .filter(runs__in=run_ids)
        .values_list(
            "runtime_config",
            "company_id",
            "pk",
            "runs__issue_id",
            "runs__issue__project_id",
            "runs",
        )
    )
    policies = {_Work(*work): Policy.of(config) for config, *work in rows}
    binding = _binding(list(policies))
    shared = standings(list({limit for limits in binding.values() for limit in limits}))
    spent = {standing.limit for standing in shared if standing.left <= 0}

    def refusals(work: _Work) -> Iterator[Refusal]:
        yield from (_spent(limit) for limit in binding[work] if limit in spent)
        per_run = [limit for limit in binding[work] if limit.window == Limit.Window.RUN]
        yield from (_spent(s.limit) for s in standings(per_run, work.run_id) if s.left <= 0)
        if refusal := daily_refusal(work.agent_id, policies[work]):
            yield refusal

    return {
        work.run_id: refusal.message
        for work in policies
        if work.run_id and (refusal := next(refusals(work), None))
    }


def daily_refusal(agent_id: UUID, policy: Policy) -> Refusal | None:
    cents, tokens = policy.max_daily_cost_cents, policy.max_daily_tokens
    if cents is None and tokens is None:
        return None
    used = _used_today(agent_id)
    if cents is not None and counted(used) >= cents * MICROS_PER_CENT:
        return _until_tomorrow(format_money(cents * MICROS_PER_CENT))
    if tokens is not None and sum(used[kind] for kind in TOKEN_KINDS) >= tokens:
        return _until_tomorrow(_("%(count)s tokens") % {"count": f"{tokens:,}"})
    return None


def _binding(works: Sequence[_Work]) -> dict[_Work, list[Limit]]:
    """A run on no task can take up any that its agent has in progress, so their limits bind it."""
    scopes = {work: work.scope_ids for work in works}
    roaming = [work for work in works if work.issue_id is None]
    found = limits_on(set().union(*scopes.values()), in_companies={w.company_id for w in roaming})
    limits = {limit: counts for limit, counts in found.items() if limit.hard_stop_enabled}
    if any(limit.scope_type in (Scope.PROJECT, Scope.ISSUE) for limit in limits):
        for work in roaming:
            begun = Issue.objects.filter(assignee_agent_id=work.agent_id, status="in_progress")
            scopes[work].update(*begun.values_list("pk", "project_id"))
    return {work: [each for each in limits if limits[each] & scopes[work]] for work in works}


def _used_today(agent_id: UUID) -> Any:
    day = Tally.objects.filter(
        subject=agent_id, dimension=Scope.AGENT, period=Tally.Period.DAY, start=today()
    )
    return figures(day.aggregate(**sums()))


def _runs_today(agent: Agent) -> int:
    return agent.runs.filter(started_at__gte=midnight(today())).count()


def _spent(limit: Limit) -> Refusal:
    message = _("Work waits: %(budget)s, %(amount)s, is spent. A budget reviewer can raise it.")
    until = midnight(month_after(today())) if limit.month else None
    return Refusal(message % {"budget": limit, "amount": format_money(limit.amount)}, until)


def _until_tomorrow(cap: str) -> Refusal:
    message = _("The agent's daily cap of %(cap)s is reached. Work resumes at midnight UTC.")
    return Refusal(message % {"cap": cap}, midnight(today() + DAY))
