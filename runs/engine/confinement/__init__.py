"""Keeps a run away from Paperclip's data, keys and code, and from the host's own secrets."""

import os
import stat
import sys
from pathlib import Path

from runs.engine.confinement.paths import hidden_paths

if sys.platform == "linux":
    from runs.engine.confinement.landlock import Sandbox, gaps, is_available
else:
    from runs.engine.confinement.seatbelt import Sandbox, gaps, is_available

__all__ = ["Sandbox", "gaps", "is_available", "read_confined"]

MAX_FILE_BYTES = 2**20


def read_confined(path: Path) -> str:
    """A text file that an agent may have replaced, say with a link to something hidden from it."""
    real = path.resolve()
    if any(
        real.is_relative_to(hidden) for hidden in [*hidden_paths(), Path("/proc"), Path("/dev")]
    ):
        raise PermissionError("it leads to a place that agents may not read")
    folder = os.open("/", os.O_RDONLY)
    try:
        for name in real.parts[1:]:  # no step may turn into a link after the check above
            parent, folder = (
                folder,
                os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder),
            )
            os.close(parent)
        if not stat.S_ISREG(os.fstat(folder).st_mode):
            raise OSError("it is not a file")
        content = os.read(folder, MAX_FILE_BYTES + 1)
    finally:
        os.close(folder)
    if len(content) > MAX_FILE_BYTES:
        raise OSError("it is larger than 1 MiB")
    return content.decode("utf-8-sig")
