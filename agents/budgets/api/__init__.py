from agents.budgets.api import costs, limits

__all__ = ["costs", "limits"]
