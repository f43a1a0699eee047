"""Who is acting, and what they may do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from companies.base.errors import Forbidden


class Role(models.TextChoices):
    OWNER = "owner", gettext_lazy("Owner")
    MANAGER = "manager", pgettext_lazy("role of a person", "Manager")
    REVIEWER = "reviewer", gettext_lazy("Budget reviewer")
    VIEWER = "viewer", gettext_lazy("Viewer")


class Can(Enum):
    VIEW = auto()
    VIEW_AS_PERSON = auto()
    WORK = auto()
    ASSIGN = auto()
    HIRE = auto()
    MANAGE = auto()
    DECIDE = auto()
    BUDGET = auto()
    OWN = auto()


_DOING = {
    Can.VIEW: gettext_lazy("see this company"),
    Can.VIEW_AS_PERSON: gettext_lazy("see this"),
    Can.WORK: gettext_lazy("change tasks, goals and projects"),
    Can.ASSIGN: gettext_lazy("give tasks to others"),
    Can.HIRE: gettext_lazy("hire agents"),
    Can.MANAGE: gettext_lazy("manage agents, runs and secrets"),
    Can.DECIDE: gettext_lazy("decide requests"),
    Can.BUDGET: gettext_lazy("change budgets"),
    Can.OWN: gettext_lazy("change the company and its members"),
}

AGENT = "agent"
_SEEING = frozenset({Can.VIEW, Can.VIEW_AS_PERSON})
_GRANTS: dict[str, frozenset[Can]] = {
    Role.OWNER: frozenset(Can),
    Role.MANAGER: frozenset(Can) - {Can.OWN, Can.BUDGET},
    Role.REVIEWER: _SEEING | {Can.DECIDE, Can.BUDGET},
    Role.VIEWER: _SEEING,
    AGENT: frozenset({Can.VIEW, Can.WORK}),
}


class ActorType(models.TextChoices):
    USER = "user", gettext_lazy("Person")
    AGENT = "agent", gettext_lazy("Agent")
    SYSTEM = "system", gettext_lazy("Paperclip")


@dataclass(frozen=True)
class Actor:
    type: str
    name: str
    roles: Mapping[UUID, str] = field(default_factory=dict)
    user_id: UUID | None = None
    agent_id: UUID | None = None
    run_id: UUID | None = None
    run_issue_id: UUID | None = None
    is_operator: bool = False
    extra_grants: frozenset[Can] = frozenset()

    @classmethod
    def nobody(cls) -> Actor:
        return cls(ActorType.USER, "nobody")

    @property
    def is_user(self) -> bool:
        return self.type == ActorType.USER

    @property
    def is_agent(self) -> bool:
        return self.type == ActorType.AGENT

    @property
    def is_system(self) -> bool:
        return self.type == ActorType.SYSTEM

    @property
    def id(self) -> str:
        return str(self.agent_id or self.user_id or self.type)

    @property
    def reach(self) -> dict[str, list[UUID]]:
        """The lookup that keeps a query to the companies that the actor may see."""
        return {} if self.is_system else {"company_id__in": list(self.roles)}

    def can(self, permission: Can, company_id: UUID | None) -> bool:
        """Whether the actor may do this in the company or, given None, in any company."""
        if self.is_system or (company_id is None and self.is_operator):
            return True
        roles = self.roles.values() if company_id is None else [self.roles.get(company_id, "")]
        return any(permission in _GRANTS[role] | self.extra_grants for role in roles if role)

    def require(self, permission: Can, company_id: UUID | None) -> None:
        if not self.can(permission, company_id):
            message = (
                _("This agent may not %(act)s. Ask a person to do it.")
                if self.is_agent
                else _("Your role does not let you %(act)s. Ask an owner.")
            )
            raise Forbidden(message % {"act": _DOING[permission]})

    def require_operator(self, what: str) -> None:
        if not (self.is_operator or self.is_system):
            raise Forbidden(
                _("Only the operator of this installation may set %(what)s.") % {"what": what}
            )


SYSTEM = Actor(ActorType.SYSTEM, "Paperclip")
