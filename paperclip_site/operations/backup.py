import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast
from django.utils import timezone

from companies.base.api.wire import Json
from paperclip_site.locks import held
from paperclip_site.operations import archive
from paperclip_site.operations.archive import Progress

UNFINISHED = ".unfinished"
ROWS_AT_ONCE = 200


def back_up(path: Path, progress: Progress = lambda *_: None) -> list[str]:
    """Write the file whole or not at all. Returns the attachments whose files do not exist."""
    draft = path.with_name(path.name + UNFINISHED)
    try:
        with held("keys"):
            missing = _write(draft, progress)
            if missing:  # perhaps they were deleted just after the snapshot
                missing = _write(draft, progress)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return missing


def _write(path: Path, progress: Progress) -> list[str]:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
            with _snapshot():
                manifest, attachments = _write_tables(bundle, progress)
            missing = list(_write_files(bundle, attachments, progress))
            for name in archive.KEYS:
                bundle.writestr(f"keys/{name}", (settings.HOME / "keys" / name).read_bytes())
            bundle.writestr(archive.MANIFEST, orjson.dumps(manifest))
        file.flush()
        os.fsync(file.fileno())
    return missing


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query inside sees the database at one moment, and holds up no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _write_tables(bundle: zipfile.ZipFile, progress: Progress) -> tuple[Json, list[str]]:
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations)
    tables = archive.tables_at(loader, archive.last_of(loader, applied))
    total = sum(model._base_manager.count() for model in tables)
    described, attachments, done = {}, [], 0
    for model in tables:
        name, columns = model._meta.db_table, archive.columns_of(model)
        rows = model._base_manager.order_by().values_list(*map(_as_stored, columns))
        count = 0
        with bundle.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
            for count, row in enumerate(rows.iterator(ROWS_AT_ONCE), 1):
                member.write(orjson.dumps(row, archive.encode, orjson.OPT_APPEND_NEWLINE))
                if count % ROWS_AT_ONCE == 0:
                    progress("records", done + count, total)
        done += count
        described[name] = {"columns": [field.column for field in columns], "rows": count}
        for field in columns:
            if isinstance(field, models.FileField):
                attachments += model._base_manager.values_list(field.name, flat=True)
    progress("records", total, total)
    manifest = {
        "format": archive.FORMAT,
        "version": version("paperclip"),
        "created": timezone.now(),
        "migrations": applied,
        "tables": described,
    }
    return manifest, sorted(set(filter(None, attachments)))


def _as_stored(field: models.Field) -> Any:
    is_text = field.get_internal_type() == "TextField"
    return Cast(field.attname, models.TextField()) if is_text else field.attname


def _write_files(bundle: zipfile.ZipFile, names: list[str], progress: Progress) -> Iterator[str]:
    for number, name in enumerate(names, 1):
        try:
            with default_storage.open(name) as source, bundle.open(f"files/{name}", "w") as member:
                shutil.copyfileobj(source, member)
        except FileNotFoundError:
            yield name
        progress("attachments", number, len(names))
