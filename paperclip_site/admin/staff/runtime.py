"""The operator's form for one agent's own command, folder and variables."""

from typing import Any

from django.http import HttpRequest

from agents.staff.models import Agent
from agents.staff.services.agents import agent_update
from companies.base.admin import actor_of
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from runs.adapters.base import Adapter
from runs.admin.config_form import ConfigAdmin


class AgentRuntimeAdmin(ConfigAdmin):
    detail_template = "staff/agent.html"  # so that saving leads back to the agent

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_operator and self.allows(request, Can.MANAGE, obj)

    has_change_permission = has_view_permission

    def inherited(self, row: Any, adapter: Adapter, config: Json) -> Json:
        profile = row.profile if row and row.adapter_type == adapter.name else None
        return Agent(profile=profile, adapter_config=config).effective_config

    def update(self, actor: Actor, row: Agent, changes: dict[str, Any]) -> Agent:
        return agent_update(actor=actor, agent=row, **changes)
