"""The backup file: a zip that either database can be written to and read from.

    manifest.json      the format, the applied migrations, and each table's columns and row count
    tables/NAME.jsonl  a JSON array per row; encrypted columns stay encrypted
    files/…, keys/…    the attachments, and the keys

Tables are read and written through the models as those migrations left them, so a later release
can load the file and then migrate it like any database.
"""

import base64
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.db import connection, connections, models
from django.db.migrations.loader import MigrationLoader

FORMAT = 1
MANIFEST = "manifest.json"
KEYS = ("signing", "vault")

Progress = Callable[[str, int, int], None]
Migration = tuple[str, str]


def last_of(loader: MigrationLoader, applied: Iterable[Sequence[str]]) -> list[Migration]:
    """The applied migrations that no other applied one follows."""
    nodes = {(app, name) for app, name in applied} & loader.graph.nodes.keys()
    children = {key: {child.key for child in loader.graph.node_map[key].children} for key in nodes}
    return sorted(key for key in nodes if not children[key] & nodes)


def tables_at(loader: MigrationLoader, migrations: list[Migration]) -> list[Any]:
    apps = loader.project_state(migrations).apps
    present = set(connection.introspection.table_names())
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if not model._meta.proxy and model._meta.db_table in present]


def columns_of(model: Any) -> list[models.Field]:
    return [field for field in model._meta.concrete_fields if not field.generated]


def encode(value: object) -> str:
    """For the values that JSON has no form of."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def decoder(field: models.Field) -> Callable[[Any], Any]:
    """Turns a stored value of this column into what the database driver takes."""
    if field.get_internal_type() == "TextField":
        return lambda value: value
    database = connections["default"]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
