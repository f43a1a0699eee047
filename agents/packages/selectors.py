"""What a company's imports still need from a person."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from agents.packages.catalog import Catalog
from agents.packages.format.package import Kind
from agents.packages.format.skills import Source, digest
from agents.packages.models import Import, Origin
from agents.routines.models import Routine
from agents.staff.models import Agent, Skill
from companies.base.api.wire import Json


class Unfetched(NamedTuple):
    skill: Skill
    address: str
    commit: str
    path: str
    problem: str

    @property
    def source(self) -> Source:
        return Source(self.address, self.commit, self.path)

    @property
    def cause(self) -> tuple[str, str, str]:
        return self.address, self.commit, self.problem


@dataclass
class Need:
    """A variable that a package declared and that has no value yet."""

    name: str
    is_required: bool = False
    description: str = ""
    holders: list[Any] = field(default_factory=list)


def unfetched_skills(company_id: UUID) -> list[Unfetched]:
    """Those that are still the pointer that their package held."""
    origins = Origin.objects.filter(company_id=company_id, kind=Kind.SKILL)
    kept = {each.subject_id: each.kept for each in origins if each.kept["source"]}
    skills = Skill.objects.filter(pk__in=kept).order_by("slug")
    found = [
        Unfetched._make([skill, *notes["source"], notes.get("problem", "")])
        for skill in skills
        if (notes := kept.get(skill.pk)) and notes["stub"] == digest(skill.markdown)
    ]
    return sorted(found, key=lambda each: each.cause)


def env_of(holder: Any) -> dict[str, Any]:
    return (holder.effective_config.get("env") if isinstance(holder, Agent) else holder.env) or {}


def needed_inputs(company_id: UUID) -> list[Need]:
    catalog = Catalog(company_id)
    return gathered_needs(
        (row, name, declared)
        for kind in (Kind.AGENT, Kind.PROJECT)
        for row in catalog.rows(kind).values()
        for name, declared in catalog.kept(kind, row.pk).get("inputs", {}).items()
        if name not in env_of(row)
    )


def gathered_needs(declarations: Iterable[tuple[Any, str, Json]]) -> list[Need]:
    """One need for each name, with all who declare it. The required ones come first."""
    needs: dict[str, Need] = {}
    for holder, name, declared in declarations:
        need = needs.setdefault(name, Need(name, description=declared["description"]))
        need.is_required |= declared["requirement"] == "required"
        need.holders.append(holder)
    return sorted(needs.values(), key=lambda need: (not need.is_required, need.name))


def paused_agents(record: Import) -> list[Agent]:
    """Not those that a budget has stopped since."""
    agents = Agent.objects.filter(company_id=record.company_id, pk__in=record.paused_agent_ids)
    paused = agents.filter(status=Agent.Status.PAUSED, pause_reason=Agent.PauseReason.MANUAL)
    return list(paused.select_related("profile").order_by("created_at"))


def paused_routines(record: Import) -> list[Routine]:
    routines = Routine.objects.filter(pk__in=record.paused_routine_ids)
    return list(routines.filter(status=Routine.Status.PAUSED, assignee_agent__isnull=False))
