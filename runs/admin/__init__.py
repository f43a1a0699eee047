from runs.admin import profiles, runs

__all__ = ["profiles", "runs"]
