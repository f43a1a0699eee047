from agents.budgets.services.ledger import usage_book
from agents.budgets.services.limits import monthly_limit_set

__all__ = ["monthly_limit_set", "usage_book"]
