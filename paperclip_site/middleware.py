"""What every page gets: its person's language and time zone, and a content security policy."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote
from zoneinfo import available_timezones

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.views import defaults

from companies.base.errors import Forbidden, Missing

ZONE_COOKIE = "paperclip_zone"
# Unfold's Alpine evaluates its attributes, and its colours are an inline style.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)

time_zones = cache(available_timezones)


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        if "%00" in request.get_full_path():
            return defaults.bad_request(request, ValueError())
        zone = getattr(request.user, "time_zone", "") or unquote(
            request.COOKIES.get(ZONE_COOKIE, "")
        )
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
        with timezone.override(zone if zone and zone in time_zones() else None):
            response = self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Missing):
            return defaults.page_not_found(request, Http404())
        if isinstance(error, Forbidden):
            return defaults.permission_denied(request, PermissionDenied(str(error)))
        return None
