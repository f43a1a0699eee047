"""Notes that outlive an agent's runs. The agent and its human managers write them."""

from django.utils.translation import gettext as _

from agents.staff.models import Agent, Memory
from companies.activity import audit
from companies.base.errors import AgainstRule, Conflict, Invalid
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.org.actor import Actor, Can
from companies.vault.concealment import conceal

MAX_MEMORIES = 200
MAX_KEY = 200
MAX_VALUE = 20_000


def memory_set(
    *, actor: Actor, agent: Agent, key: str, value: str, seen: str | None = None
) -> Memory:
    """A page gives `seen`: the ISO time of the note that it showed, or nothing for a new one."""
    with editing(actor, _permission(actor, agent), agent) as agent:
        key, value = conceal(agent.company_id, [key.strip(), value])
        if not (0 < len(key) <= MAX_KEY and key.isprintable()) or "/" in key:
            raise Invalid(
                _("A key is one line of up to %(most)s characters, with no slash.")
                % {"most": MAX_KEY},
                field="key",
            )
        if len(value) > MAX_VALUE:
            raise Invalid(
                _("A note holds at most %(most)s characters.") % {"most": MAX_VALUE}, field="value"
            )
        if memory := agent.memories.filter(key=key).first():
            if seen is not None and seen != memory.updated_at.isoformat():
                raise Conflict(
                    _("This note changed after you opened the page. Reload to see it.")
                    if seen
                    else _("There is a note about that already. Edit that one.")
                )
            if not memory.change(value=value):
                return memory
        elif agent.memories.count() >= MAX_MEMORIES:
            raise AgainstRule(
                _("An agent keeps at most %(most)s notes. Delete or merge some.")
                % {"most": MAX_MEMORIES}
            )
        else:
            memory = agent.memories.create(company_id=agent.company_id, key=key, value=value)
        audit.record(actor, "agent.memory_saved", agent, key=key)
    return memory


def memory_delete(*, actor: Actor, memory: Memory) -> None:
    with editing(actor, _permission(actor, memory.agent), memory) as memory:
        delete_or_explain(memory)
        audit.record(actor, "agent.memory_deleted", memory.agent, key=memory.key)


def _permission(actor: Actor, agent: Agent) -> Can:
    return Can.WORK if actor.agent_id == agent.pk else Can.MANAGE
