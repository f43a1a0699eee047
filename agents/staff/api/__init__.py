from agents.staff.api import agents, keys

__all__ = ["agents", "keys"]
