"""What the engine asks about money."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from agents.budgets.models import MICROS_PER_CENT, Limit
from agents.budgets.selectors import monthly_figures
from agents.issues.models import Issue
from agents.staff.models import Agent


@dataclass(frozen=True)
class Refusal:
    message: str
    until: datetime | None = None  # when it lifts by itself


def remaining_micros(agent: Agent, issue: Issue | None) -> int | None:
    """What a new run may spend before the tightest limit is reached. None is unlimited."""
    left = []
    for limit in Limit.objects.filter(scope_id__in=[agent.pk, agent.company_id], micros__gt=0):
        figures = monthly_figures(limit.scope_type, [limit.scope_id])[limit.scope_id]
        left.append(limit.micros - figures["spentMonthlyCents"] * MICROS_PER_CENT)
    return min(left, default=None)


def budget_refusal(agent: Agent, issue: Issue | None) -> Refusal | None:
    left = remaining_micros(agent, issue)
    return Refusal(_("This month's budget is spent.")) if left is not None and left <= 0 else None


def exhausted_runs(run_ids: list[UUID]) -> dict[UUID, str]:
    """The live runs that must stop now, each with the reason. Asked at every ring of RUNS."""
    limited = Limit.objects.filter(micros__gt=0).values("company_id")
    agents = Agent.objects.filter(runs__in=run_ids, company_id__in=limited)
    return {
        run_id: refusal.message
        for agent_id, run_id in agents.values_list("pk", "runs")
        if (refusal := budget_refusal(Agent.objects.get(pk=agent_id), None))
    }
