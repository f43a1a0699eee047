"""Agents, skills and teams."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _

from agents.packages.exporting.bundle import Bundle, columns, said
from agents.packages.files import notation
from agents.packages.files.tree import BadFile, unix_text
from agents.packages.format.package import Kind
from agents.packages.format.settings import declarations, portable
from agents.packages.format.skills import digest
from agents.staff.models import Agent, Memory, Skill
from companies.base.api.bodies import MAX_NAME
from companies.base.api.wire import Json
from companies.base.models import as_uuid

_UPSTREAM_RUNTIMES = {
    *("acpx_local", "claude_local", "codex_local", "gemini_local", "grok_local", "hermes_local"),
    *("kimi_local", "opencode_local", "pi_local", "cursor", "cursor_cloud", "hermes_gateway"),
    *("openclaw_gateway", "paperclip_runner", "process", "http"),
}


def staff_export(bundle: Bundle) -> None:
    memories: dict[Any, Json] = defaultdict(dict)
    for memory in Memory.objects.filter(company=bundle.company).order_by("key"):
        memories[memory.agent_id][memory.key] = memory.value
    held = set()
    for slug, agent in bundle.chosen(Kind.AGENT).items():
        if agent.status == Agent.Status.PENDING_APPROVAL:
            bundle.warn(_("%(name)s is not hired yet, and is left out.") % {"name": agent})
        else:
            _agent(bundle, slug, agent, memories[agent.pk])
            held |= set(agent.desired_skills)
    skills = bundle.chosen(Kind.SKILL)
    for slug, skill in bundle.catalog.rows(Kind.SKILL).items():
        if slug in skills or skill.slug in held:
            _skill(bundle, slug, skill)
    for slug, team in bundle.chosen(Kind.TEAM).items():
        _team(bundle, slug, team)


def travelling(bundle: Bundle, owner: str, settings: Json) -> Json:
    kept = portable(settings)
    if omitted := sorted(settings.keys() - kept.keys()):
        note = _("Left out of %(name)s, as secrets or paths of this machine: %(keys)s.")
        bundle.warn(note % {"name": owner, "keys": ", ".join(omitted)})
    return kept


def _agent(bundle: Bundle, slug: str, agent: Agent, memory: Json) -> None:
    kept = bundle.catalog.kept(Kind.AGENT, agent.pk)
    title = kept.get("title", "")
    listed = [
        name
        for name, was_there in kept.get("skills", ())
        if not was_there or name in agent.desired_skills
    ]
    front = columns(agent, "name") | {
        "title": title if title[:MAX_NAME] == agent.title else agent.title,
        "reportsTo": bundle.catalog.slug(Kind.AGENT, agent.reports_to_id),
        "skills": list(map(bundle.safe_name, dict.fromkeys([*listed, *agent.desired_skills]))),
    }
    config = dict(agent.adapter_config)
    env = config.pop("env", None) or {}
    adapter: Json = {"type": agent.adapter_type, "config": config, "profile": agent.profile}
    if kept.get("unknown_adapter") and adapter == {
        "type": "process",
        "config": {},
        "profile": None,
    }:
        adapter = kept["unknown_adapter"]
    inputs = declarations(kept.get("inputs", {}), env)
    if unsent := [name for name in env if "default" not in inputs["env"][name]]:
        note = _("The variables of %(name)s are named without their values: %(keys)s.")
        bundle.warn(note % {"name": agent, "keys": ", ".join(unsent)})
    settings = columns(agent, "role icon capabilities metadata") | {
        "adapter": said(
            {
                **_type_for_upstream(adapter["type"]),
                "profile": str(adapter["profile"] or ""),
                "config": travelling(bundle, agent.name, adapter["config"]),
            }
        ),
        "runtime": said({"heartbeat": agent.runtime_config.get("heartbeat")}),
        "permissions": columns(agent, "can_create_agents can_assign_tasks"),
        "inputs": inputs,
        "memory": memory,
        **bundle.budgets(agent),
    }
    bundle.add(Kind.AGENT, slug, agent, front, agent.instructions, settings)


def _type_for_upstream(name: str) -> Json:
    return {"type": name} if name in _UPSTREAM_RUNTIMES else {"type": "process", "actualType": name}


def _skill(bundle: Bundle, slug: str, skill: Skill) -> None:
    kept, path = bundle.catalog.kept(Kind.SKILL, skill.pk), Kind.SKILL.path(slug)
    own: Json = {}
    body = skill.markdown
    if body.startswith("---"):
        try:
            own, body = notation.split(path, unix_text(body))
        except BadFile:
            bundle.warn(_("%(path)s has front matter that cannot be read.") % {"path": path})
    front = {"name": skill.name, "description": skill.description or own.get("description")}
    front |= {"slug": slug} | kept["front"] | {"slug": slug}
    front |= {key: value for key, value in own.items() if key not in front}
    is_whole = "stub" not in kept or not kept["source"] or kept["stub"] != digest(skill.markdown)
    is_fetched = is_whole and "metadata" in front
    bundle.add(Kind.SKILL, slug, skill, front, body, {"fetched": is_fetched or None})
    for name, text in skill.files.items():
        bundle.add_file(f"{Kind.SKILL.section}/{slug}/{name}", unix_text(text).encode())


def _team(bundle: Bundle, slug: str, team: Any) -> None:
    def path(kind: str, row_id: str | None) -> str | None:
        member = bundle.catalog.slug(Kind(kind), as_uuid(row_id))
        is_here = member and Kind(kind).path(member) in bundle.tree
        return f"../../{Kind(kind).path(member)}" if member and is_here else None

    kept = team.kept
    front = {
        "name": kept["name"],
        "manager": path(Kind.AGENT, kept["manager"]),
        "includes": [found for member in kept["includes"] if (found := path(*member))],
    }
    bundle.add(Kind.TEAM, slug, team, front, kept["body"], {})
