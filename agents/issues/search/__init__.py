"""Search over titles, identifiers, descriptions, comments and documents."""

from agents.issues.search.finding import MAX_QUERY, search_issues

__all__ = ["MAX_QUERY", "search_issues"]
