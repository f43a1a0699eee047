"""A run's stored log: `{ts, stream, chunk}` JSON lines, addressed by byte offset."""

from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

import orjson
import zstandard
from django.utils import timezone

from companies.activity import live
from companies.base.api.wire import Json, dumps
from companies.base.prepared import prepared
from companies.base.statements import insert
from companies.base.writes import writing
from runs.models import LogChunk, Run, RunEvent

LINE_CHARACTERS = 16_384
MERGED_CHUNK_BYTES = 2**20
FEW_CHUNKS = 8
MAX_EXPIRED_AT_ONCE = 20_000
LOG_EVENT = "heartbeat.run.log"


def append(run: Run, texts: dict[str, str]) -> None:
    """Store new output inside the caller's transaction. The caller saves `run.log_bytes`."""
    now = timezone.now()
    content = b"".join(
        dumps({"ts": now, "stream": stream, "chunk": text[at : at + LINE_CHARACTERS]}) + b"\n"
        for stream, text in texts.items()
        for at in range(0, len(text), LINE_CHARACTERS)
    )
    if content:
        start, run.log_bytes = run.log_bytes, run.log_bytes + len(content)
        _store(run.pk, start, content)
        place = {"runId": run.pk, "agentId": run.agent_id, "start": start, "end": run.log_bytes}
        live.publish(run.company_id, LOG_EVENT, place)


def _store(run_id: UUID, start: int, content: bytes) -> None:
    data = zstandard.compress(content, 1)
    insert(LogChunk(run_id=run_id, start=start, end=start + len(content), data=data))


def pieces(run_id: UUID | str, start: int = 0, end: int = 2**62) -> Iterator[bytes]:
    """The bytes of the log between two offsets, a stored chunk at a time."""
    chunks = prepared(LogChunk).filter(run_id=run_id).order_by("end")
    batch_size = 4
    while start < end:
        batch = chunks.filter(end__gt=start).values_list("start", "data")[:batch_size]
        for chunk_start, data in batch:
            piece = zstandard.decompress(data)[start - chunk_start : end - chunk_start]
            yield piece
            start += len(piece)
            if start >= end:
                return
        if len(batch) < batch_size:
            return
        batch_size = min(batch_size * 4, 256)


def lines(run_id: UUID | str, start: int = 0, end: int = 2**62) -> Iterator[Json]:
    """The lines from one that begins at `start`, each with the `offset` at which it ends."""
    for piece in pieces(run_id, start, end):
        for line in piece.splitlines():
            start += len(line) + 1
            yield orjson.loads(line) | {"offset": start}


def page(run: Run, offset: int, limit: int) -> tuple[str, int]:
    """About `limit` bytes, ending with a whole line if one fits, and where the next page starts."""
    content = b"".join(pieces(run.pk, offset, offset + limit + 3))
    end = content.rfind(b"\n", 0, limit) + 1 or min(limit, len(content))
    while end < len(content) and content[end] & 0xC0 == 0x80:  # inside a character
        end += 1
    return content[:end].decode(errors="replace"), offset + end


def compact(run: Run) -> None:
    """Merge an ended run's many small chunks, which compress poorly on their own."""
    if (
        prepared(LogChunk).filter(run=run).count()
        <= FEW_CHUNKS + run.log_bytes * 8 // MERGED_CHUNK_BYTES
    ):
        return
    start = 0
    while start < run.log_bytes:
        ahead = run.chunks.filter(end__gte=min(start + MERGED_CHUNK_BYTES, run.log_bytes))
        end = ahead.order_by("end").values_list("end", flat=True)[0]
        content = b"".join(pieces(run.pk, start, end))
        with writing(None):
            run.chunks.filter(end__gt=start, end__lte=end).delete()
            _store(run.pk, start, content)
        start = end


def expire(*, before: datetime) -> None:
    """Drop the logs and transcripts of runs that ended before then. The runs themselves stay."""
    old = Run.objects.filter(finished_at__lt=before, is_log_expired=False)
    for run_id in list(old.values_list("pk", flat=True)[:MAX_EXPIRED_AT_ONCE]):
        with writing(None):
            LogChunk.objects.filter(run_id=run_id).delete()
            RunEvent.objects.filter(run_id=run_id).delete()
            gone = {"log_bytes": 0, "stdout_excerpt": "", "stderr_excerpt": ""}
            old.filter(pk=run_id).update(is_log_expired=True, **gone)
