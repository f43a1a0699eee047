from django.db import models

from agents.issues.models.issue import Issue


class SearchEntry(models.Model):
    """One searchable text of an issue, without case or accents. It has a trigram index."""

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="search_entries")
    source_id = models.UUIDField(help_text="The issue, comment or document that the text is from")
    is_title = models.BooleanField(default=False)
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source_id", "is_title"], name="one_search_entry")
        ]
