"""Turns a ServiceAdmin's marked methods into URLs that check the person first."""

from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST, require_safe

from companies.base.admin.scope import actor_of
from companies.base.admin.views import acting


def visible_row(model_admin: Any, request: HttpRequest, object_id: str) -> Any:
    row = model_admin.get_object(request, object_id)
    if row is None:
        raise Http404
    if not model_admin.has_view_permission(request, row):
        raise PermissionDenied
    return row


def marked_urls(model_admin: Any) -> list[URLPattern]:
    kinds = {
        name: member.route_kind
        for kind in reversed(type(model_admin).__mro__)
        for name, member in vars(kind).items()
        if hasattr(member, "route_kind")
    }
    return [_url(model_admin, name, kind) for name, kind in kinds.items()]


def _url(model_admin: Any, name: str, kind: str) -> URLPattern:
    method = getattr(model_admin, name)

    @require_safe
    def list_view(request: HttpRequest) -> HttpResponse:
        if not model_admin.has_view_permission(request):
            raise PermissionDenied
        try:
            return method(request)
        except IncorrectLookupParameters as error:
            raise BadRequest from error

    @require_safe
    def row_view(request: HttpRequest, object_id: str) -> HttpResponse:
        return method(request, visible_row(model_admin, request, object_id))

    @require_POST
    def row_action(request: HttpRequest, object_id: str) -> HttpResponse:
        row = visible_row(model_admin, request, object_id)
        return acting(request, lambda: method(request, actor_of(request), row))

    @require_POST
    def list_action(request: HttpRequest) -> HttpResponse:
        if not model_admin.has_view_permission(request):
            raise PermissionDenied
        return acting(request, lambda: method(request, actor_of(request)))

    view = next(
        each for each in (list_view, list_action, row_view, row_action) if each.__name__ == kind
    )
    route = name.replace("_", "-") + "/"
    return path(
        route if kind.startswith("list") else f"<object_id>/{route}",
        model_admin.admin_site.admin_view(view),
        name=model_admin.url_name(name),
    )
