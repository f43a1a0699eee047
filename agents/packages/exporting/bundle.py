"""An export under way: collects the files, and lets no known secret into any of them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from agents.budgets.models import Limit
from agents.packages.catalog import Catalog, name_of
from agents.packages.files import notation
from agents.packages.files.tree import Tree, check_size, folded, is_litter
from agents.packages.format.package import EXTENSION, Kind
from agents.packages.format.settings import portable
from companies.base.api.wire import Json, camel
from companies.org.amounts import MICROS_PER_CENT
from companies.org.models import Company
from companies.vault.concealment import MASK, Concealer, known_values

_BUDGET = ("window", "micros", "warn_percent", "hard_stop_enabled", "counts_subscriptions")


@dataclass(frozen=True)
class Selection:
    kinds: Collection[Kind] = frozenset(Kind)
    # Ids, slugs, or names (for tasks, identifiers). A kind with none is exported whole.
    only: dict[Kind, Collection[str]] = field(default_factory=dict)
    tasks_of_projects: Collection[str] = ()
    # With any, only the things whose own file is among them.
    files: Collection[str] = ()


def said(values: Json) -> Json:
    """Without the empty ones, and with times as text."""
    return {key: _text(value) for key, value in values.items() if value not in (None, "", [], {})}


def _text(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, date) else value


def columns(row: Any, names: str) -> Json:
    return said({camel(name): getattr(row, name) for name in names.split()})


class Bundle:
    def __init__(self, company: Company, selection: Selection) -> None:
        self.company, self.selection = company, selection
        self.concealer = Concealer(known_values(company.pk))
        self.catalog = Catalog(company.pk, safe=self.safe_name)
        self.tree: Tree = {}
        self.extension: Json = {}
        self.warnings: list[str] = []
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._size = 0
        self._limits = defaultdict(list)
        for limit in Limit.objects.filter(company=company, micros__gt=0).order_by("window"):
            self._limits[limit.scope_id].append(limit)

    def chosen(self, kind: Kind) -> dict[str, Any]:
        if kind not in self.selection.kinds:
            return {}
        rows, files = self.matching(kind, self.selection.only.get(kind, ())), self.selection.files
        if files and kind not in (Kind.GOAL, Kind.LABEL):
            return {slug: row for slug, row in rows.items() if kind.path(slug) in files}
        return rows

    def matching(self, kind: Kind, names: Collection[str]) -> dict[str, Any]:
        rows = self.catalog.rows(kind)
        wanted = {name.casefold() for name in names}
        return {
            slug: row
            for slug, row in rows.items()
            if not wanted or wanted & {slug, str(row.pk), name_of(row).casefold()}
        }

    def safe_name(self, name: str) -> str:
        """Without secrets, and still fit to name a file."""
        return self.concealer.in_json(name).replace(MASK, "hidden")

    def concealed(self, value: Any) -> Any:
        """Keys too, and before they are written, since a mask in the text would break the YAML."""
        if isinstance(value, dict):
            return {self.safe_name(key): self.concealed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.concealed, value))
        return self.concealer.in_json(value)

    def warn(self, text: str) -> None:
        self.warnings.append(self.concealer.in_json(text))

    def add_file(self, path: str, content: bytes) -> bool:
        """False if it would hide another file, hold a secret, or be passed over by an import."""
        name = folded(path)
        folders = {str(folder) for folder in PurePosixPath(name).parents}
        concealed = self.concealer.in_bytes(content)
        if (
            name in self._files
            or name in self._folders
            or folders & self._files
            or any(map(is_litter, path.split("/")))
            or (path != EXTENSION and self.safe_name(path) != path)
            or (concealed != content and b"\0" in content)
        ):
            self.warn(_("%(path)s is left out.") % {"path": path})
            return False
        self._size += len(concealed)
        check_size(path, len(concealed), self._size, len(self.tree) + 1)
        self.tree[path] = concealed
        self._files.add(name)
        self._folders |= folders
        return True

    def add(self, kind: Kind, slug: str, row: Any, front: Json, body: str, settings: Json) -> None:
        """One thing's file, and its part of the extension file."""
        kept = self.catalog.kept(kind, row.pk)
        front = said(front)
        front |= {key: value for key, value in kept["front"].items() if key not in front}
        front |= {key: slug for key in front if key.lower() == "slug"}
        self.add_markdown(kind.path(slug), front, body)
        self.add_settings(kind, slug, row, settings)

    def add_markdown(self, path: str, front: Json, body: str) -> None:
        self.add_file(path, notation.join(self.concealed(front), body).encode())

    def add_settings(self, kind: Kind, slug: str, row: Any, settings: Json) -> None:
        if settings := portable(self.catalog.kept(kind, row.pk)["extension"]) | said(settings):
            self.extension.setdefault(kind.section, {})[slug] = settings

    def budgets(self, row: Any) -> Json:
        """Upstream knows only the month's cents. The list is for all that those cannot say."""
        limits = self._limits.get(row.pk, [])
        cents = sum(each.micros for each in limits if each.window == Limit.Window.MONTH)
        cents //= MICROS_PER_CENT
        plain = Limit(micros=cents * MICROS_PER_CENT)
        listed = [columns(each, " ".join(_BUDGET)) for each in limits]
        return {
            "budgetMonthlyCents": cents or None,
            "budgets": [each for each in listed if each != columns(plain, " ".join(_BUDGET))],
        }
