from agents.approvals.api import hires

__all__ = ["hires"]
