"""The money pages. None is a plain list of rows, so each has its own view."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path

from agents.budgets.admin import prices, spend, table
from agents.budgets.models import Limit
from companies.base.admin import ServiceAdmin, current_company

PAGES: dict[str, Callable[..., HttpResponseBase]] = {
    "table": table.show,
    "save": table.save,
    "add": table.add,
    "spend": spend.show,
    "export": spend.download,
    "prices": prices.show,
    "price": prices.save,
}


@admin.register(Limit)
class MoneyAdmin(ServiceAdmin):
    def get_urls(self) -> list[URLPattern]:
        own = [path(f"{n}/", self._guarded(view), name=f"budgets_{n}") for n, view in PAGES.items()]
        return [*own, path("", self._guarded(table.show), name=self.url_name("changelist"))]

    def _guarded(self, view: Callable[..., HttpResponseBase]) -> Any:
        def for_members(request: Any) -> HttpResponseBase:
            if not self.has_view_permission(request):
                raise PermissionDenied
            return view(request, current_company(request))

        return self.admin_site.admin_view(for_members)
