from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.module_loading import import_string
from unfold.sites import UnfoldAdminSite

from companies.base.admin.scope import abilities, companies_of, current_company
from companies.base.admin.views import is_scripted
from paperclip_site.navigation import sections

# The pages that belong to no model. They are named as text, since they import this site.
PAGES = [
    ("", "index", "home.home"),
    ("charts/", "charts", "charts.charts"),
    ("search/", "search", "search.search"),
    ("setup/", "setup", "setup.setup"),
    ("switch/", "switch", "company.switch"),
    ("warnings/<incident_id>/dismiss/", "dismiss_warning", "company.dismiss_warning"),
    ("account/", "account", "account.account"),
    ("password_change/", "password_change", "account.account"),
    ("account/tokens/", "add_token", "account.add_token"),
    ("account/tokens/revoke/", "revoke_token", "account.revoke_token"),
]


class PaperclipSite(UnfoldAdminSite):
    def get_urls(self) -> list[URLPattern]:
        own = [
            path(route, self.admin_view(import_string(f"paperclip_site.admin.{view}")), name=name)
            for route, name, view in PAGES
        ]
        return own + super().get_urls()

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if not context["has_permission"]:
            return context
        can, company = abilities(request), current_company(request)
        return context | {
            "can": can,
            "current_company": company,
            "companies": companies_of(request),
            "is_refresh": is_scripted(request),
            "navigation": lambda: sections(request.path, can),
        }

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The navigation is by job, not by app."""
        return []

    def app_index(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        return redirect("admin:index")
