"""Turns the ways that files name one another into slugs, and puts things in an order to create."""

import posixpath
import re
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.utils.translation import gettext as _

from agents.packages.files.tree import BadFile, folded
from agents.packages.format.package import Item, Kind, Package, slug_of
from agents.staff.selectors import MAX_CHAIN

_WORK = {"assignee": Kind.AGENT, "project": Kind.PROJECT, "goal": Kind.GOAL, "parent": Kind.TASK}
LINKS: dict[Kind, dict[str, Kind]] = {
    Kind.AGENT: {"reports_to": Kind.AGENT, "skills": Kind.SKILL},
    Kind.TEAM: {"manager": Kind.AGENT},
    Kind.GOAL: {"parent": Kind.GOAL, "owner": Kind.AGENT},
    Kind.PROJECT: {"owner": Kind.AGENT, "lead_agent_slug": Kind.AGENT, "goals": Kind.GOAL},
    Kind.TASK: _WORK | {"blocked_by": Kind.TASK},
    Kind.ROUTINE: _WORK,
}


class _Names:
    """A thing goes by its path, its key, its slug, its folder or its name, in that order."""

    def __init__(self, package: Package) -> None:
        self.by_path = {folded(item.path): item for item in package.of(*Kind)}
        self.slugs: dict[tuple[Kind, str], str] = {}
        spellings: list[Callable[[Item], str]] = [
            lambda item: folded(str(item.kept["front"].get("key", ""))),
            lambda item: item.slug,
            lambda item: slug_of(posixpath.basename(posixpath.dirname(item.path))),
            lambda item: slug_of(item.name),
        ]
        for spell in spellings:
            for item in package.of(*Kind):
                self.slugs.setdefault((item.kind, spell(item)), item.slug)

    def at(self, item: Item, text: str) -> Item | None:
        path = posixpath.join(posixpath.dirname(item.path), text.replace("\\", "/"))
        return self.by_path.get(folded(posixpath.normpath(path)))

    def slug(self, item: Item, kind: Kind, text: str) -> str:
        """What the package lacks gets a slug too: the company may have it."""
        if text.lower().endswith(".md"):
            if (found := self.at(item, text)) and found.kind is kind:
                return found.slug
            text = posixpath.dirname(text.replace("\\", "/")) or text
        last = slug_of(text.rpartition("/")[2], text)
        known = (self.slugs.get((kind, each)) for each in (folded(text), slug_of(text, text), last))
        return next(filter(None, known), last)


def link(package: Package) -> None:
    names = _Names(package)
    for item in package.of(*LINKS):
        values = item.values
        if item.kind in (Kind.TASK, Kind.ROUTINE) and item.path.lower().startswith("projects/"):
            values["project"] = values["project"] or item.path.split("/")[1]
        for key, kind in LINKS[item.kind].items():
            if isinstance(values[key], list):
                values[key] = list(dict.fromkeys(names.slug(item, kind, t) for t in values[key]))
            elif values[key]:
                values[key] = names.slug(item, kind, values[key])
    for team in package.of(Kind.TEAM):
        team.values["includes"] = list(_members(package, names, team))

    tasks = sorted(package.of(Kind.TASK), key=_age)
    package.items[Kind.TASK] = {task.slug: task for task in tasks}
    _ordered(package, Kind.TASK, "parent", _("These tasks are part of one another: %(names)s."))
    _ordered(package, Kind.TASK, "blocked_by", _("These tasks wait for one another: %(names)s."))
    _ordered(package, Kind.GOAL, "parent", _("These goals are part of one another: %(names)s."))
    cycle = _("These agents report to one another in a cycle: %(names)s. Change a reportsTo.")
    package.items[Kind.AGENT] = _ordered(package, Kind.AGENT, "reports_to", cycle)
    _check_depth(package)


def _check_depth(package: Package) -> None:
    depths: dict[str, int] = {}
    for agent in package.of(Kind.AGENT):
        depths[agent.slug] = depths.get(agent.values["reports_to"], -1) + 1
        if depths[agent.slug] > MAX_CHAIN:
            problem = _("This agent has more than %(most)s managers above it.")
            raise BadFile(agent.path, problem % {"most": MAX_CHAIN})


def _members(package: Package, names: _Names, team: Item) -> Any:
    for text in team.values["includes"]:
        agents = package.items[Kind.AGENT]
        if found := names.at(team, text) or agents.get(names.slug(team, Kind.AGENT, text)):
            yield found.kind, found.slug
        else:
            note = _("%(path)s includes %(name)s, which is not in the package.")
            package.warnings.append(note % {"path": team.path, "name": text})


def natural(slug: str) -> list[Any]:
    """A key that puts acm-2 before acm-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", slug))]


def _age(task: Item) -> tuple[Any, ...]:
    created = task.values["created_at"]
    return created is None, created and created.timestamp(), natural(task.slug)


def _ordered(package: Package, kind: Kind, key: str, problem: str) -> dict[str, Item]:
    """Each after those that it points to."""
    items = package.items[kind]
    graph = {}
    for slug, item in items.items():
        targets = item.values[key] if isinstance(item.values[key], list) else [item.values[key]]
        graph[slug] = [each for each in targets if each in items]
    try:
        return {slug: items[slug] for slug in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise BadFile(items[cycle[0]].path, problem % {"names": " → ".join(cycle[:12])}) from error
