from django.utils.translation import gettext as _

from agents.staff.models import Agent, AgentKey
from companies.activity import audit
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.org.actor import Actor, Can
from companies.org.credentials import digest, new_token


def key_create(*, actor: Actor, agent: Agent, name: str) -> tuple[AgentKey, str]:
    """The key and its token, which cannot be shown again."""
    with editing(actor, Can.MANAGE, agent) as agent:
        if agent.status in (Agent.Status.PENDING_APPROVAL, Agent.Status.TERMINATED):
            raise Conflict(_("%(name)s is not employed, so it gets no key.") % {"name": agent})
        token = new_token()
        key = agent.keys.create(company_id=agent.company_id, name=name, digest=digest(token))
        audit.record(actor, "agent.key_created", agent, name=name)
    return key, token


def key_revoke(*, actor: Actor, key: AgentKey) -> None:
    with editing(actor, Can.MANAGE, key) as key:
        delete_or_explain(key)
        audit.record(actor, "agent.key_revoked", key.agent, name=key.name)
