from django.urls import include, path

from paperclip_site.operations.metrics import metrics

urlpatterns = [
    path("metrics", metrics),
    path("accounts/", include("paperclip_site.accounts.urls")),
]
