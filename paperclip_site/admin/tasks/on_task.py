from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from companies.base.admin import ServiceAdmin
from companies.base.admin.display import admin_url
from companies.base.admin.routing import visible_row


class OnTaskAdmin(ServiceAdmin):
    """For rows that have buttons, and are shown on their task and not on a page of their own."""

    listed_on = "admin:index"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(self.listed_on)

    def changeform_view(self, request: Any, object_id: Any = None, *args: Any, **_: Any) -> Any:
        issue = visible_row(self, request, str(object_id)).issue
        return redirect(admin_url(issue) if issue else self.listed_on)
