from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.module_loading import import_string
from django.utils.translation import gettext_noop
from unfold.sites import UnfoldAdminSite

from companies.base.admin.scope import abilities, companies_of, current_company
from companies.base.admin.views import is_scripted
from paperclip_site.navigation import sections

OURS = "paperclip_site.admin"
# The pages that belong to no model. They are named as text, since they import this site.
PAGES = [
    ("", "index", f"{OURS}.home.home"),
    ("charts/", "charts", f"{OURS}.charts.charts"),
    ("search/", "search", f"{OURS}.search.search"),
    ("setup/", "setup", f"{OURS}.setup.setup"),
    ("switch/", "switch", f"{OURS}.company.switch"),
    ("warnings/<incident_id>/dismiss/", "dismiss_warning", f"{OURS}.company.dismiss_warning"),
    ("account/", "account", f"{OURS}.account.account"),
    ("password_change/", "password_change", f"{OURS}.account.account"),
    ("account/tokens/", "add_token", f"{OURS}.account.add_token"),
    ("account/tokens/revoke/", "revoke_token", f"{OURS}.account.revoke_token"),
    ("agents/<agent_id>/run/", "run_agent", "runs.functions.pages.run_now"),
    ("connect/", "connect_model", "runs.functions.pages.connect_model"),
]


class PaperclipSite(UnfoldAdminSite):
    def get_urls(self) -> list[URLPattern]:
        own = [
            path(route, self.admin_view(import_string(view)), name=name)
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


# Unfold has no catalogue, so ours holds those of its words that our pages show.
gettext_noop("Select record")
gettext_noop("Select action")
gettext_noop("Select action to run")
