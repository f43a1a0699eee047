from agents.packages.api import routes

__all__ = ["routes"]
