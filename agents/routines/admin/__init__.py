from agents.routines.admin import routines, triggers

__all__ = ["routines", "triggers"]
