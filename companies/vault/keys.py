"""The vault's keys: one per line of a file in the data folder, the newest first."""

import os
from functools import lru_cache
from pathlib import Path

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings


def key_file() -> str:
    """Not a `Path`, which takes longer to make than a value takes to decrypt."""
    return f"{settings.HOME}/keys/vault"


def cipher() -> MultiFernet:
    """Follows the file, so that a rotation reaches processes that are already running."""
    path = key_file()
    status = os.stat(path)
    return _load(path, status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: str, *version: int) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in Path(path).read_bytes().split()])
