"""Skills, and the repositories that some of them only point to."""

import hashlib
import re
from typing import Any, NamedTuple

from agents.packages.files import notation
from agents.packages.format.package import Item

# Keys of a SKILL.md that describe it to a package. Any other is meant for the runtime.
PACKAGING = ("name", "description", "slug", "key", "metadata")


class Source(NamedTuple):
    address: str
    commit: str
    path: str

    @property
    def is_pinned(self) -> bool:
        return bool(re.fullmatch(r"[0-9a-f]{40}", self.commit))


def skill_slug(spelled: str, slug: str) -> str:
    """Instructions name a skill by its slug, so one that we can keep to the letter is kept."""
    return spelled if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", spelled) else slug


def is_upstreams_own(item: Item) -> bool:
    """Upstream's exports point to its guides to itself, which it then refuses to import."""
    key = str(item.kept["front"].get("key"))
    return key.startswith("paperclipai/paperclip/") and not item.body


def markdown_of(item: Item) -> str:
    """The body, with front matter only if the runtime needs more than a name and description."""
    others = {key: value for key, value in item.kept["front"].items() if key not in PACKAGING}
    if not (others or item.body.startswith("---")):
        return item.body
    front = {"name": item.slug, "description": item.values["description"] or item.name}
    return notation.join(front | others, item.body)


def pointer_of(item: Item) -> Source | None:
    """Where the real text is, for a skill that is only a pointer."""
    metadata: Any = None if item.values["fetched"] else item.kept["front"].get("metadata")
    sources = metadata.get("sources") if isinstance(metadata, dict) else None
    for each in sources if isinstance(sources, list) else ():
        if not isinstance(each, dict) or not isinstance(repo := each.get("repo"), str):
            continue
        if each.get("usage") == "referenced" or not (item.body or each.get("usage")):
            commit, path = (str(each.get(key) or "") for key in ("commit", "path"))
            if re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
                return Source(f"https://github.com/{repo}", commit, path)
            if repo.startswith(("https://", "http://")):
                return Source(repo, commit, path)
    return None


def digest(markdown: str) -> str:
    return hashlib.sha256(markdown.encode()).hexdigest()
