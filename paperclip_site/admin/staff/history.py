"""The changes to an agent's settings, in words."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.staff.models import Agent, RuntimeProfile, Skill
from agents.staff.policy import Policy
from agents.staff.rhythms import policy_in_words
from companies.vault.concealment import conceal
from runs.adapters.registry import ADAPTERS

MOST_REVISIONS = 30
MOST_LINES = 400  # comparing takes the square of this


@dataclass(frozen=True)
class Change:
    label: Any
    lines: list[tuple[bool, str]]  # whether each was added or taken away; none if it is not shown


def settings_history(agent: Agent) -> list[Any]:
    """The latest revisions, each with its `changes`."""
    revisions: list[Any] = list(agent.revisions.order_by("-created_at")[:MOST_REVISIONS])
    sides = [side for revision in revisions for side in (revision.before, revision.after)]
    names = _names(agent, sides)
    texts = conceal(agent.company_id, [_in_words(side, names) for side in sides])
    for revision, before, after in zip(revisions, texts[::2], texts[1::2], strict=True):
        revision.changes = [
            Change(label, _edited_lines(before[label], after[label]))
            for label in after
            if before[label] != after[label]
        ]
        # These hold secrets, so they are only named.
        if revision.before["adapter_config"] != revision.after["adapter_config"]:
            revision.changes.append(Change(_("Runtime settings"), []))
        revision.changes = revision.changes or [Change(_("Other settings"), [])]
    return revisions


def _names(agent: Agent, sides: list[dict[str, Any]]) -> dict[str, str]:
    """Of the managers and profiles by id, and of the skills by slug."""
    managers = Agent.objects.filter(pk__in={side["reports_to_id"] for side in sides})
    profiles = RuntimeProfile.objects.filter(pk__in={side["profile_id"] for side in sides})
    rows = [*managers.values_list("pk", "name"), *profiles.values_list("pk", "name")]
    skills = Skill.objects.filter(company_id=agent.company_id).values_list("slug", "name")
    return dict(skills) | {str(pk): name for pk, name in rows}


def _in_words(settings: dict[str, Any], names: dict[str, str]) -> dict[str, str]:
    def name(key: str | None, otherwise: object) -> str:
        return names.get(key, gettext("(deleted)")) if key else str(otherwise)

    runtime = settings["adapter_type"]
    words: dict[Any, Any] = {
        _("Name"): settings["name"],
        _("Job title"): settings["title"],
        _("Role"): Agent.Role(settings["role"]).label,
        _("Good at"): settings["capabilities"],
        _("Instructions"): settings["instructions"],
        _("Skills"): "\n".join(name(slug, "") for slug in settings["desired_skills"]),
        _("Manager"): name(settings["reports_to_id"], _("Nobody")),
        _("Runs on"): name(
            settings["profile_id"], getattr(ADAPTERS.get(runtime), "label", runtime)
        ),
        **policy_in_words(Policy.of(settings["runtime_config"])),
    }
    return {str(label): str(value) for label, value in words.items()}


def _edited_lines(before: str, after: str) -> list[tuple[bool, str]]:
    old, new = before.splitlines()[:MOST_LINES], after.splitlines()[:MOST_LINES]
    lines = []
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            lines += [(False, line) for line in old[old_start:old_end]]
            lines += [(True, line) for line in new[start:end]]
    return [(is_added, line) for is_added, line in lines if line.strip()]
