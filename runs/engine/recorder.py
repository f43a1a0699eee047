"""Moves a run's output from its spools into the database, exactly once."""

import codecs
import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils import timezone

from agents.budgets.selectors import usage_totals
from agents.budgets.services import usage_book
from agents.budgets.usage import Usage
from companies.base.writes import writing
from companies.vault.concealment import MASK, Concealer, known_values
from runs import events, logs
from runs.adapters.base import Entry, Reader
from runs.adapters.registry import ADAPTERS
from runs.authentication import run_token
from runs.engine.spool import STREAMS, Spool
from runs.models import Run

log = logging.getLogger(__name__)

READ_BYTES = 2 * 2**20
MAX_LINE = 32 * 2**20
MAX_ENTRY_TEXT = 20_000
MAX_ENTRIES = 50_000
EXCERPT = 4000
PROGRESS = ["stdout_offset", "stderr_offset", "log_bytes", "event_count", "last_output_at", "usage"]


def storable(value: Any, longest: int = MAX_ENTRY_TEXT, depth: int = 0) -> Any:
    """The value without NUL, lone surrogates, NaN or unbounded parts."""
    if isinstance(value, str):
        text = value[:longest].replace("\0", "\ufffd").encode(errors="replace").decode()
        return text + "…" if len(value) > longest else text
    if depth > 20 or (isinstance(value, int | float) and not abs(value) < 2**63):
        return None
    if isinstance(value, dict):
        items = list(value.items())[:longest]
        return {storable(key): storable(item, longest, depth + 1) for key, item in items}
    if isinstance(value, list):
        return [storable(item, longest, depth + 1) for item in value[:longest]]
    return value


class Recorder:
    """If a call fails, make a new one: this one's reader may have run ahead of the database."""

    def __init__(self, run: Run, spool: Spool) -> None:
        self.run, self._spool = run, spool
        adapter = ADAPTERS.get(run.adapter_type)
        self.reader = (adapter.reader if adapter else Reader)(run.terms.get("notes", {}))
        self.excerpts = dict.fromkeys(STREAMS, "")
        self._unfinished_line = ""
        self._counted: dict[str, Usage] = {}
        self._secrets: frozenset[str] | None = None
        self._learn_secrets()
        for line in logs.lines(run.pk, end=run.log_bytes):
            self._read(line["stream"], line["chunk"])
        self._counted = {}

    def _learn_secrets(self) -> None:
        secrets = known_values(self.run.company_id)
        if secrets != self._secrets:
            self._secrets, self._concealer = secrets, Concealer([*secrets, run_token(self.run)])

    def record(self, *, is_last: bool = False) -> bool:
        """Store a batch of what is new. Returns whether more may be waiting."""
        run = self.run
        raw = {s: self._spool.read(s, getattr(run, f"{s}_offset"), READ_BYTES) for s in STREAMS}
        has_more = any(len(data) == READ_BYTES for data in raw.values())
        if any(raw.values()):
            self._learn_secrets()
        texts, is_advanced = {}, False
        for stream, data in raw.items():
            if data:
                texts[stream], used = self._release(stream, data, is_last and not has_more)
                setattr(run, f"{stream}_offset", getattr(run, f"{stream}_offset") + used)
                is_advanced |= used > 0
        news = [item for stream, text in texts.items() for item in self._read(stream, text)]
        if is_last and not has_more:
            news += self._read_lines([self._unfinished_line])
        if is_advanced:
            run.last_output_at = timezone.now()
        if is_advanced or news:
            self._store(texts, news)
        for stream, text in texts.items():
            if MASK in text or (text and self.reader.noise):
                self._spool.erase(stream, getattr(run, f"{stream}_offset"))
        return has_more

    def meter(self) -> None:
        """Book usage that the reader learns of other than from the output."""
        try:
            self.reader.poll()
        except Exception:
            log.exception("The usage of %s could not be read.", self.run)
        if totals := list(self._new_totals()):
            self._store({}, totals)

    def _release(self, stream: str, data: bytes, is_final: bool) -> tuple[str, int]:
        """The text that is safe to store, and how many bytes of the spool it stands for."""
        noise = self.reader.noise if stream == "stdout" else None
        if not is_final:
            whole = len(data)
            if noise:
                whole = data.rfind(b"\n") + 1 or (whole if whole == READ_BYTES else 0)
            data = data[: self._concealer.safe_length(data[:whole])]
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            decoder.decode(data[-3:])
            data = data[: len(data) - len(decoder.getstate()[0])]
        kept = noise.sub(b"", data) if noise else data
        return self._concealer.in_bytes(kept).decode(errors="replace"), len(data)

    def _read(self, stream: str, text: str) -> list[Entry | Usage]:
        self.excerpts[stream] = (self.excerpts[stream] + text[-EXCERPT:])[-EXCERPT:]
        if stream != "stdout":
            return []
        whole, newline, rest = text.rpartition("\n")
        if not newline:
            self._unfinished_line = (self._unfinished_line + rest)[:MAX_LINE]
            return []
        whole, self._unfinished_line = self._unfinished_line + whole, rest
        return self._read_lines(whole.split("\n")) if self.reader.prefix in whole else []

    def _read_lines(self, lines: list[str]) -> list[Entry | Usage]:
        news: list[Entry | Usage] = []
        for line in lines:
            if line and line.startswith(self.reader.prefix):
                try:
                    news += self.reader.read_line(line)
                except Exception as error:  # a line of an unforeseen form fails no run
                    news.append(
                        Entry("notice", f"A line was not understood: {error!r}", None, "warn")
                    )
                news += self._new_totals()
        return news

    def _new_totals(self) -> Iterator[Usage]:
        for model, total in self.reader.usage.items():
            if self._counted.get(model) != total:
                self._counted[model] = total
                yield total

    def _store(self, texts: dict[str, str], news: list[Any]) -> None:
        run = self.run
        with writing(run.company_id):
            logs.append(run, texts)
            for item in news:
                if isinstance(item, Usage):
                    names = {n: storable(getattr(item, n), 190) for n in ("provider", "model")}
                    usage = replace(item, **names)
                    usage_book(agent=run.agent, issue=run.issue, run_id=run.pk, usage=usage)
                elif run.event_count < MAX_ENTRIES:
                    message, payload = self.presentable([item.message, item.payload])
                    events.add_entry(run, replace(item, message=str(message), payload=payload))
            if any(isinstance(item, Usage) for item in news):
                run.usage = usage_totals(run_id=run.pk)
            run.store(*PROGRESS)

    def presentable(self, value: Any, longest: int = MAX_ENTRY_TEXT) -> Any:
        """Decoding JSON can bring out a secret that its escapes had hidden."""
        return storable(self._concealer.in_json(storable(value, 10 * longest)), longest)
