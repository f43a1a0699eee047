"""What a run has done so far, kept in the agent's home so that a later run can carry on."""

import fcntl
import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from paperclip_kit.host import RunFailure

KEEP_SECONDS = 90 * 24 * 3600


class Journal:
    """A file of JSON lines that one run at a time holds."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._lock = threading.RLock()
        self._file = path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunFailure("exit_code", "Another run is already doing this work.") from None
        path.touch()
        self._file.seek(0)
        content = self._file.read()
        whole = content[: content.rfind(b"\n") + 1]  # a kill may have cut the last line short
        self._file.truncate(len(whole))
        self.entries: list[dict[str, Any]] = [json.loads(line) for line in whole.splitlines()]
        _remove_forgotten(path.parent)

    def add(self, **entry: Any) -> None:
        with self._lock:
            self._file.write(json.dumps(entry).encode() + b"\n")
            self._file.flush()
            os.fsync(self._file.fileno())
            self.entries.append(entry)

    def clear(self) -> None:
        self._file.truncate(0)
        self.entries = []

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self._file.close()


def _remove_forgotten(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()
