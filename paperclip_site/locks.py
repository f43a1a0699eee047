import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings


@contextmanager
def held(name: str, patience: float = 3600) -> Iterator[None]:
    """A lock on this data folder, shared with forked children. Raises `BlockingIOError`."""
    deadline = time.monotonic() + patience
    with open(settings.HOME / f"{name}.lock", "w") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        yield
