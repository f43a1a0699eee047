"""Fetches the text of skills that only point to a repository, after their import has ended."""

import posixpath
import threading
from collections import defaultdict
from uuid import UUID

from django.db import connection
from django.utils.translation import gettext as _

from agents.packages.files import git
from agents.packages.files.tree import BadFile, as_text, text_of
from agents.packages.models import Origin
from agents.packages.selectors import Unfetched, unfetched_skills
from agents.staff.models import Skill
from agents.staff.services.skills import MAX_CHARACTERS, MAX_FILES, skill_update
from companies.activity import audit, tasks
from companies.base.errors import AgainstRule, DomainError
from companies.base.writes import writing
from companies.org.actor import SYSTEM, Actor, Can
from companies.vault.concealment import conceal

POINTERS_TEXT = "from-the-package.md"
_one_at_a_time = threading.Lock()


def skills_fetch_again(*, actor: Actor, company_id: UUID) -> None:
    """A skill is fetched only once the operator has asked for it, here or by importing it."""
    actor.require(Can.MANAGE, company_id)
    actor.require_operator(_("which repositories are fetched"))
    with writing(company_id):
        for each in unfetched_skills(company_id):
            _note(each, is_wanted=True, problem="")
        fetch_soon(company_id)


def fetch_soon(company_id: UUID) -> None:
    tasks.enqueue(f"{__name__}.fetch_in_background", company_id)


def fetch_in_background(company_id: UUID) -> None:
    """On a thread, because the task's worker also launches runs and must not wait for git."""

    def fetch() -> None:
        with _one_at_a_time:
            try:
                skills_fetch(company_id)
            finally:
                connection.close()

    threading.Thread(target=fetch, daemon=True).start()


def skills_fetch(company_id: UUID) -> None:
    origins = Origin.objects.filter(company_id=company_id, kind="skill")
    wanted = {each.subject_id for each in origins if each.kept.get("is_wanted")}
    groups = defaultdict(list)
    for each in unfetched_skills(company_id):
        if each.skill.pk in wanted:
            groups[each.address, each.commit].append(each)
    for (address, commit), skills in groups.items():
        try:
            if not skills[0].source.is_pinned:
                raise AgainstRule(_("It is not pinned to a commit, so its text could change."))
            with git.fetched(address, commit) as repository:
                for each in skills:
                    _fetch_one(repository, each)
        except DomainError as error:
            _give_up(skills, error)


def _fetch_one(repository: git.Repository, pointer: Unfetched) -> None:
    try:
        markdown, files = _read(repository, pointer.path)
        if pointer.skill.markdown:
            files.setdefault(POINTERS_TEXT, pointer.skill.markdown)
        with writing(pointer.skill.company_id):
            if Skill.objects.filter(pk=pointer.skill.pk, markdown=pointer.skill.markdown).exists():
                texts = {"markdown": markdown, "files": files | pointer.skill.files}
                texts = conceal(pointer.skill.company_id, texts)
                skill_update(actor=SYSTEM, skill=pointer.skill, **texts)
                _note(pointer, source=None)
    except DomainError as error:
        _give_up([pointer], error)


def _read(repository: git.Repository, path: str) -> tuple[str, dict[str, str]]:
    """A SKILL.md comes with the text files of its folder, and any other file comes alone."""
    is_file = path.lower().endswith(".md")
    folder, main = posixpath.split(path) if is_file else (path, Skill.MAIN_FILE)
    blobs = [each for each in repository.listing(folder) if each.is_regular]
    if main != Skill.MAIN_FILE or (not folder.strip("./") and len(blobs) > MAX_FILES):
        blobs = [each for each in blobs if each.path == main]
    room, chosen = MAX_CHARACTERS, []
    for blob in sorted(blobs, key=lambda each: (each.path != main, each.size))[: MAX_FILES - 2]:
        if (room := room - blob.size) >= 0:
            chosen.append(blob)
    tree = repository.read(chosen)
    if main not in tree:
        raise BadFile(path, _("That commit has no such skill, or it is too large."))
    markdown = text_of(path, tree.pop(main))
    texts = {name: as_text(content) for name, content in tree.items()}
    return markdown, {name: text for name, text in texts.items() if text is not None}


def _give_up(skills: list[Unfetched], error: DomainError) -> None:
    with writing(skills[0].skill.company_id):
        for each in skills:
            _note(each, is_wanted=False, problem=str(error))
        audit.record(SYSTEM, "skill.fetch_failed", skills[0].skill, problem=str(error))


def _note(pointer: Unfetched, **notes: object) -> None:
    for origin in Origin.objects.filter(subject_id=pointer.skill.pk):
        origin.change(kept=origin.kept | notes)
