import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from agents.issues.search.index import rebuild_index
from companies.base.api.wire import Json
from paperclip_site.operations import archive
from paperclip_site.operations.archive import Progress

ROWS_AT_ONCE = 200
# A restore that is cut short leaves this table, so that it can be tried again.
MARKER = "paperclip_restore_unfinished"


def restore(path: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(path) as bundle:
            manifest = _checked_manifest(bundle)
            _make_room()
            _load(bundle, manifest, progress)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise CommandError(f"{path} is damaged, or is not a backup ({error}).") from error
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    with transaction.atomic(), connection.cursor() as cursor:
        rebuild_index()
        cursor.execute(f"DROP TABLE {MARKER}")


def is_unfinished() -> bool:
    return MARKER in connection.introspection.table_names()


def _checked_manifest(bundle: zipfile.ZipFile) -> Json:
    if archive.MANIFEST not in bundle.namelist():
        raise zipfile.BadZipFile("it has no manifest")
    if damaged := bundle.testzip():
        raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    manifest = orjson.loads(bundle.read(archive.MANIFEST))
    known = MigrationExecutor(connection).loader.disk_migrations
    if manifest["format"] > archive.FORMAT or any(
        tuple(key) not in known for key in manifest["migrations"]
    ):
        raise CommandError(
            f"This backup is from a newer Paperclip ({manifest['version']}): upgrade first."
        )
    return manifest


def _make_room() -> None:
    tables = connection.introspection.table_names()
    if tables and not is_unfinished():
        raise CommandError(
            "This installation already holds data, which a restore never overwrites: "
            "set PAPERCLIP_HOME, and DATABASE_URL if you use it, to empty ones."
        )
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in sorted(set(tables) - {MARKER}):
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {MARKER} (id integer)")


def _load(bundle: zipfile.ZipFile, manifest: Json, progress: Progress) -> None:
    for name in archive.KEYS:
        (settings.HOME / "keys" / name).write_bytes(bundle.read(f"keys/{name}"))
    executor = MigrationExecutor(connection)
    migrations = archive.last_of(executor.loader, manifest["migrations"])
    executor.migrate(migrations)
    tables = archive.tables_at(executor.loader, migrations)
    total, done = sum(table["rows"] for table in manifest["tables"].values()), 0
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables:
            for count in _load_table(
                bundle, model, manifest["tables"][model._meta.db_table], cursor
            ):
                done += count
                progress("records", done, total)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    files = [name for name in bundle.namelist() if name.startswith("files/")]
    for number, member in enumerate(files, 1):
        name = member.removeprefix("files/")
        default_storage.delete(name)
        with bundle.open(member) as content:
            file: Any = File(content)
            file.size = bundle.getinfo(member).file_size
            default_storage.save(name, file)
        progress("attachments", number, len(files))


def _load_table(bundle: zipfile.ZipFile, model: Any, table: Json, cursor: Any) -> Any:
    """Yields the size of each batch."""
    quote = connection.ops.quote_name
    fields = {field.column: field for field in archive.columns_of(model)}
    decoders = [archive.decoder(fields[column]) for column in table["columns"]]
    name = quote(model._meta.db_table)
    insert = (
        f"INSERT INTO {name} ({', '.join(map(quote, table['columns']))}) "
        f"VALUES ({', '.join(['%s'] * len(decoders))})"
    )
    cursor.execute(f"DELETE FROM {name}")  # a migration may have put rows there
    with bundle.open(f"tables/{model._meta.db_table}.jsonl") as lines:
        while batch := list(islice(lines, ROWS_AT_ONCE)):
            rows = (zip(decoders, orjson.loads(line), strict=True) for line in batch)
            cursor.executemany(
                insert,
                [
                    [None if value is None else decode(value) for decode, value in row]
                    for row in rows
                ],
            )
            yield len(batch)
