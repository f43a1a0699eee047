"""Bulk loading, many times quicker than through model instances."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import Any

import orjson
from django.db import connection, models

from companies.base.statements import written_fields

BATCH = 20_000


def stamp(moment: datetime) -> str:
    return str(moment.replace(tzinfo=None))


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


@cache
def _defaults(model: type[models.Model]) -> dict[str, Any]:
    def stored(field: models.Field) -> Any:
        value = field.get_default()
        if isinstance(field, models.JSONField) and value is not None:
            return as_json(value)
        return field.get_db_prep_save(value, connection)

    return {field.attname: stored(field) for field in written_fields(model)}


class Tables:
    """Takes values as the database does: ids in hex, times from `stamp`, JSON from `as_json`."""

    def __init__(self) -> None:
        self._rows: dict[type[models.Model], list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, model: type[models.Model], /, **values: Any) -> None:
        rows = self._rows[model]
        rows.append(tuple((_defaults(model) | values).values()))
        if len(rows) == BATCH:
            self._write(model)

    def flush(self) -> None:
        for model in list(self._rows):
            self._write(model)

    def _write(self, model: type[models.Model]) -> None:
        rows, quote = self._rows.pop(model), connection.ops.quote_name
        columns = [quote(field.column) for field in written_fields(model)]
        target = f"{quote(model._meta.db_table)} ({', '.join(columns)})"
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                slots = ", ".join(["%s"] * len(columns))
                cursor.executemany(f"INSERT INTO {target} VALUES ({slots})", rows)
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
