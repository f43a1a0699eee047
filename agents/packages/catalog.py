"""A company's rows under the slugs that they have in a package."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Q

from agents.issues.models import Issue, Label
from agents.packages.format.package import Kind, free_slug, slug_of
from agents.packages.models import Origin
from agents.routines.models import Routine
from agents.staff.models import Skill
from agents.staff.selectors import employed
from companies.base.api.wire import Json
from companies.base.models import as_uuid, id_in
from companies.planning.models import Goal, Project

_ROWS: dict[Kind, Callable[[], Any]] = {
    Kind.SKILL: Skill.objects.all,
    Kind.TEAM: lambda: Origin.objects.filter(kind=Kind.TEAM),
    Kind.GOAL: Goal.objects.all,
    Kind.PROJECT: Project.objects.all,
    Kind.LABEL: Label.objects.all,
    Kind.ROUTINE: Routine.objects.all,
}


def name_of(row: Any) -> str:
    if isinstance(row, Origin):
        return row.kept["name"]
    return row.name if hasattr(row, "name") else row.title


class Catalog:
    """Each kind is read once, when first asked for. A company that is yet to be made is empty."""

    def __init__(self, company_id: UUID | None, safe: Callable[[str], str] = str) -> None:
        """Every slug goes through `safe`."""
        self.company_id, self.safe = id_in(company_id), safe
        # A company may have very many tasks, so only those that are asked for here are read.
        self.task_ids: set[UUID] = set()
        self.rows, self.slugs = cache(self._rows), cache(self._slugs)
        self.origins = cache(self._origins)

    def kept(self, kind: Kind, row_id: UUID) -> Json:
        origin = self.origins(kind).get(row_id)
        return {"front": {}, "extension": {}} | (origin.kept if origin else {})

    def slug(self, kind: Kind, row_id: UUID | None) -> str | None:
        return self.slugs(kind).get(row_id) if row_id else None

    def tasks_named(self, slugs: Collection[str]) -> set[UUID]:
        origins = Origin.objects.filter(company_id=self.company_id, kind=Kind.TASK, slug__in=slugs)
        ids = [*origins.values_list("subject_id", flat=True), *filter(None, map(as_uuid, slugs))]
        lookups = Q(pk__in=ids), Q(identifier__in=[slug.upper() for slug in slugs])
        # Not by company in SQL, which would lead SQLite to walk all of that company's tasks.
        found = (Issue.objects.filter(each).values_list("pk", "company_id") for each in lookups)
        return {pk for rows in found for pk, company_id in rows if company_id == self.company_id}

    def _origins(self, kind: Kind) -> dict[UUID, Origin]:
        rows = Origin.objects.filter(company_id=self.company_id, kind=kind)
        if kind is Kind.TASK:
            rows = rows.filter(subject_id__in=self.task_ids)
        return {row.subject_id: row for row in rows}

    def _slugs(self, kind: Kind) -> dict[UUID, str]:
        return {row.pk: slug for slug, row in self.rows(kind).items()}

    def _rows(self, kind: Kind) -> dict[str, Any]:
        found: Any
        if kind is Kind.AGENT:
            found = employed(self.company_id).select_related("profile")
        elif kind is Kind.TASK:
            found = Issue.objects.filter(pk__in=self.task_ids)
        else:
            found = _ROWS[kind]().filter(company_id=self.company_id)
        rows = list(found.order_by("created_at", "pk"))
        if kind is Kind.LABEL:
            return {row.name: row for row in rows}
        if kind is Kind.SKILL:
            given = {row.pk: row.slug for row in rows}
        else:
            given = {pk: origin.slug for pk, origin in self.origins(kind).items()}
        # Tasks and routines share a folder.
        taken = set(self.rows(Kind.ROUTINE)) if kind is Kind.TASK else set()
        slugs = {}
        for row in sorted(rows, key=lambda row: row.pk not in given):
            name = getattr(row, "identifier", "") or name_of(row)
            stem = given.get(row.pk) or slug_of(self.safe(name), kind)
            slugs[row.pk] = free_slug(self.safe(stem), taken)
        return {slugs[row.pk]: row for row in rows}
