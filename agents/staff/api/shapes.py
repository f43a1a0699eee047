from agents.budgets.selectors import monthly_figures
from agents.staff.models import Agent
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor
from companies.vault.bindings import masked

AGENT = Shape(
    Agent,
    f"""{STANDARD} name url_key role title icon capabilities instructions profile_id adapter_type
    adapter_config runtime_config metadata status pause_reason
    paused_at last_heartbeat_at desired_skills""",
    reportsTo="reports_to_id",
    _hires="can_create_agents",
    _assigns="can_assign_tasks",
)


def present_agents(actor: Actor, rows: list[Json]) -> list[Json]:
    figures = monthly_figures("agent", [row["id"] for row in rows])
    for row in rows:
        is_colleague = actor.is_agent and actor.agent_id != row["id"]
        row["adapterConfig"] = {} if is_colleague else masked(row["adapterConfig"])
        row["permissions"] = {
            "canCreateAgents": row.pop("_hires"),
            "canAssignTasks": row.pop("_assigns"),
        }
        row |= figures[row["id"]]
    return rows


def present_agent(actor: Actor, agent: Agent) -> Json:
    return present_agents(actor, [AGENT.one(agent)])[0]
