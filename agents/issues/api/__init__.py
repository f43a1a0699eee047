from agents.issues.api import comments, interactions, issues, labels, lists, outputs

__all__ = ["comments", "interactions", "issues", "labels", "lists", "outputs"]
