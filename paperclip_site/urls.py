from django.contrib import admin
from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.utils.module_loading import autodiscover_modules
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView

from companies.base.api.routes import api
from paperclip_site.sign_in import sign_in_by_link

autodiscover_modules("api")


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    problem = "There is no such route. Paths have no trailing slash."
    return JsonResponse({"error": problem, "code": "not_found"}, status=404)


urlpatterns = [
    path("api/", include([*api.urls(), re_path("", no_such_route)])),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("sign-in/<token>", sign_in_by_link, name="login-link"),
    path("admin/", admin.site.urls),
]
