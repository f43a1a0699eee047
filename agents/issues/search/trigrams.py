"""Asks SQLite's trigram table which search entries may hold some text."""

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from agents.issues.models import SearchEntry
from agents.issues.search.index import TITLE_END, TRIGRAMS

# Text with this many candidates is common. One or two characters are then found by reading the
# newest texts, which pays only if they are much more so.
COMMON, COMMON_IF_SHORT = 1500, 10_000
_HOLDING = f"SELECT rowid FROM {TRIGRAMS} WHERE {TRIGRAMS} MATCH %s"
_BEGUN_BY = f"SELECT doc FROM {TRIGRAMS}_terms WHERE term >= %s AND term < %s"
_LAST_OF_ALL = "\U0010fffd" * 3


def _query(pieces: list[str]) -> str:
    """Every run of three characters, quoted. One or two characters have none."""
    trigrams = {piece[at : at + 3] for piece in pieces for at in range(len(piece) - 2)}
    return " ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in sorted(trigrams))


def if_rare(pieces: list[str]) -> RawSQL | None:
    """The ids of the candidates, unless they are too many to read."""
    if query := _query(pieces):
        sql, values, most = _HOLDING, [query], COMMON
    else:
        start = max(pieces, key=len)
        sql, values, most = _BEGUN_BY, [start, start + _LAST_OF_ALL], COMMON_IF_SHORT
    with connection.cursor() as cursor:
        is_common = cursor.execute(f"{sql} LIMIT 1 OFFSET {most}", values).fetchall()
    return None if is_common else RawSQL(sql, values)


def sifted(
    entries: QuerySet[SearchEntry], pieces: list[str], only_titles: bool
) -> QuerySet[SearchEntry]:
    """The candidates, newest first and one by one, so that a query can stop at its limit."""
    if not (query := _query([*pieces, TITLE_END] if only_titles else pieces)):
        return entries
    return entries.extra(
        tables=[TRIGRAMS],
        # `+ 0` leaves SQLite no choice but to begin with the trigrams.
        where=[f"{TRIGRAMS} MATCH %s", f"{SearchEntry._meta.db_table}.id = {TRIGRAMS}.rowid + 0"],
        params=[query],
        order_by=[f"-{TRIGRAMS}.rowid"],
    )
