"""The API's description of itself. It holds nobody's data, so it needs no token."""

from django.http import HttpResponse
from django.templatetags.static import static
from django.utils.html import format_html

from companies.base.api.routes import api
from companies.base.api.wire import Json

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Paperclip API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{}">
<main id="reference"></main>
<script src="{}"></script>
<script>
SwaggerUIBundle({{
  url: "openapi.json", dom_id: "#reference", docExpansion: "none", filter: true,
  tagsSorter: "alpha", validatorUrl: null
}});
</script>
</html>
"""
_FILES = "drf_spectacular_sidecar/swagger-ui-dist/swagger-ui"


@api.get("openapi.json", public=True)
def get_openapi() -> Json:
    from paperclip_site.openapi import document

    return document()


@api.get("docs", public=True)
def browse_the_api() -> HttpResponse:
    page = format_html(_PAGE, static(f"{_FILES}.css"), static(f"{_FILES}-bundle.js"))
    return HttpResponse(page, headers={"X-Frame-Options": "DENY"})
