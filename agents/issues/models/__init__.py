from agents.issues.models.issue import Comment, Issue, Label

__all__ = ["Comment", "Issue", "Label"]
