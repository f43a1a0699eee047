from collections.abc import Callable
from typing import Any
from uuid import UUID

from rest_framework import serializers

from agents.budgets.services import monthly_limit_set
from agents.staff.api.shapes import AGENT, present_agent, present_agents
from agents.staff.models import Agent
from agents.staff.policy import RuntimeConfigBody
from agents.staff.selectors import chain_of_command, employed, org_chart
from agents.staff.services.agents import agent_delete, agent_update
from agents.staff.services.status import agent_pause, agent_resume, agent_terminate
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    InCompany,
    Items,
    Name,
    Object,
    Page,
    Text,
    Whole,
    page_of,
    page_size,
)
from companies.base.api.routes import api, locator
from companies.base.api.wire import Json
from companies.base.errors import Unauthenticated
from companies.base.names import find_by_id_or_key
from companies.base.prepared import prepared
from companies.base.writes import editing
from companies.org.actor import Actor, Can
from companies.org.models import Company

ENTRY_FILE = "AGENTS.md"


class AgentPage(Page):
    limit = page_size(1000, 1000)


class SkillKey(Name):
    """A skill's key, alone or as `{"key": …}`."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data.get("key") if isinstance(data, dict) else data)


class InstructionsBundle(Body):
    entry_file = Name(default=ENTRY_FILE)
    files = serializers.DictField(child=Text(allow_blank=True), allow_empty=False)

    def validate(self, values: Json) -> str:
        """One text: the entry file, then the others under their names."""
        files = values["files"]
        entry = files.pop(values["entry_file"], "")
        return "\n\n".join([entry, *(f"# {path}\n\n{text}" for path, text in files.items())])


class PermissionsBody(Body):
    ignored = frozenset({"canCreateSkills"})

    can_create_agents = Flag(**OPTIONAL)
    can_assign_tasks = Flag(**OPTIONAL)


class AgentBody(Body):
    ignored = frozenset({"defaultEnvironmentId"})

    name = Name()
    role = Choice(Agent.Role, **OPTIONAL)
    title = Name(**BLANKABLE)
    icon = Name(max_length=60, **BLANKABLE)
    reports_to = Id(source="reports_to_id", **NULLABLE)
    capabilities = Text(**BLANKABLE)
    instructions = Text(**BLANKABLE)
    profile_id = Id(**NULLABLE)
    adapter_type = Name(**OPTIONAL)
    adapter_config = Object(**OPTIONAL)
    runtime_config = RuntimeConfigBody(as_sent=True, **OPTIONAL)
    budget_monthly_cents = Whole(**OPTIONAL)
    permissions = PermissionsBody(source="*", **OPTIONAL)
    metadata = Object(**NULLABLE)
    desired_skills = Items(SkillKey(), **OPTIONAL)
    instructions_bundle = InstructionsBundle(**OPTIONAL)

    def to_internal_value(self, data: Any) -> Json:
        values = super().to_internal_value(data)
        if "instructions_bundle" in values:
            parts = values.get("instructions"), values.pop("instructions_bundle")
            values["instructions"] = "\n\n".join(filter(None, parts)).lstrip()
        return values


class AgentChanges(AgentBody):
    replace_adapter_config = Flag(**OPTIONAL)


@locator("agent")
def find_agent(actor: Actor, text: str, query: Json) -> Agent:
    if text == "me":
        return prepared(Agent).need(pk=calling_agent_id(actor))
    return find_by_id_or_key(Agent.objects.visible_to(actor), actor, text, query)


def calling_agent_id(actor: Actor) -> UUID:
    if actor.agent_id is None:
        raise Unauthenticated("This route is for agents. Send an agent's key or a run's token.")
    return actor.agent_id


def itself_or(can: Can) -> Callable[[Actor, Agent], None]:
    """A route's guard: the agent in the path, or a person with this permission."""

    def guard(actor: Actor, agent: Agent) -> None:
        if actor.agent_id != agent.pk:
            actor.require(can, agent.company_id)

    return guard


@api.get("companies/<company>/org")
def get_org_chart(company: Company) -> list[Json]:
    return org_chart(company.pk)


@api.get("companies/<company>/agents", query=AgentPage)
def list_agents(actor: Actor, company: Company, query: Json) -> list[Json]:
    agents = employed(company.pk).order_by("created_at")
    return present_agents(actor, AGENT.many(agents[page_of(query)]))


@api.get("agents/me", query=InCompany)
def get_me(actor: Actor) -> Json:
    return get_agent(actor, prepared(Agent).need(pk=calling_agent_id(actor)))


@api.get("agents/<agent>", query=InCompany)
def get_agent(actor: Actor, agent: Agent) -> Json:
    return present_agent(actor, agent) | {"chainOfCommand": chain_of_command(agent)}


@api.patch(
    "agents/<agent>",
    body=AgentChanges,
    query=InCompany,
    guard=itself_or(Can.MANAGE),
    raw=["adapter_config"],
)
def update_agent(actor: Actor, agent: Agent, body: Json) -> Json:
    cents = body.pop("budget_monthly_cents", None)
    with editing(actor, Can.WORK, agent) as agent:
        if not body.pop("replace_adapter_config", False) and "adapter_config" in body:
            is_new_profile = body.get("profile_id") not in (None, agent.profile_id)
            kept = {} if is_new_profile else agent.adapter_config
            body["adapter_config"] = kept | body["adapter_config"]
        agent = agent_update(actor=actor, agent=agent, **body)
        if cents is not None:
            monthly_limit_set(actor=actor, scope=agent, cents=cents)
            agent.refresh_from_db()
    return present_agent(actor, agent)


@api.patch("agents/<agent>/permissions", body=PermissionsBody, query=InCompany, needs=Can.MANAGE)
def set_permissions(actor: Actor, agent: Agent, body: Json) -> Json:
    return present_agent(actor, agent_update(actor=actor, agent=agent, **body))


@api.delete("agents/<agent>", query=InCompany, needs=Can.MANAGE)
def delete_agent(actor: Actor, agent: Agent) -> Json:
    agent_delete(actor=actor, agent=agent)
    return {"ok": True}


@api.post("agents/<agent>/pause", query=InCompany, needs=Can.MANAGE)
def pause_agent(actor: Actor, agent: Agent) -> Json:
    return present_agent(actor, agent_pause(actor=actor, agent=agent))


@api.post("agents/<agent>/resume", query=InCompany, needs=Can.MANAGE)
def resume_agent(actor: Actor, agent: Agent) -> Json:
    return present_agent(actor, agent_resume(actor=actor, agent=agent))


@api.post("agents/<agent>/terminate", query=InCompany, needs=Can.MANAGE)
def terminate_agent(actor: Actor, agent: Agent) -> Json:
    return present_agent(actor, agent_terminate(actor=actor, agent=agent))
