from django.contrib import admin
from django.urls import include, path
from django.utils.module_loading import autodiscover_modules
from django.views.generic import RedirectView

from companies.base.api.routes import api
from paperclip_site.sign_in import sign_in_by_link

autodiscover_modules("api")


urlpatterns = [
    path("api/", include(api.urls())),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("sign-in/<token>", sign_in_by_link, name="login-link"),
    path("", include("paperclip_site.operations.urls")),
    path("admin/", admin.site.urls),
]
handler500 = "paperclip_site.operations.outage.server_error"
