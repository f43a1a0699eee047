"""Queries for the busiest paths, written like querysets and compiled only once.

    prepared(Wake).filter(agent=agent, state=PENDING).order_by("created_at")[:50]

Building and compiling a query takes the ORM ten times as long as the database takes to answer it.
So this notes only the calls and their values, and the ORM compiles each new sequence of calls.
No result is ever kept. A queryset given as a value is compiled at each use.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import models
from django.db.models import Count, Q, Value
from django.db.models.sql import DeleteQuery, UpdateQuery

from companies.base.errors import Missing
from companies.base.statements import Select, Slot, Statement
from companies.org.actor import Actor

M = TypeVar("M", bound=models.Model)
Row = TypeVar("Row")
Steps = tuple[tuple[str, Any], ...]
_ONE = Value(1)
_ALL = Count("*")
_ALL_OF_THEM = models.Func(template="COUNT(*)", output_field=models.IntegerField())


def _form_of_value(value: Any, values: list[Any]) -> tuple[str, Any]:
    """Move a value to `values`, unless the SQL depends on it."""
    if value is None or isinstance(value, bool | models.expressions.Combinable | models.QuerySet):
        return "fixed", value
    start = len(values)
    if isinstance(value, list | tuple | set | frozenset):
        items = [getattr(item, "pk", item) for item in value if item is not None]
        # Padded to a power of two, so that lists of all lengths share a few statements.
        values += items + items[:1] * ((1 << (len(items) - 1).bit_length()) - len(items))
        return ("slot", range(start, len(values))) if items else ("fixed", ())
    return _slot_for(value, values)


def _slot_for(value: Any, values: list[Any]) -> tuple[str, Any]:
    values.append(value.pk if isinstance(value, models.Model) else value)
    return "slot", range(len(values) - 1, len(values))


def _form_of_condition(condition: Any, values: list[Any]) -> tuple[str, Any]:
    if isinstance(condition, Q):
        parts = tuple(_form_of_condition(child, values) for child in condition.children)
        return "all", (condition.connector, condition.negated, parts)
    return "lookup", (condition[0], _form_of_value(condition[1], values))


def _rebuilt(form: tuple[str, Any]) -> Any:
    match form:
        case "slot", places:
            return Slot(places)
        case "lookup", (name, value):
            return name, _rebuilt(value)
        case "all", (connector, negated, parts):
            return Q(*map(_rebuilt, parts), _connector=connector, _negated=negated)
    return form[1]


def _queryset(model: type[models.Model], steps: Steps) -> models.QuerySet[Any]:
    rows: Any = model._base_manager.all()
    for method, arguments in steps:
        if method in ("filter", "exclude"):
            rows = getattr(rows, method)(*map(_rebuilt, arguments))
        elif method == "flat":
            rows = rows.values_list(*arguments, flat=True)
        elif method in ("annotate", "select_for_update"):
            rows = getattr(rows, method)(**dict(arguments))
        else:
            rows = getattr(rows, method)(*arguments)
    return rows


@lru_cache(maxsize=512)
def _select(model: type[models.Model], steps: Steps) -> Select:
    return Select(_queryset(model, steps))


@lru_cache(maxsize=512)
def _update(model: type[models.Model], steps: Steps, changes: Steps) -> Statement:
    query: Any = _queryset(model, steps).query.chain(UpdateQuery)
    query.add_update_values(dict(map(_rebuilt, changes)))
    return Statement(query)


@lru_cache(maxsize=64)
def _delete(model: type[models.Model], steps: Steps) -> Statement:
    if model._meta.related_objects:
        raise TypeError(f"Deleting a {model.__name__} may cascade, which needs a queryset.")
    return Statement(_queryset(model, steps).query.chain(DeleteQuery))


class Prepared(Generic[Row]):
    """Like a queryset, but read anew at each use. A slice reads at once."""

    def __init__(self, model: Any, steps: Steps = (), values: tuple[Any, ...] = ()) -> None:
        self.model, self._steps, self._values = model, steps, values

    def _then(self, method: str, arguments: tuple[Any, ...]) -> Prepared[Any]:
        return Prepared(self.model, (*self._steps, (method, arguments)), self._values)

    def _where(self, method: str, conditions: Any, lookups: Mapping[str, Any]) -> Prepared[Row]:
        values = list(self._values)
        forms = tuple(_form_of_condition(each, values) for each in (*conditions, *lookups.items()))
        return Prepared(self.model, (*self._steps, (method, forms)), tuple(values))

    def filter(self, *conditions: Q, **lookups: Any) -> Prepared[Row]:
        return self._where("filter", conditions, lookups)

    def exclude(self, *conditions: Q, **lookups: Any) -> Prepared[Row]:
        return self._where("exclude", conditions, lookups)

    def visible_to(self, actor: Actor) -> Prepared[Row]:
        return self.filter(**actor.reach)

    def select_for_update(self, **options: bool) -> Prepared[Row]:
        return self._then("select_for_update", tuple(options.items()))

    def order_by(self, *columns: Any) -> Prepared[Row]:
        return self._then("order_by", columns)

    def values_list(self, *columns: Any, flat: bool = False) -> Prepared[Any]:
        return self._then("flat" if flat else "values_list", columns)

    def __getitem__(self, page: slice) -> list[Row]:
        return _select(self.model, self._steps).rows(self._values, page.start or 0, page.stop)

    def __iter__(self) -> Iterator[Row]:
        return iter(self[:])

    def first(self) -> Row | None:
        """In the order asked for or, if none was, any."""
        return next(iter(self[:1]), None)

    def need(self, **lookups: Any) -> Row:
        for row in self.filter(**lookups)[:1]:
            return row
        raise Missing.of(self.model)

    def exists(self) -> bool:
        return bool(self.order_by().values_list(_ONE)[:1])

    def count(self) -> int:
        return self.order_by().values_list(_ALL_OF_THEM, flat=True).first() or 0

    def count_by(self, column: str) -> dict[Any, int]:
        return dict(self.order_by().values_list(column)._then("annotate", (("n", _ALL),))[:])

    def update(self, **changes: Any) -> int:
        values = list(self._values)
        forms = []
        for name, value in changes.items():
            is_computed = isinstance(value, models.expressions.Combinable)
            form = ("fixed", value) if is_computed else _slot_for(value, values)
            forms.append(("lookup", (name, form)))
        return _update(self.model, self._steps, tuple(forms)).count_changed(values)

    def delete(self) -> int:
        return _delete(self.model, self._steps).count_changed(self._values)


def prepared(model: type[M]) -> Prepared[M]:
    return Prepared(model)


def preload(row: models.Model, *names: str) -> None:
    """Fetch what these foreign keys of the row point to, as its first use of them would."""
    for name in names:
        link: Any = row._meta.get_field(name)
        if not link.is_cached(row) and (target := getattr(row, link.attname)) is not None:
            link.set_cached_value(row, prepared(link.related_model).need(pk=target))
