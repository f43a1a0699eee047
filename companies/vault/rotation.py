"""Moves everything that is encrypted to a new key, while Paperclip keeps running."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet
from django.apps import apps
from django.db import connection

from companies.base.writes import writing
from companies.org.models import Company
from companies.vault.fields import SealedJSONField
from companies.vault.keys import key_file

BATCH = 200


def rotate_key() -> int:
    """Returns how many rows were rewritten. If it is interrupted, all keys are kept."""
    new_key = Fernet.generate_key()
    _write_keys([new_key, *Path(key_file()).read_bytes().split()])
    for company_id in [None, *Company.objects.values_list("pk", flat=True)]:
        with writing(company_id):
            pass  # waits for any change that began under the old key
    count = sum(_rewrite(model, names) for model, names in _sealed_columns())
    _write_keys([new_key])
    return count


def _sealed_columns() -> Iterator[tuple[Any, list[str]]]:
    for model in apps.get_models():
        fields = model._meta.concrete_fields
        if names := [field.name for field in fields if isinstance(field, SealedJSONField)]:
            yield model, names


def _rewrite(model: Any, names: list[str]) -> int:
    ids = iter(list(model._base_manager.values_list("pk", flat=True)))
    count = 0
    while batch := list(islice(ids, BATCH)):
        with writing(None):
            rows = model._base_manager.filter(pk__in=batch).only(*names)
            if connection.features.has_select_for_update:
                rows = rows.select_for_update()
            for row in rows:
                row.save(update_fields=names)
                count += 1
    return count


def _write_keys(keys: list[bytes]) -> None:
    path = Path(key_file())
    draft = path.with_suffix(".new")
    with draft.open("wb") as file:
        file.write(b"\n".join(keys) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
