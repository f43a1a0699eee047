"""The org chart: each leader over a card for each of their teams, whose sub-teams fold away."""

from collections import Counter
from typing import Any

from agents.staff.models import Agent
from companies.base.admin.display import tree

MOST_CHARTED = 1000
# A larger company opens with its sub-teams folded, so that its shape fits a screen.
MOST_UNFOLDED = 40
NOTABLE = {Agent.Status.ERROR: "red", Agent.Status.PAUSED: "amber", Agent.Status.RUNNING: "blue"}


def org_chart(staff: Any, address: str) -> dict[str, Any]:
    """A team is a list in reading order. A row's `closes` counts the folds that end there."""
    found = list(staff.only("name", "title", "role", "status", "reports_to")[: MOST_CHARTED + 1])
    agents = tree(found[:MOST_CHARTED], "reports_to_id")
    _count_teams(agents)
    leaders: list[Any] = []
    alone = []
    for agent, depth_after in zip(agents, [*(each.depth for each in agents[1:]), 0], strict=False):
        agent.url = f"{address}{agent.pk}/change/"
        agent.closes = range(agent.depth - max(depth_after, 1))
        if agent.depth == 0 and not agent.below:
            alone.append(agent)
        elif agent.depth == 0:
            agent.teams, agent.direct = [], []
            leaders.append(agent)
        elif agent.depth > 1:
            leaders[-1].teams[-1].append(agent)
        elif agent.below:
            leaders[-1].teams.append([agent])
        else:
            leaders[-1].direct.append(agent)
    return {
        "leaders": leaders,
        "alone": alone,
        "is_small": len(agents) <= MOST_UNFOLDED,
        "is_cut": len(found) > MOST_CHARTED,
    }


def _count_teams(agents: list[Any]) -> None:
    """A folded team still shows its size, and whether anyone in it has failed, paused or runs."""
    for agent in reversed(agents):
        agent.statuses = Counter(each.status for each in agent.below)
        for each in agent.below:
            agent.statuses.update(each.statuses)
        agent.team_size = agent.statuses.total()
        agent.signs = [
            (tone, f"{status.label}: {agent.statuses[status]}")
            for status, tone in NOTABLE.items()
            if agent.statuses[status]
        ]
