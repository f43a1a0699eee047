from datetime import datetime
from typing import Any

from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.activity import tasks
from companies.base.api.wire import Json, plain
from companies.base.statements import insert
from companies.base.writes import writing
from companies.org.actor import Actor


def wake_request(
    *,
    actor: Actor,
    agent: Agent,
    source: str,
    reason: str,
    context: Json | None = None,
    due_at: datetime | None = None,
    **values: Any,
) -> Wake | None:
    """Store a wake in the caller's transaction, unless the agent's policy turns it away.

    `context` reaches the run's `contextSnapshot`, so its keys are in camelCase. A paused agent
    keeps its wakes until it is resumed.
    """
    if agent.status == Agent.Status.TERMINATED or source not in agent.policy.wakes_on:
        return None
    wake = Wake(
        company_id=agent.company_id,
        agent=agent,
        source=source,
        reason=reason,
        context=plain(context or {}),
        requested_by=actor.type,
        **values,
    )
    return wake_store(wake, due_at=due_at)


def wake_store(wake: Wake, *, due_at: datetime | None = None) -> Wake:
    with writing(wake.company_id):
        wake.due_at = due_at or wake.due_at
        insert(wake)
        tasks.attend(wake.agent_id, at=due_at)
    return wake
