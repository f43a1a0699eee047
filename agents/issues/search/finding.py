import re
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from agents.issues.models import Issue
from agents.issues.search.folding import fold
from agents.issues.search.index import TRIGRAMS

MAX_QUERY = 200
MAX_WORDS = 8
# Of a text that is everywhere, only this many of the newest matches are ranked.
MAX_MATCHES = 2000
_IDENTIFIER = re.compile(r"\w+-\d+")

# Whether the text is a title; then the issue's rank, number and id.
Match = tuple[bool, int, int, UUID]


def search_issues(issues: QuerySet[Issue], text: str) -> list[UUID]:
    """The ids of those `issues` that hold the text or, if none does, all of its words.

    The issue with that identifier comes first, then titles, then the rest, each by priority.
    """
    phrase = fold(text[:MAX_QUERY])
    if not phrase:
        return []
    matches = _matches(issues, [phrase])
    if not matches and " " in phrase:
        matches = _matches(issues, phrase.split()[:MAX_WORDS])
    matches.sort(key=lambda match: (not match[0], match[1], -match[2]))
    ids = [match[3] for match in matches]
    if _IDENTIFIER.fullmatch(phrase):
        ids[:0] = issues.filter(identifier=phrase.upper()).values_list("pk", flat=True)
    return list(dict.fromkeys(ids))


def _matches(issues: QuerySet[Issue], pieces: list[str]) -> list[Match]:
    conditions = [Q(search_entries__text__contains=piece) for piece in pieces]
    if connection.vendor == "sqlite" and (trigrams := _trigram_query(pieces)):
        candidates = f"SELECT rowid FROM {TRIGRAMS} WHERE {TRIGRAMS} MATCH %s"
        conditions.append(Q(search_entries__id__in=RawSQL(candidates, [trigrams])))
    matches = _newest(issues.filter(*conditions))
    if len(matches) == MAX_MATCHES and not all(match[0] for match in matches):
        matches += _newest(issues.filter(*conditions, search_entries__is_title=True))
    return matches


def _newest(issues: QuerySet[Issue]) -> list[Match]:
    rows = issues.values_list("search_entries__is_title", "rank", "number", "pk")
    return list(rows.order_by("-search_entries__id")[:MAX_MATCHES])


def _trigram_query(pieces: list[str]) -> str:
    """Every run of three characters, quoted. One or two characters have none, and need a scan."""
    trigrams = {piece[at : at + 3] for piece in pieces for at in range(len(piece) - 2)}
    return " ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in sorted(trigrams))
