"""An agent's settings as a whole, their history, and its instructions seen as a file."""

from agents.staff.api.agents import ENTRY_FILE
from agents.staff.api.shapes import present_agent
from agents.staff.models import Agent, ConfigRevision
from agents.staff.services.agents import agent_roll_back, agent_update, settings_of, wire_name
from companies.base.api.bodies import (
    Body,
    Choice,
    InCompany,
    PageInCompany,
    Text,
    page_of,
    page_size,
)
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from companies.vault.bindings import masked
from companies.vault.concealment import conceal

REVISION = Shape(
    ConfigRevision,
    f"{STANDARD} agent_id source author_name changed_keys",
    beforeConfig="before",
    afterConfig="after",
)


class RevisionPage(PageInCompany):
    limit = page_size(100, 500)


class InstructionsPath(InCompany):
    path = Choice([ENTRY_FILE], default=ENTRY_FILE)


class InstructionsFile(Body):
    ignored = frozenset({"clearLegacyPromptTemplate"})

    path = Choice([ENTRY_FILE])
    content = Text(allow_blank=True)


def present_settings(settings: Json) -> Json:
    shown = settings | {"adapter_config": masked(settings["adapter_config"])}
    return {wire_name(name): None if value == "" else value for name, value in shown.items()}


def present_revisions(agent: Agent, rows: list[Json]) -> list[Json]:
    """Text that was harmless when it was saved may have become a secret since."""
    for row in rows:
        row |= {side: present_settings(row[side]) for side in ("beforeConfig", "afterConfig")}
    return conceal(agent.company_id, rows)


def _revision(agent: Agent, revision_id: str) -> ConfigRevision:
    return ConfigRevision.objects.filter(agent=agent).by_id(revision_id)


@api.get("agents/<agent>/configuration", query=InCompany)
def get_configuration(actor: Actor, agent: Agent) -> Json:
    row = present_agent(actor, agent)
    names = ["id", "companyId", "status", "permissions", "updatedAt"]
    return {name: row[name] for name in [*names, *map(wire_name, settings_of(agent))]}


@api.get("agents/<agent>/config-revisions", query=RevisionPage, needs=Can.VIEW_AS_PERSON)
def list_config_revisions(agent: Agent, query: Json) -> list[Json]:
    revisions = agent.revisions.order_by("-created_at")[page_of(query)]
    return present_revisions(agent, REVISION.many(revisions))


@api.get("agents/<agent>/config-revisions/<revision_id>", query=InCompany, needs=Can.VIEW_AS_PERSON)
def get_config_revision(agent: Agent, revision_id: str) -> Json:
    return present_revisions(agent, [REVISION.one(_revision(agent, revision_id))])[0]


@api.post(
    "agents/<agent>/config-revisions/<revision_id>/rollback", query=InCompany, needs=Can.MANAGE
)
def roll_back_agent(actor: Actor, agent: Agent, revision_id: str) -> Json:
    """Applies the settings that this revision left, and adds a revision."""
    revision = _revision(agent, revision_id)
    return present_agent(actor, agent_roll_back(actor=actor, revision=revision))


@api.get("agents/<agent>/instructions-bundle", query=InCompany)
def get_instructions_bundle(agent: Agent) -> Json:
    """The agent's `instructions`, as a bundle of one file."""
    return {
        "agentId": agent.pk,
        "companyId": agent.company_id,
        "mode": "managed",
        "entryFile": ENTRY_FILE,
        "files": [{"path": ENTRY_FILE, "size": len(agent.instructions.encode())}],
    }


@api.get("agents/<agent>/instructions-bundle/file", query=InstructionsPath)
def get_instructions_file(agent: Agent) -> Json:
    return {"path": ENTRY_FILE, "content": agent.instructions}


@api.put(
    "agents/<agent>/instructions-bundle/file",
    body=InstructionsFile,
    query=InCompany,
    needs=Can.MANAGE,
)
def write_instructions_file(actor: Actor, agent: Agent, body: Json) -> Json:
    agent = agent_update(actor=actor, agent=agent, instructions=body["content"])
    return get_instructions_file(agent)
