from typing import Any
from uuid import UUID

from django.db import connection

from agents.staff.models import Agent, Skill
from companies.base.api.wire import Json, dumps
from companies.base.models import ScopedQuerySet
from companies.base.prepared import prepared
from companies.org.actor import AGENT, Actor, ActorType, Can

MAX_CHAIN = 50
_MANAGERS = """
    WITH RECURSIVE chain AS (
        SELECT id, name, role, title, reports_to_id, 1 AS depth FROM staff_agent WHERE id = %s
        UNION ALL
        SELECT a.id, a.name, a.role, a.title, a.reports_to_id, depth + 1
        FROM staff_agent a JOIN chain ON a.id = chain.reports_to_id WHERE depth < %s
    )
    SELECT id, name, role, title FROM chain ORDER BY depth
"""


def employed(company_id: UUID) -> ScopedQuerySet[Agent]:
    return Agent.objects.filter(company_id=company_id).exclude(status=Agent.Status.TERMINATED)


def agent_actor(*, in_run: bool = False, **lookup: Any) -> Actor | None:
    """The employed agent that matches. With `in_run`, it acts inside the run that matches."""
    columns = ["pk", "company_id", "name", "status", "can_create_agents", "can_assign_tasks"]
    columns += ["runs__id", "runs__issue_id"] if in_run else []
    for row in prepared(Agent).filter(**lookup).values_list(*columns):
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


def chain_of_command(agent: Agent) -> list[Json]:
    """The agent's managers, nearest first."""
    if agent.reports_to_id is None:
        return []
    first = Agent._meta.pk.get_db_prep_value(agent.reports_to_id, connection)
    return [
        {"id": each.pk, "name": each.name, "role": each.role, "title": each.title or None}
        for each in Agent.objects.raw(_MANAGERS, [first, MAX_CHAIN])
    ]


def org_chart(company_id: UUID) -> list[Json]:
    """Those who report to nobody, each with their `reports`."""
    columns = ("id", "name", "role", "title", "status", "reports_to_id")
    nodes: dict[UUID, Json] = {
        row["id"]: {**row, "title": row["title"] or None, "reports": []}
        for row in employed(company_id).order_by("created_at").values(*columns)
    }
    roots: list[Json] = []
    for node in nodes.values():
        manager = nodes.get(node.pop("reports_to_id"))
        (manager["reports"] if manager else roots).append(node)
    return roots


def skill_holders(skill: Skill) -> list[Agent]:
    agents = employed(skill.company_id).only("name", "desired_skills").order_by("name")
    return [agent for agent in agents if skill.slug in agent.desired_skills]


def skill_files(agent: Agent) -> dict[str, dict[str, str]]:
    """The agent's skills as a runtime wants them: slug, then path, then text."""
    skills = Skill.objects.filter(company_id=agent.company_id, slug__in=agent.desired_skills)
    return {
        skill.slug: skill.files | {Skill.MAIN_FILE: _with_front_matter(skill)}
        for skill in (skills.order_by("slug") if agent.desired_skills else ())
    }


def _with_front_matter(skill: Skill) -> str:
    """Runtimes pass over a skill whose main file does not name and describe it."""
    if skill.markdown.startswith("---"):
        return skill.markdown
    name, description = (dumps(t).decode() for t in (skill.slug, skill.description or skill.name))
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{skill.markdown}"
