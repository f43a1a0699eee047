from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from unicodedata import normalize

from django.utils.text import slugify

from agents.packages.files.tree import Tree
from companies.base.api.wire import Json

EXTENSION = ".paperclip.yaml"
MAX_SLUG = 64


class Kind(StrEnum):
    """In the order that they are imported."""

    COMPANY = "company"
    SKILL = "skill"
    AGENT = "agent"
    TEAM = "team"
    GOAL = "goal"
    PROJECT = "project"
    LABEL = "label"
    TASK = "task"
    ROUTINE = "routine"

    @property
    def section(self) -> str:
        """Its key in the extension file."""
        return f"{self}s"

    @property
    def file_name(self) -> str:
        return {Kind.AGENT: "AGENTS.md", Kind.ROUTINE: "TASK.md"}.get(self, f"{self.upper()}.md")

    def path(self, slug: str) -> str:
        folder = Kind.TASK.section if self is Kind.ROUTINE else self.section
        return f"{folder}/{slug}/{self.file_name}"


@dataclass
class Item:
    """One thing in a package. Its `values` name other things by their slugs."""

    kind: Kind
    slug: str
    path: str
    values: Json
    body: str = ""
    # What no column holds: `front` and `extension` for the unknown keys of each, and notes.
    kept: Json = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.values["name"]


@dataclass
class Package:
    company: Item
    items: dict[Kind, dict[str, Item]] = field(default_factory=lambda: {k: {} for k in Kind})
    loose: Tree = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def of(self, *kinds: Kind) -> Iterator[Item]:
        for kind in kinds:
            yield from self.items[kind].values()


def slug_of(text: str, fallback: str = "") -> str:
    """Fit for a folder's name on any file system."""
    slug = slugify(normalize("NFC", text.casefold()), allow_unicode=True)
    return slug[:MAX_SLUG].encode()[:200].decode(errors="ignore").strip("-_") or fallback


def free_slug(stem: str, taken: set[str]) -> str:
    """The stem, or the stem with a number. It joins those that are taken."""
    numbered = (f"{stem[: MAX_SLUG - 7].rstrip('-')}-{number}" for number in count(2))
    slug = stem if stem not in taken else next(each for each in numbered if each not in taken)
    taken.add(slug)
    return slug
