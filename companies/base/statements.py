"""SQL that the ORM has compiled once, with slots that take new values at each use."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.query import FlatValuesListIterable, ModelIterable
from django.db.models.sql import Query


class Slot(models.Expression):
    """Stands for the values at these places in the list that a `Statement` is given."""

    def __init__(self, places: range) -> None:
        super().__init__(output_field=models.Field())
        self.places = places

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return ", ".join(["%s"] * len(self.places)), [_Place(place) for place in self.places]


class _Place(int):
    pass


def _places_in(node: Any) -> Iterator[tuple[int, models.Field]]:
    """Each place in a WHERE clause, with the field that it is compared to."""
    for child in getattr(node, "children", ()):
        yield from _places_in(child)
    if isinstance(getattr(node, "rhs", None), Slot):
        yield from ((place, node.lhs.target) for place in node.rhs.places)


class Statement:
    def __init__(self, query: Query) -> None:
        self._compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        self._binders = {place: field.get_db_prep_value for place, field in _places_in(query.where)}
        for field, _model, value in getattr(query, "values", ()):
            if isinstance(value, Slot):
                self._binders[value.places[0]] = field.get_db_prep_save
        try:
            self._sql, self._parameters = self._compiler.as_sql()
        except EmptyResultSet:
            self._sql = ""

    def _bound(self, values: Sequence[Any], connection: Any) -> list[Any]:
        return [
            self._binders[each](values[each], connection) if type(each) is _Place else each
            for each in self._parameters
        ]

    def count_changed(self, values: Sequence[Any]) -> int:
        if not self._sql:
            return 0
        connection = connections[DEFAULT_DB_ALIAS]
        with connection.cursor() as cursor:
            cursor.execute(self._sql, self._bound(values, connection))
            return cursor.rowcount


class Select(Statement):
    """Gives what its queryset would: instances, tuples or single values."""

    def __init__(self, rows: models.QuerySet[Any]) -> None:
        super().__init__(rows.query)
        columns = [column for column, *_ in self._compiler.select]
        self._converters = list(self._compiler.get_converters(columns).items())
        self._model = rows.model if rows._iterable_class is ModelIterable else None
        self._names = [column.target.attname for column in columns] if self._model else []
        self._is_flat = rows._iterable_class is FlatValuesListIterable

    def rows(self, values: Sequence[Any], start: int, stop: int | None) -> list[Any]:
        if not self._sql or (stop is not None and stop <= start):
            return []
        connection = connections[DEFAULT_DB_ALIAS]
        sql = f"{self._sql} {connection.ops.limit_offset_sql(start, stop)}"
        with connection.cursor() as cursor:
            cursor.execute(sql, self._bound(values, connection))
            rows = [list(row) for row in cursor.fetchall()]
        for place, (converters, column) in self._converters:
            for convert in converters:
                for row in rows:
                    if row[place] is not None:
                        row[place] = convert(row[place], column, connection)
        if self._model:
            return [self._model.from_db(DEFAULT_DB_ALIAS, self._names, row) for row in rows]
        return [row[0] if self._is_flat else tuple(row) for row in rows]


def written_fields(model: type[models.Model]) -> list[models.Field]:
    """Those that the database does not fill in by itself."""
    fields = model._meta.concrete_fields
    return [f for f in fields if not f.generated and f is not model._meta.auto_field]


@cache
def _insertion(model: type[models.Model]) -> tuple[str, list[models.Field]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = written_fields(model)
    columns = ", ".join(quote(field.column or "") for field in fields)
    slots = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({slots})", fields


def insert(*rows: models.Model, on_conflict: str = "") -> None:
    """Store new rows of one model. An id that the database counts up is not read back."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(type(rows[0]))
    values = [
        [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
        for row in rows
    ]
    if on_conflict:
        sql += f" ON CONFLICT {on_conflict}"
    with connection.cursor() as cursor:
        if len(values) == 1:
            cursor.execute(sql, values[0])
        else:
            cursor.executemany(sql, values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
