from datetime import timedelta
from functools import cache
from importlib.metadata import version

from django.utils import timezone
from rest_framework.response import Response

from companies.base.api.routes import api
from runs.models import Host

STALE_AFTER = timedelta(seconds=60)


@cache
def our_version() -> str:
    return version("paperclip")


@api.get("health", public=True)
def get_health() -> Response:
    """Fails when no supervisor has been heard from for a minute."""
    about = {"version": our_version(), "deploymentMode": "authenticated"}
    if Host.objects.filter(updated_at__gt=timezone.now() - STALE_AFTER).exists():
        return Response({"status": "ok", **about})
    return Response({"status": "stale", "error": "No machine is running agents.", **about}, 503)
