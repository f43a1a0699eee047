from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.errors import AgainstRule, Conflict, Missing
from companies.base.prepared import prepared
from companies.base.statements import written_fields
from companies.org.actor import Actor

M = TypeVar("M", bound=models.Model)


def new_id() -> UUID:
    """A version 7 UUID. Ids that rise with time keep the large indexes compact."""
    bits = time.time_ns() // 1_000_000 << 80 | int.from_bytes(os.urandom(10))
    return UUID(int=bits & ~(0xF << 76 | 3 << 62) | 7 << 76 | 2 << 62)


def as_uuid(text: object) -> UUID | None:
    try:
        return text if isinstance(text, UUID) else UUID(str(text))
    except ValueError:
        return None


def id_in(text: object) -> UUID:
    """For looking up: text that is no id becomes an id that no row has."""
    return as_uuid(text) or UUID(int=0)


def url_key(name: str, fallback: str) -> str:
    return slugify(name, allow_unicode=True)[:200] or fallback


class ScopedQuerySet(models.QuerySet[M]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(**actor.reach)

    def need(self, **lookup: Any) -> M:
        """The matching row. One that is hidden and one that is absent give the same error."""
        for row in self.filter(**lookup).order_by()[:1]:
            return row
        raise Missing.of(self.model)

    def by_id(self, text: object) -> M:
        return self.need(pk=id_in(text))

    def check_ids(self, company_id: UUID, *ids: UUID | None) -> None:
        """Refuse ids that this company does not own. None passes."""
        wanted = {each for each in ids if each is not None}
        if wanted and self.filter(company_id=company_id, pk__in=wanted).count() < len(wanted):
            raise Missing.of(self.model)


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_at = models.DateTimeField(gettext_lazy("created"), default=timezone.now, editable=False)
    updated_at = models.DateTimeField(gettext_lazy("updated"), default=timezone.now, editable=False)

    class Meta:
        abstract = True

    def change(self, **values: Any) -> dict[str, Any]:
        """Write only the columns that differ, and return what those held before."""
        previous = {
            name: getattr(self, name)
            for name, value in values.items()
            if getattr(self, name) != value
        }
        if previous:
            for name in previous:
                setattr(self, name, values[name])
            self.updated_at = timezone.now()
            self.store(*previous, "updated_at")
        return previous

    def store(self, *names: str) -> None:
        """Write these columns or, given none, all but the id."""
        fields = map(self._meta.get_field, names) if names else written_fields(type(self))[1:]
        values = {field.attname: field.pre_save(self, False) for field in fields}  # type: ignore[union-attr]
        if not prepared(type(self)).filter(pk=self.pk).update(**values):
            raise Missing.of(type(self))


ScopedManager = models.Manager.from_queryset(ScopedQuerySet)


class CompanyRecord(Record):
    company = models.ForeignKey(
        "org.Company", models.CASCADE, related_name="+", verbose_name=gettext_lazy("company")
    )

    objects: ClassVar[ScopedManager[Self]] = ScopedManager()

    class Meta:
        abstract = True


def check_references(
    model: type[models.Model], company_id: UUID, values: Mapping[str, Any]
) -> None:
    """Refuse every foreign key among these values that points outside the company."""
    for field in model._meta.concrete_fields:
        target = field.related_model
        if isinstance(target, type) and issubclass(target, CompanyRecord):
            target.objects.check_ids(company_id, values.get(field.attname))


def check_no_cycle(row: models.Model, link: str, target_id: UUID | None, message: str) -> None:
    """Refuse to point `row.link` at a row whose own chain of links leads back to it."""
    rows = type(row)._base_manager
    while target_id is not None:
        if target_id == row.pk:
            raise AgainstRule(message, field=link)
        target_id = rows.values_list(link, flat=True).get(pk=target_id)


def delete_or_explain(row: models.Model) -> None:
    """Delete the row, which keeps its id for the reply and the audit trail."""
    try:
        type(row)._base_manager.filter(pk=row.pk).delete()
    except (models.ProtectedError, models.RestrictedError) as error:
        kinds = sorted({str(held._meta.verbose_name_plural) for held in error.args[1]})
        raise Conflict(
            _("%(name)s cannot be deleted, because %(kinds)s refer to it.")
            % {"name": row, "kinds": ", ".join(kinds)}
        ) from error
