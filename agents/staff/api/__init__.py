from agents.staff.api import agents, configuration, keys, memory, profiles, skills, stop_switch

__all__ = ["agents", "configuration", "keys", "memory", "profiles", "skills", "stop_switch"]
