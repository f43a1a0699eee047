import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count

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
    """In a-z, digits and dashes, since upstream drops the settings of anything else.

    A digest stands in for letters that have no such form, so that other names get other slugs.
    """
    words = slugify(text.casefold().replace("_", "-"), allow_unicode=True)
    slug = slugify(words)
    if len(slug) < len(words):
        slug = f"{slug[: MAX_SLUG - 9] or 'id'}-{zlib.crc32(words.encode()):08x}"
    return slugify(slug[:MAX_SLUG]) or fallback


def free_slug(stem: str, taken: set[str]) -> str:
    """The stem, or the stem with a number. It joins those that are taken."""
    numbered = (f"{stem[: MAX_SLUG - 7].rstrip('-')}-{number}" for number in count(2))
    slug = stem if stem not in taken else next(each for each in numbered if each not in taken)
    taken.add(slug)
    return slug
