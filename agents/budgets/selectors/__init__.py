from agents.budgets.selectors.figures import (
    daily_spend,
    issue_cost,
    month_of,
    monthly_figures,
    months_of,
    open_incidents,
    usage_totals,
)

__all__ = [
    "daily_spend",
    "issue_cost",
    "month_of",
    "monthly_figures",
    "months_of",
    "open_incidents",
    "usage_totals",
]
