"""Finds the agents that a comment calls on: `@Name`, or `[@Name](agent://id)`."""

import re
from uuid import UUID

from agents.staff.models import Agent
from agents.staff.selectors import employed
from companies.base.models import as_uuid

MAX_MENTIONS = 20

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_LINK = re.compile(r"\[[^\[\]\n]{0,250}\]\(agent://([0-9a-fA-F-]{36})[^)\s]{0,200}\)")


def mentioned_agents(company_id: UUID, text: str) -> list[Agent]:
    if "@" not in text and "agent://" not in text:
        return []
    text = _CODE.sub(" ", text)
    ids = {as_uuid(found) for found in _LINK.findall(text)}
    names = {
        spelling.casefold(): agent_id
        for agent_id, *spellings in employed(company_id).values_list("pk", "name", "url_key")
        for spelling in spellings
    }
    if names:
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        # Only ASCII letters join words here: Chinese is written without spaces.
        plain = re.compile(rf"(?<![a-z0-9_])@({longest_first})(?![a-z0-9_]|-[a-z0-9])")
        ids |= {names[name] for name in plain.findall(_LINK.sub(" ", text).casefold())}
    return list(employed(company_id).filter(pk__in=ids).order_by("name")[:MAX_MENTIONS])
