from agents.approvals.api import approvals, hires

__all__ = ["approvals", "hires"]
