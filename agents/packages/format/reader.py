"""From files to a package, in the published layout or the one that upstream exports."""

import hashlib
import posixpath
from bisect import bisect_left
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError

from agents.packages.files import notation
from agents.packages.files.containers import BLOBS
from agents.packages.files.tree import BadFile, Tree, as_text, folded, text_of
from agents.packages.format.fields import FIELDS, bare
from agents.packages.format.links import link
from agents.packages.format.package import EXTENSION, Item, Kind, Package, free_slug, slug_of
from agents.packages.format.settings import gather_inputs
from agents.packages.format.skills import is_upstreams_own, skill_slug
from companies.base.api.bodies import MAX_TEXT
from companies.base.api.failures import invalid
from companies.base.api.wire import Json, check_storable
from companies.base.errors import Invalid

_FILED = (Kind.SKILL, Kind.AGENT, Kind.TEAM, Kind.PROJECT, Kind.TASK)
_FOLDERS = {kind.section for kind in _FILED}
_BY_FILE_NAME = {kind.file_name.lower(): kind for kind in _FILED} | {"agent.md": Kind.AGENT}
# Keys of the extension file that describe the rest, and are written afresh by an export.
_DERIVED = {"schema", "schemaversion", "blobs", "sidebar", *(bare(k.section) for k in Kind)}
NEWEST_VERSION = 7


def read_package(tree: Tree) -> Package:
    return _Reader(_from_root(tree)).read()


def _from_root(tree: Tree) -> Tree:
    """Without the folders that wrap the package."""
    found = [path for path in tree if posixpath.basename(path).lower() == "company.md"]
    if not found:
        raise BadFile("COMPANY.md", _("There is no such file here. Every package has one."))
    depth = min(path.count("/") for path in found)
    first, *others = sorted(path for path in found if path.count("/") == depth)
    if others:
        problem = _("There are several packages here, such as %(other)s. Choose one folder.")
        raise BadFile(first, problem % {"other": others[0]})
    root = first[: -len("company.md")]
    return {path[len(root) :]: tree[path] for path in sorted(tree) if path.startswith(root)}


def _get(mapping: Json, key: str) -> Any:
    return next((value for name, value in mapping.items() if bare(name) == key), None)


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.unread = tree, dict(tree)
        self.left_out: set[str] = set()
        self.sorted_paths = sorted(tree)
        self.paths = {folded(path): path for path in tree}
        self.extension_path = self.paths.get(EXTENSION) or self.paths.get(".paperclip.yml", "")
        path = self.extension_path
        self.extension = notation.load(path, self._take(path)) if path else {}
        self.sections = {kind: self._section(kind) for kind in (*_FILED, Kind.ROUTINE)}
        self.package = Package(self._company())

    def read(self) -> Package:
        for path in sorted(self.tree, key=lambda each: each.count("/")):
            top, name = path.partition("/")[0].lower(), posixpath.basename(path).lower()
            kind = _BY_FILE_NAME.get(name) if top in _FOLDERS and path in self.unread else None
            if kind and (kind is Kind.SKILL or top != Kind.SKILL.section):
                self._read_file(kind, path)
        self._leave_out_upstreams_skills()
        self._goals()
        self._labels()
        for kind, section in self.sections.items():
            for slug in section:
                self._warn(
                    _("%(file)s has settings for %(path)s, which is not there.")
                    % {"file": self.extension_path, "path": kind.path(slug)}
                )
        version = _get(self.extension, "schemaversion")
        if isinstance(version, int) and version > NEWEST_VERSION:
            self._warn(_("The package is of a newer format. Parts of it may have no effect."))
        assets = str(_get(self.extension, "embeddedassets"))
        self.package.loose = {
            path: content
            for path, content in self.unread.items()
            if not path.startswith(BLOBS) or path.removeprefix(BLOBS) in assets
        }
        link(self.package)
        return self.package

    def _warn(self, text: str) -> None:
        self.package.warnings.append(text)

    def _take(self, path: str) -> str:
        self.unread.pop(path, None)
        return text_of(path, self.tree[path])

    def _mapping(self, value: Any, key: str) -> Json:
        if value is not None and not isinstance(value, dict):
            problem = _("Under %(key)s, expected lines of the form `key: value`.")
            raise BadFile(self.extension_path, problem % {"key": key})
        return value or {}

    def _section(self, kind: Kind) -> dict[str, Json]:
        section = self._mapping(_get(self.extension, kind.section), kind.section)
        return {slug_of(key, key): self._mapping(value, key) for key, value in section.items()}

    def _item(self, kind: Kind, slug: str, path: str, front: Json, extension: Json) -> Item:
        fields = FIELDS[kind]
        # In front matter, `metadata` says where the text came from.
        credit = {key: value for key, value in front.items() if bare(key) == "metadata"}
        said = {key: value for key, value in front.items() if key not in credit}
        named = {"name": slug} if kind in _FILED else {}
        try:
            check_storable(front | extension, [])
            values = fields.run_validation(named | extension | said | self._name(said, named))
        except (ValidationError, Invalid) as error:
            problem = invalid(error) if isinstance(error, ValidationError) else error
            is_in_front = bare(str(problem.details[0]["path"][:1])) in map(bare, front)
            where = path if is_in_front or not extension else f"{self.extension_path} ({slug})"
            raise BadFile(where, str(problem)) from error
        kept = {"front": fields.unknown(said) | credit, "extension": fields.unknown(extension)}
        return Item(kind, slug, path, values, kept=kept)

    @staticmethod
    def _name(front: Json, named: Json) -> Json:
        return (
            {"name": _get(front, "name") or _get(front, "title") or named["name"]} if named else {}
        )

    def _company(self) -> Item:
        path = self.paths["company.md"]
        front, body = notation.split(path, self._take(path))
        own = self._mapping(_get(self.extension, "company"), "company")
        item = self._item(Kind.COMPANY, "company", path, front, own)
        item.slug = slug_of(str(_get(front, "slug") or item.name), "company")
        others = {k: v for k, v in self.extension.items() if bare(k) not in {*_DERIVED, "company"}}
        item.kept |= {"body": body, "others": others}
        return item

    def _read_file(self, kind: Kind, path: str) -> None:
        if not (text := self._take(path)).strip():
            raise BadFile(path, _("This file is empty. Fill it in, or remove it."))
        front, body = notation.split(path, text)
        folder = posixpath.dirname(path)
        stated = _get(front, "slug")
        own_name = posixpath.basename(folder) if "/" in folder else _get(front, "name")
        spelled = str(stated or own_name or "")
        slug = slug_of(spelled, kind)
        if kind is Kind.TASK and self._recurs(slug, path, front):
            kind = Kind.ROUTINE
        extension = self.sections[kind].pop(slug, {})
        if kind is Kind.ROUTINE:
            extension = self.sections[Kind.TASK].pop(slug, {}) | extension
        item = self._item(kind, slug, path, front, extension)
        item.body = body
        if kind is Kind.SKILL:
            item.slug = skill_slug(spelled, slug)
            self._skill(item, folder)
            if is_upstreams_own(item):
                self.left_out.add(item.kept["front"]["key"])
                return
        elif kind is Kind.AGENT:
            self._instructions(item, folder)
        elif kind is Kind.TASK:
            self._task_files(item)
        if "inputs" in item.values:
            gather_inputs(item)
        if len(item.body) > MAX_TEXT and kind is not Kind.SKILL:
            raise BadFile(path, _("The text is over %(most)s characters.") % {"most": MAX_TEXT})
        self._add(item)

    def _recurs(self, slug: str, path: str, front: Json) -> bool:
        if slug in self.sections[Kind.ROUTINE]:
            return True
        schedule = _get(front, "schedule")
        if isinstance(schedule, dict) and "recurrence" in schedule:
            note = _("%(path)s has a schedule in an older form. Give its routine a new one.")
            self._warn(note % {"path": path})
            return True
        return str(_get(front, "recurring")).lower() in ("true", "yes")

    def _add(self, item: Item) -> None:
        """Two projects may each have a task, and two repositories a skill, of one short name."""
        items = self.package.items[item.kind]
        if item.slug in items:
            if item.kind not in (Kind.SKILL, Kind.TASK, Kind.ROUTINE, Kind.GOAL):
                problem = _("It has the same short name as %(other)s. Rename one.")
                raise BadFile(item.path, problem % {"other": items[item.slug].path})
            item.slug = free_slug(item.slug, set(items))
        items[item.slug] = item

    def _beside(self, folder: str) -> list[str]:
        if "/" not in folder:
            return []
        start, end = (bisect_left(self.sorted_paths, folder + each) for each in "/0")
        return [path for path in self.sorted_paths[start:end] if path in self.unread]

    def _skill(self, item: Item, folder: str) -> None:
        item.values["files"] = {}
        for path in self._beside(folder):
            if as_text(self.tree[path]) is None:
                self._warn(_("%(path)s is not text, so agents will not get it.") % {"path": path})
            else:
                item.values["files"][path.removeprefix(f"{folder}/")] = self._take(path)

    def _instructions(self, item: Item, folder: str) -> None:
        """An agent has one set of instructions, which the Markdown files beside it join."""
        for path in self._beside(folder):
            name = path.removeprefix(f"{folder}/")
            if name.lower().endswith(".md") and "/" not in name:
                item.body += f"\n\n# {name}\n\n{self._take(path).strip()}"

    def _needed(self, item: Item, path: str) -> str:
        if folded(path) not in self.paths:
            raise BadFile(path, _("This file is missing, and %(by)s needs it.") % {"by": item.path})
        return self.paths[folded(path)]

    def _task_files(self, item: Item) -> None:
        for document in item.values["documents"]:
            document["body"] = self._take(self._needed(item, document.pop("path")))
        for attachment in item.values["attachments"]:
            path = self._needed(item, BLOBS + attachment["sha256"])
            attachment["content"] = self.tree[path]
            if hashlib.sha256(self.tree[path]).hexdigest() != attachment["sha256"]:
                raise BadFile(path, _("This attachment is damaged. Export the package again."))

    def _leave_out_upstreams_skills(self) -> None:
        for agent in self.package.of(Kind.AGENT):
            agent.values["skills"] = [s for s in agent.values["skills"] if s not in self.left_out]
        if self.left_out:
            self._warn(
                _("The other Paperclip's built-in skills are left out. Agents get our guide.")
            )

    def _goals(self) -> None:
        """COMPANY.md lists the company's own by title. The extension file has all, in full."""
        for key, goal in self._section(Kind.GOAL).items():
            self._add(self._item(Kind.GOAL, key, self.extension_path, {}, goal))
        company, described = self.package.company, {g.name for g in self.package.of(Kind.GOAL)}
        for title in dict.fromkeys(company.values.pop("goals")):
            if title not in described:
                slug = slug_of(title, "goal")
                self._add(self._item(Kind.GOAL, slug, company.path, {"name": title}, {}))

    def _labels(self) -> None:
        listed = _get(self.extension, "labels") or []
        if not isinstance(listed, list):
            raise BadFile(self.extension_path, _("Under labels, expected a list."))
        used = {name for task in self.package.of(Kind.TASK) for name in task.values["labels"]}
        for label in (*listed, *({"name": name} for name in sorted(used))):
            given = self._mapping(label, "labels")
            item = self._item(Kind.LABEL, "labels", self.extension_path, given, {})
            item.slug = item.name
            self.package.items[Kind.LABEL].setdefault(item.name, item)
