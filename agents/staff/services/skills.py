"""A company's skills. An agent is given them through its `desired_skills`."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath
from typing import Any
from unicodedata import normalize
from uuid import UUID

from django.utils.text import slugify
from django.utils.translation import gettext as _

from agents.staff.models import Skill
from agents.staff.selectors import skill_holders
from companies.activity import audit
from companies.base.errors import AgainstRule, Conflict, Invalid, Missing
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can

MAX_FILES = 200
MAX_CHARACTERS = 2_000_000
MAX_PATH_BYTES = 240
# Upstream's name for its agent guide. Every agent gets ours without asking.
GUIDE = "paperclip"


def skill_create(*, actor: Actor, company_id: UUID, slug: str = "", **values: Any) -> Skill:
    """`values` are `name`, `description`, `markdown` and the other `files` by path."""
    actor.require(Can.MANAGE, company_id)
    with writing(company_id):
        skill = Skill(company_id=company_id, **values)
        skill.slug = _free_slug(skill, slug)
        _check_files(skill)
        skill.save()
        audit.record(actor, "skill.created", skill)
    return skill


def skill_update(*, actor: Actor, skill: Skill, **changes: Any) -> Skill:
    with editing(actor, Can.MANAGE, skill) as skill:
        if changes.get("slug", skill.slug) != skill.slug:
            raise AgainstRule(_("A skill keeps its short name."), field="slug")
        if previous := skill.change(**changes):
            _check_files(skill)
            audit.record(actor, "skill.updated", skill, changed=sorted(previous))
    return skill


def skill_file_write(*, actor: Actor, skill: Skill, path: str, content: str) -> Skill:
    with editing(actor, Can.MANAGE, skill) as skill:
        if path == Skill.MAIN_FILE:
            return skill_update(actor=actor, skill=skill, markdown=content)
        return skill_update(actor=actor, skill=skill, files=skill.files | {path: content})


def skill_file_delete(*, actor: Actor, skill: Skill, path: str) -> Skill:
    with editing(actor, Can.MANAGE, skill) as skill:
        if path == Skill.MAIN_FILE:
            raise AgainstRule(_("A skill needs its SKILL.md. Delete the whole skill instead."))
        skill_file(skill, path)
        others = {each: text for each, text in skill.files.items() if each != path}
        return skill_update(actor=actor, skill=skill, files=others)


def skill_file(skill: Skill, path: str) -> str:
    if path not in skill.all_files:
        raise Missing(_("This skill has no such file. Its fileInventory lists them."))
    return skill.all_files[path]


def skill_delete(*, actor: Actor, skill: Skill) -> None:
    with editing(actor, Can.MANAGE, skill) as skill:
        if holders := skill_holders(skill):
            raise AgainstRule(
                _("Take this skill away from %(names)s first.")
                % {"names": ", ".join(map(str, holders[:10]))}
            )
        delete_or_explain(skill)
        audit.record(actor, "skill.deleted", skill)


def skill_slugs(company_id: UUID, keys: Iterable[str]) -> list[str]:
    """The slugs of the skills that these slugs, ids or `owner/repo/slug` keys name."""
    names = [key.rpartition("/")[2] for key in keys]
    rows = Skill.objects.filter(company_id=company_id).values_list("pk", "slug") if names else ()
    known = {name: slug for pk, slug in rows for name in (str(pk), slug)}
    for name in names:
        if name not in known and name != GUIDE:
            raise Missing(
                _("This company has no skill named %(name)s. Add it first.") % {"name": name},
                field="desired_skills",
            )
    return sorted({known[name] for name in names if name in known})


def _free_slug(skill: Skill, asked: str) -> str:
    """A slug that was asked for must be free. One made from the name gains a number."""
    if asked and not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", asked):
        raise Invalid(
            _("A slug is up to 64 small letters, digits, dashes and underscores."), field="slug"
        )
    stem = asked or slugify(skill.name)[:56] or "skill"
    similar = Skill.objects.filter(company_id=skill.company_id, slug__startswith=stem)
    taken = set(similar.values_list("slug", flat=True))
    if stem not in taken:
        return stem
    if asked:
        raise Conflict(_("Another skill has this short name."), field="slug")
    return next(slug for number in count(2) if (slug := f"{stem}-{number}") not in taken)


def _check_files(skill: Skill) -> None:
    """They are written to a folder, on a file system that may ignore case."""
    size = sum(map(len, skill.all_files.values()))
    if len(skill.files) >= MAX_FILES or size > MAX_CHARACTERS:
        raise AgainstRule(
            _("A skill holds at most %(files)s files and %(size)s characters.")
            % {"files": MAX_FILES, "size": MAX_CHARACTERS}
        )
    for path in skill.files:
        is_relative = not {"", ".", ".."} & set(path.split("/"))
        is_plain = path.isprintable() and "\\" not in path and len(path.encode()) <= MAX_PATH_BYTES
        if not (is_relative and is_plain):
            raise Invalid(
                _("Give a short path inside the skill, such as references/style.md."), field="path"
            )
    paths = [normalize("NFC", path).casefold() for path in (Skill.MAIN_FILE, *skill.files)]
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    if len(set(paths) - folders) < len(paths):
        raise Conflict(_("This skill has another file or a folder of that name."), field="path")
