"""A company's rows under the slugs that they have in a package."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any
from uuid import UUID

from agents.issues.models import Issue, Label
from agents.packages.format.package import Kind, free_slug, slug_of
from agents.packages.models import Origin
from agents.routines.models import Routine
from agents.staff.models import Skill
from agents.staff.selectors import employed
from companies.base.api.wire import Json
from companies.planning.models import Goal, Project

_ROWS: dict[Kind, Callable[[], Any]] = {
    Kind.SKILL: Skill.objects.all,
    Kind.TEAM: lambda: Origin.objects.filter(kind=Kind.TEAM),
    Kind.GOAL: Goal.objects.all,
    Kind.PROJECT: Project.objects.all,
    Kind.LABEL: Label.objects.all,
    Kind.TASK: Issue.objects.all,
    Kind.ROUTINE: Routine.objects.all,
}


def name_of(row: Any) -> str:
    if isinstance(row, Origin):
        return row.kept["name"]
    return row.name if hasattr(row, "name") else row.title


class Catalog:
    """Each kind is read once, when first asked for. A company that is yet to be made is empty."""

    def __init__(
        self,
        company_id: UUID | None,
        tasks: Collection[str] | None = None,
        safe: Callable[[str], str] = str,
    ) -> None:
        """Given `tasks`, it reads only the tasks of those slugs: a company may have very many.

        Every slug goes through `safe`.
        """
        self.company_id, self.tasks, self.safe = company_id, tasks, safe
        self.rows, self.slugs = cache(self._rows), cache(self._slugs)
        self.origins = cache(self._origins)

    def kept(self, kind: Kind, row_id: UUID) -> Json:
        origin = self.origins(kind).get(row_id)
        return {"front": {}, "extension": {}} | (origin.kept if origin else {})

    def slug(self, kind: Kind, row_id: UUID | None) -> str | None:
        return self.slugs(kind).get(row_id) if row_id else None

    def _origins(self, kind: Kind) -> dict[UUID, Origin]:
        rows = Origin.objects.filter(company_id=self.company_id, kind=kind)
        if kind is Kind.TASK and self.tasks is not None:
            rows = rows.filter(slug__in=self.tasks)
        return {row.subject_id: row for row in rows}

    def _slugs(self, kind: Kind) -> dict[UUID, str]:
        return {row.pk: slug for slug, row in self.rows(kind).items()}

    def _rows(self, kind: Kind) -> dict[str, Any]:
        if self.company_id is None:
            return {}
        if kind is Kind.AGENT:
            found = employed(self.company_id).select_related("profile")
        else:
            found = _ROWS[kind]().filter(company_id=self.company_id)
        if kind is Kind.TASK and self.tasks is not None:
            named = found.filter(identifier__in=[slug.upper() for slug in self.tasks])
            ids = {*named.values_list("pk", flat=True), *self.origins(kind)}
            found = Issue.objects.filter(pk__in=ids)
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
