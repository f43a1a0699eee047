from functools import cache
from importlib.metadata import version

from rest_framework.response import Response

from companies.base.api.routes import api
from paperclip_site.operations.health import engine_problem


@cache
def our_version() -> str:
    return version("paperclip")


@api.get("health", public=True)
def get_health() -> Response:
    """Answers 503 when the database or the engine has stopped."""
    about = {"version": our_version(), "deploymentMode": "authenticated"}
    if problem := engine_problem():
        return Response({"status": "stale", "error": problem, **about}, 503)
    return Response({"status": "ok", **about})
