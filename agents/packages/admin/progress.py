"""How far an import is. Its transaction hides its rows until the end, so this is a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from django.conf import settings

from agents.packages.importing.applying import Progress


def _file(draft_id: UUID) -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR, f"import-{draft_id}")


@contextmanager
def reporting(draft_id: UUID) -> Iterator[Progress]:
    file = _file(draft_id)

    def report(done: int, total: int) -> None:
        file.write_text(f"{done} {total}")

    try:
        yield report
    finally:
        file.unlink(missing_ok=True)


def reported(draft_id: UUID) -> dict[str, int]:
    """Empty before and after the import, and while the file is being rewritten."""
    try:
        numbers = _file(draft_id).read_text().split()
    except FileNotFoundError:
        return {}
    return dict(zip(("done", "total"), map(int, numbers), strict=False))
