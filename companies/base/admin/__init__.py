"""The base of every admin page: scoped to the person, and saving through the services."""

from companies.base.admin.filters import picked
from companies.base.admin.forms import ServiceForm
from companies.base.admin.model_admin import ServiceAdmin
from companies.base.admin.scope import actor_of, current_company, switch_company
from companies.base.admin.views import (
    Done,
    acting,
    list_action,
    list_view,
    page,
    row_action,
    row_view,
    typed,
)

__all__ = [
    "Done",
    "ServiceAdmin",
    "ServiceForm",
    "acting",
    "actor_of",
    "current_company",
    "list_action",
    "list_view",
    "page",
    "picked",
    "row_action",
    "row_view",
    "switch_company",
    "typed",
]
