"""Removes secret values from text, by value and in the spellings that programs print."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import quote
from uuid import UUID

from django.db.models import Q

from companies.base.prepared import prepared
from companies.base.writes import writing
from companies.vault.models import SealedValue

T = TypeVar("T")

MASK = "***REDACTED***"
# Shorter values would match ordinary words and numbers.
SHORTEST = 6
# Our own keys and run tokens, of which no copy is kept.
RUN_TOKEN_START = "eyJhbGciOiJIUzI1NiIsInR5cCI6InBjcCJ9."
_OUR_TOKENS = (
    re.compile(rb"pcp_(?:board_)?[0-9a-f]{48}"),
    re.compile(re.escape(RUN_TOKEN_START.encode()) + rb"[\w-]{20,600}\.[\w-]{43}"),
)
_seen: set[str] = set()


def _spellings(value: str) -> set[str]:
    forms = {value, value.strip(), quote(value, safe="")}
    for _ in range(2):  # a transcript is JSON that often quotes JSON
        forms |= {json.dumps(form, ensure_ascii=a)[1:-1] for form in forms for a in (True, False)}
    return forms | {form.replace("/", "\\/") for form in forms}


class Concealer:
    def __init__(self, values: Iterable[str]) -> None:
        forms = {form.encode() for value in values for form in _spellings(value)}
        self._forms = sorted((f for f in forms if len(f) >= SHORTEST), key=len, reverse=True)

    def _spans(self, data: bytes) -> list[tuple[int, int]]:
        """Where secrets lie, with overlapping ones joined."""
        found = [match.span() for pattern in _OUR_TOKENS for match in pattern.finditer(data)]
        for form in self._forms:
            start = data.find(form)
            while start >= 0:
                found.append((start, start + len(form)))
                start = data.find(form, start + 1)
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans

    def in_bytes(self, data: bytes) -> bytes:
        pieces, position = [], 0
        for start, end in self._spans(data):
            pieces.append(data[position:start])
            position = end
        return MASK.encode().join([*pieces, data[position:]])

    def in_json(self, value: T) -> T:
        result: Any = value
        if isinstance(value, str):
            result = self.in_bytes(value.encode()).decode()
        elif isinstance(value, dict):
            result = {key: self.in_json(item) for key, item in value.items()}
        elif isinstance(value, list):
            result = [self.in_json(item) for item in value]
        return result

    def safe_length(self, data: bytes) -> int:
        """How much of a growing stream can be released: the rest may be the start of a secret."""
        length = len(data)
        for form in self._forms:
            start = data.find(form[:1], max(len(data) - len(form) + 1, 0), length)
            while start >= 0 and not form.startswith(data[start:]):
                start = data.find(form[:1], start + 1, length)
            if start >= 0:
                length = start
        if length < len(data):
            for start, end in self._spans(data):
                if start < length < end:
                    return start
        return length


@lru_cache(maxsize=64)
def _concealer(values: frozenset[str]) -> Concealer:
    return Concealer(values)


def known_values(company_id: UUID | None) -> frozenset[str]:
    rows = prepared(SealedValue).filter(Q(company_id=company_id) | Q(company_id=None))
    values = frozenset(rows.values_list("value", flat=True))
    _seen.update(values)
    return values


def conceal_seen(value: T, also: Iterable[str]) -> T:
    """For logs, which must work without the database."""
    return _concealer(frozenset(_seen).union(also)).in_json(value)


def conceal(company_id: UUID | None, value: T) -> T:
    """The text, or JSON, without any secret that the company or the operator holds."""
    return _concealer(known_values(company_id)).in_json(value) if value else value


def remember(company_id: UUID | None, values: Iterable[str]) -> None:
    """Conceal these values from now on."""
    if wanted := {value for value in values if len(value) >= SHORTEST}:
        with writing(company_id):
            SealedValue.objects.bulk_create(
                SealedValue(company_id=company_id, value=value)
                for value in wanted - known_values(company_id)
            )
