from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.packages.format.package import Kind
from companies.base.api.wire import Json

# What people and clients choose among.
PARTS = {
    "company": (Kind.COMPANY, Kind.GOAL),
    "agents": (Kind.AGENT, Kind.TEAM),
    "projects": (Kind.PROJECT,),
    "issues": (Kind.TASK, Kind.ROUTINE, Kind.LABEL),
    "skills": (Kind.SKILL,),
}


def kinds_of(parts: Iterable[str]) -> set[Kind]:
    return {kind for part in parts for kind in PARTS[part]}


class Strategy(models.TextChoices):
    RENAME = "rename", _("Keep both")
    SKIP = "skip", _("Keep ours")
    REPLACE = "replace", _("Replace ours")


@dataclass(frozen=True)
class Options:
    company_id: UUID | None = None  # None founds a company
    name: str = ""
    kinds: Collection[Kind] = frozenset(Kind)
    agents: Collection[str] | None = None
    files: Collection[str] | None = None
    strategy: str = Strategy.RENAME
    # A profile's id or name, or a kind of runtime, for every agent.
    runtime: str = ""
    budget_monthly_cents: int | None = None
    adapters: dict[str, Json] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    # By `NAME`, `agent:SLUG:NAME` or `project:SLUG:NAME`.
    secret_values: dict[str, str] = field(default_factory=dict)
    fetches_skills: bool = True
