"""Tells SQLite's query planner that a company or a status narrows a search only a little.

Left alone, it expects ten rows of any equality, and so reads all of a company's rows in place of
those of one task. The figures are fixed, so that a query has the same plan at every size.
"""

from collections.abc import Iterator
from typing import Any

from django.db import connections

ROWS = 100_000_000  # so that even a long list of ids is fewer than the rows of a status
DEFAULT_MATCHES = 10  # SQLite's own guess, which is one less for each further column
_NARROWS_BY = {"company_id": 10, "hidden_at": 1} | dict.fromkeys(
    ["status", "rank", "actor_type", "entity_type", "invocation_source"], 20
)
_INDEXED_COLUMNS = """
    SELECT tbl_name, list.name, list."unique", info.name
    FROM sqlite_master, pragma_index_list(tbl_name) AS list, pragma_index_info(list.name) AS info
    WHERE type = 'table' ORDER BY list.name, seqno
"""


def _matches(columns: list[str]) -> Iterator[int]:
    """How many rows share a value of the first column, of the first two, and so on."""
    rows = ROWS
    for place, column in enumerate(columns):
        if column in _NARROWS_BY and rows > DEFAULT_MATCHES:
            rows //= _NARROWS_BY[column]
        else:
            rows = max(min(rows - 1, 3 if "status" in columns[:place] else DEFAULT_MATCHES), 1)
        yield rows


def set_statistics(using: str, **_details: Any) -> None:
    """Call it after migrating, since that renames and remakes indexes."""
    if connections[using].vendor != "sqlite":
        return
    with connections[using].cursor() as cursor:
        indexes: dict[tuple[str, str, bool], list[str]] = {}
        for table, name, is_unique, column in cursor.execute(_INDEXED_COLUMNS).fetchall():
            indexes.setdefault((table, name, is_unique), []).append(column)
        cursor.execute("ANALYZE sqlite_master")  # makes the table of statistics
        cursor.execute("DELETE FROM sqlite_stat1")
        for (table, name, is_unique), columns in indexes.items():
            if columns[0] in _NARROWS_BY:
                *figures, last = ROWS, *_matches(columns)
                told = " ".join(map(str, [*figures, 1 if is_unique else last, "noskipscan"]))
                cursor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, name, told])
        cursor.execute("ANALYZE sqlite_master")  # has this connection read it
