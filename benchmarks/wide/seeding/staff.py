"""What a company sets up: its agents, projects, goals, labels, budgets and routines."""

from dataclasses import dataclass
from typing import Any

from agents.budgets.models import Limit
from agents.issues.models import Label
from agents.routines.models import Routine, Trigger
from agents.staff.models import Agent
from benchmarks.wide.seeding.chance import Chance
from companies.notices.models import Channel
from companies.org.models import Company, User
from companies.planning.models import Goal, Project

REPORTS_EACH = 8
MONTHLY_MICROS = 10**11


@dataclass
class Staff:
    """In each list, the first is the busiest."""

    company: Company
    owner: User
    agents: list[Agent]
    projects: list[Project]
    goals: list[Goal]
    labels: list[Label]
    routines: list[Routine]
    channel: Channel


def set_up(company: Company, owner: User, agent_count: int, chance: Chance) -> Staff:
    def many(model: Any, rows: list[dict[str, Any]]) -> list[Any]:
        return model.objects.bulk_create(model(company=company, **row) for row in rows)

    def named(count: int) -> list[dict[str, Any]]:
        names = [f"{chance.text(1, 2).title()} {number}" for number in range(count)]
        return [{"name": name, "url_key": name.lower().replace(" ", "-")} for name in names]

    agents: list[Agent] = []
    for number, name in enumerate(named(agent_count)):
        agent = Agent(
            company=company,
            title=chance.text(2, 3),
            role=chance.choice(Agent.Role.values[4:]) if number else Agent.Role.CEO,
            reports_to=agents[(number - 1) // REPORTS_EACH] if number else None,
            capabilities=chance.text(10, 30),
            instructions=chance.text(200, 600),
            adapter_config={"command": "true"},
            **name,
        )
        agents.append(agent)
    Agent.objects.bulk_create(agents)
    limit = {"scope_type": "agent", "micros": MONTHLY_MICROS}
    many(Limit, [limit | {"scope_id": agent.pk, "agent": agent} for agent in agents])

    few = range(2 + agent_count // 10)
    projects = many(Project, [name | {"status": "in_progress"} for name in named(len(few))])
    goals = many(Goal, [{"title": chance.text(4, 8), "status": "active"} for _ in few])
    for project, goal in zip(projects, goals, strict=True):
        project.goals.add(goal)
    labels = many(Label, [{"name": row["name"], "color": "#336699"} for row in named(12)])
    routines = many(
        Routine, [{"title": chance.text(3, 6), "assignee_agent": agents[n]} for n in few]
    )
    many(Trigger, [{"routine": routine, "kind": "api"} for routine in routines])
    (channel,) = many(Channel, [{"name": "Mail", "kind": "email", "enabled": False}])
    return Staff(company, owner, agents, projects, goals, labels, routines, channel)
