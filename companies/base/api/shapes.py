from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db import models

from companies.base.api.wire import Json, camel
from companies.base.prepared import Prepared

STANDARD = "id company_id created_at updated_at"


class Shape:
    """The columns of a model that the API shows. Empty text goes out as null.

    `columns` keep their names, in camelCase; `renamed` maps a wire name to a column. A name that
    starts with an underscore is for the caller to take out and show in some other form.
    """

    def __init__(self, model: type[models.Model], columns: str, **renamed: str) -> None:
        self.model = model
        self.columns = {camel(column): column for column in columns.split()} | renamed

    @cached_property
    def _nullable_text(self) -> list[str]:
        blank = {
            field.attname
            for field in self.model._meta.concrete_fields
            if field.blank and isinstance(field, models.CharField | models.TextField)
        }
        return [key for key, column in self.columns.items() if column in blank]

    def _row(self, values: Iterable[Any]) -> Json:
        row = dict(zip(self.columns, values, strict=True))
        for key in self._nullable_text:
            row[key] = row[key] or None
        return row

    def one(self, instance: models.Model) -> Json:
        return self._row(getattr(instance, column) for column in self.columns.values())

    def many(
        self, rows: models.QuerySet[Any] | Prepared[Any], page: slice = slice(None)
    ) -> list[Json]:
        return [self._row(values) for values in rows.values_list(*self.columns.values())[page]]
