import re
from uuid import UUID

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.issues.models import Issue, SearchEntry
from agents.issues.search import trigrams
from agents.issues.search.folding import fold

MAX_QUERY = 200
MAX_WORDS = 8
# Of a text that is everywhere, only this many of the newest matches are ranked.
MAX_MATCHES = 1000
# Reading the texts of this many issues is quicker than sifting all that the index offers.
FEW_ISSUES = 2500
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
    entries = SearchEntry.objects.filter(*(Q(text__contains=piece) for piece in pieces))
    issues, is_sifted = issues.order_by(), False
    is_wanted = Exists(issues.filter(pk=OuterRef("issue")))
    if connection.vendor == "sqlite" and (candidates := trigrams.if_rare(pieces)):
        entries = entries.filter(is_wanted, pk__in=candidates)
    elif connection.vendor == "sqlite" and issues[FEW_ISSUES:].exists():
        entries, is_sifted = entries.filter(is_wanted), True
    else:
        entries = entries.filter(issue__in=issues)

    def newest(only_titles: bool) -> list[Match]:
        rows = (entries.filter(is_title=True) if only_titles else entries).order_by("-pk")
        rows = trigrams.sifted(rows, pieces, only_titles) if is_sifted else rows
        columns = ("is_title", "issue__rank", "issue__number", "issue_id")
        return list(rows.values_list(*columns)[:MAX_MATCHES])

    matches = newest(only_titles=False)
    if len(matches) == MAX_MATCHES and not all(match[0] for match in matches):
        matches += newest(only_titles=True)
    return matches
