"""Keeps the search entries up to date. Call these inside the change's transaction.

PostgreSQL indexes the entries' table by itself, with pg_trgm. SQLite's trigrams live in an FTS5
table that stores no text, and so has to be told the old text in order to forget it.
"""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db import connection

from agents.issues.models import Issue, SearchEntry
from agents.issues.search.folding import fold
from companies.base.statements import insert

TRIGRAMS = "issues_trigrams"
# With an ending, every character begins a trigram. A title's is a trigram that no text has.
TITLE_END = "\t\t\t"
_ENDED = f"text || CASE WHEN is_title THEN '{TITLE_END}' ELSE '  ' END"
_ADD = f"INSERT INTO {TRIGRAMS} (rowid, text) SELECT id, {_ENDED}"
_FORGET = f"INSERT INTO {TRIGRAMS} ({TRIGRAMS}, rowid, text) SELECT 'delete', id, {_ENDED}"


def index_issues(issues: Iterable[Issue], *, is_new: bool) -> None:
    entries = []
    for issue in issues:
        title = f"{fold(issue.identifier)}\n{fold(issue.title)}"
        entries += [
            SearchEntry(issue_id=issue.pk, source_id=issue.pk, text=title, is_title=True),
            SearchEntry(issue_id=issue.pk, source_id=issue.pk, text=fold(issue.description)),
        ]
    _store(entries, is_new)


def index_text(issue: Issue, source_id: UUID, text: str, *, is_new: bool) -> None:
    """A comment's or a document's text."""
    _store([SearchEntry(issue_id=issue.pk, source_id=source_id, text=fold(text))], is_new)


def forget_text(source_id: UUID) -> None:
    _tell_trigrams(_FORGET, "source_id", [source_id])
    SearchEntry.objects.filter(source_id=source_id).delete()


def forget_issue(issue: Issue) -> None:
    _tell_trigrams(_FORGET, "issue_id", [issue.pk])
    issue.search_entries.all().delete()


def rebuild_index() -> None:
    """Make the trigrams anew, for entries that came from a backup."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {TRIGRAMS} ({TRIGRAMS}) VALUES ('delete-all')")
            cursor.execute(f"{_ADD} FROM {SearchEntry._meta.db_table}")


def _store(entries: list[SearchEntry], is_new: bool) -> None:
    sources = {entry.source_id for entry in entries}
    if not is_new:
        _tell_trigrams(_FORGET, "source_id", sources)
    if entries:
        insert(*entries, on_conflict="(source_id, is_title) DO UPDATE SET text = excluded.text")
    _tell_trigrams(_ADD, "source_id", sources)


def _tell_trigrams(statement: str, column: str, ids: Collection[UUID]) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.executemany(
                f"{statement} FROM {SearchEntry._meta.db_table} WHERE {column} = %s",
                [[each.hex] for each in ids],
            )
