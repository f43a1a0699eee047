from agents.staff.api.agents import itself_or
from agents.staff.models import Agent, Memory
from agents.staff.services.memory import MAX_VALUE, memory_delete, memory_set
from companies.base.api.bodies import Body, InCompany, Text
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can

MEMORY = Shape(Memory, f"{STANDARD} agent_id key value")
_READING: Json = {"query": InCompany, "guard": itself_or(Can.VIEW_AS_PERSON)}
_WRITING: Json = {"query": InCompany, "guard": itself_or(Can.MANAGE)}


class MemoryBody(Body):
    value = Text(max_length=MAX_VALUE)


@api.get("agents/<agent>/memory", **_READING)
def list_memories(agent: Agent) -> list[Json]:
    """An agent may write `me` for its own id."""
    return MEMORY.many(agent.memories.order_by("key"))


@api.get("agents/<agent>/memory/<key>", **_READING)
def get_memory(agent: Agent, key: str) -> Json:
    return MEMORY.one(Memory.objects.need(agent=agent, key=key))


@api.put("agents/<agent>/memory/<key>", body=MemoryBody, **_WRITING)
def save_memory(actor: Actor, agent: Agent, key: str, body: Json) -> Json:
    return MEMORY.one(memory_set(actor=actor, agent=agent, key=key, **body))


@api.delete("agents/<agent>/memory/<key>", **_WRITING)
def delete_memory(actor: Actor, agent: Agent, key: str) -> Json:
    memory_delete(actor=actor, memory=Memory.objects.need(agent=agent, key=key))
    return {"ok": True}
