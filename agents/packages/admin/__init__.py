from agents.packages.admin import imports

__all__ = ["imports"]
