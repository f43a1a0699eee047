from agents.issues.api import comments, issues

__all__ = ["comments", "issues"]
