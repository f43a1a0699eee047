from agents.staff.models import Agent, AgentKey
from agents.staff.services.keys import key_create, key_revoke
from companies.base.api.bodies import OPTIONAL, Body, Choice, InCompany, Name
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can

KEY = Shape(AgentKey, f"{STANDARD} agent_id name")


class KeyScope(Body):
    kind = Choice(["standard"])


class KeyBody(Body):
    name = Name(default="default")
    scope = KeyScope(**OPTIONAL)


@api.get("agents/<agent>/keys", query=InCompany, needs=Can.MANAGE)
def list_keys(agent: Agent) -> list[Json]:
    return KEY.many(agent.keys.order_by("-created_at")[:1000])


@api.post("agents/<agent>/keys", body=KeyBody, query=InCompany, needs=Can.MANAGE, status=201)
def create_key(actor: Actor, agent: Agent, body: Json) -> Json:
    key, token = key_create(actor=actor, agent=agent, name=body["name"])
    return KEY.one(key) | {"token": token}


@api.delete("agents/<agent>/keys/<key_id>", query=InCompany, needs=Can.MANAGE)
def revoke_key(actor: Actor, agent: Agent, key_id: str) -> Json:
    key_revoke(actor=actor, key=AgentKey.objects.filter(agent=agent).by_id(key_id))
    return {"ok": True}
