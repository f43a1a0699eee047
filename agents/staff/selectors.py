from typing import Any
from uuid import UUID

from agents.staff.models import Agent
from companies.base.models import ScopedQuerySet
from companies.org.actor import AGENT, Actor, ActorType, Can

MAX_CHAIN = 50


def employed(company_id: UUID) -> ScopedQuerySet[Agent]:
    return Agent.objects.filter(company_id=company_id).exclude(status=Agent.Status.TERMINATED)


def agent_actor(*, in_run: bool = False, **lookup: Any) -> Actor | None:
    """The employed agent that matches. With `in_run`, it acts inside the run that matches."""
    columns = ["pk", "company_id", "name", "status", "can_create_agents", "can_assign_tasks"]
    columns += ["runs__id", "runs__issue_id"] if in_run else []
    for row in Agent.objects.filter(**lookup).values_list(*columns):
        agent_id, company_id, name, status, can_hire, can_assign, *run = row
        if status not in (Agent.Status.TERMINATED, Agent.Status.PENDING_APPROVAL):
            grants = {Can.HIRE: can_hire, Can.ASSIGN: can_assign}
            run_id, run_issue_id = run or (None, None)
            return Actor(
                ActorType.AGENT,
                name,
                {company_id: AGENT},
                agent_id=agent_id,
                run_id=run_id,
                run_issue_id=run_issue_id,
                extra_grants=frozenset(can for can, granted in grants.items() if granted),
            )
    return None


def chain_of_command(agent: Agent) -> list[dict[str, Any]]:
    """The agent's managers, nearest first."""
    chain: list[dict[str, Any]] = []
    manager_id = agent.reports_to_id
    while manager_id and len(chain) < MAX_CHAIN:
        rows = Agent.objects.values("id", "name", "role", "title", "reports_to_id")
        manager: dict[str, Any] = dict(rows.get(pk=manager_id))
        manager_id = manager.pop("reports_to_id")
        chain.append(manager | {"title": manager["title"] or None})
    return chain
