"""What a person should know of a plan before it is carried out."""

import json
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy

from agents.packages.format.package import Kind
from agents.packages.format.settings import is_secret_name, presets
from agents.packages.format.skills import pointer_of
from agents.packages.importing.planning import Action, Plan, Step
from agents.packages.selectors import Need, gathered_needs
from companies.base.admin.display import tree
from companies.base.api.wire import Json
from companies.vault.concealment import MASK

_COUNTED = {
    "agents": ngettext_lazy("%d agent", "%d agents"),
    "skills": ngettext_lazy("%d skill", "%d skills"),
    "teams": ngettext_lazy("%d team", "%d teams"),
    "goals": ngettext_lazy("%d goal", "%d goals"),
    "projects": ngettext_lazy("%d project", "%d projects"),
    "tasks": ngettext_lazy("%d task", "%d tasks"),
    "routines": ngettext_lazy("%d routine", "%d routines"),
    "labels": ngettext_lazy("%d label", "%d labels"),
}


class Setting(NamedTuple):
    owner: str
    key: str
    value: str


def host_settings(plan: Plan) -> Iterator[Setting]:
    """Every command, argument, folder, address and variable that this machine would obey."""
    for step in plan.changing(Kind.AGENT):
        config = plan.runtimes[step.item.slug].config
        yield from _settings(step.name, {key: config[key] for key in config if key != "model"})
    for step in plan.changing(Kind.PROJECT):
        yield from _settings(step.name, {"env": presets(step.item.values["inputs"])})
        for workspace in step.item.values["workspaces"].values():
            places = {"cwd": workspace["cwd"], "repoUrl": workspace["repo_url"]}
            yield from _settings(step.name, places)
    for step in plan.changing(Kind.ROUTINE):
        for trigger in step.item.values["triggers"]:
            yield from _settings(step.name, {"folder": trigger.get("folder")})


def _settings(owner: str, values: Json, prefix: str = "") -> Iterator[Setting]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _settings(owner, value, f"{prefix}{key}.")
        elif value not in ("", None, []):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield Setting(owner, prefix + key, MASK if is_secret_name(key) else text)


def counted(counts: dict[str, int]) -> list[str]:
    return [phrase % counts[key] for key, phrase in _COUNTED.items() if key in counts]


def conflicts(plan: Plan) -> list[Step]:
    return [step for kind in Kind for step in plan.steps[kind].values() if step.is_conflict]


def outcome(step: Step) -> str:
    if step.action is Action.CREATE:
        name = step.slug if step.item.kind is Kind.SKILL else step.name
        return _("Added beside ours, as %(name)s") % {"name": name}
    return _("Ours is replaced") if step.action is Action.UPDATE else _("Ours is kept")


def needs(plan: Plan) -> list[Need]:
    return gathered_needs(
        (step.name, name, declared)
        for step in plan.changing(Kind.AGENT, Kind.PROJECT)
        for name, declared in step.item.values["inputs"].items()
        if name not in presets(step.item.values["inputs"])
    )


def repositories(plan: Plan) -> list[str]:
    """Those that skills only point to."""
    sources = (pointer_of(step.item) for step in plan.changing(Kind.SKILL))
    return sorted({source.address for source in sources if source})


def powers(plan: Plan) -> Iterator[str]:
    """What the package allows beyond the defaults."""
    values = plan.package.company.values
    if values.get("agents_hire_without_approval") and plan.company_action != "none":
        yield _("Agents may hire without approval.")
    steps = list(plan.changing(Kind.AGENT))
    hiring = [s.name for s in steps if s.item.values["permissions"].get("can_create_agents")]
    if hiring:
        yield _("May ask to hire: %(names)s.") % {"names": ", ".join(hiring)}
    timed = [s.name for s in steps if s.item.values["runtime"].get("heartbeat", {}).get("enabled")]
    if timed:
        yield _("Wake on a timer once resumed: %(names)s.") % {"names": ", ".join(timed)}


def org_chart(plan: Plan) -> list[tuple[Step, int]]:
    """The agents, each after its manager, with its depth."""
    nodes = [
        SimpleNamespace(pk=slug, manager=step.item.values["reports_to"], step=step)
        for slug, step in plan.steps[Kind.AGENT].items()
    ]
    return [(node.step, node.depth) for node in tree(nodes, "manager")]
