from allauth.account import views
from django.conf import settings
from django.urls import include, path, re_path
from django.views.generic import RedirectView

_to_login = RedirectView.as_view(pattern_name="admin:login")

urlpatterns: list = [
    path("login/", _to_login, name="account_login"),
    path("leave/", _to_login, name="account_logout"),
    path("signup/", _to_login, name="account_signup"),
    path("signup/sso/", _to_login, name="socialaccount_signup"),
    path("cancelled/", _to_login, name="socialaccount_login_cancelled"),
    path("inactive/", views.account_inactive, name="account_inactive"),
]
if settings.EMAIL_IS_SET:
    urlpatterns += [
        # Django's login page offers a reset when this name exists.
        path("reset/", views.password_reset, name="admin_password_reset"),
        path("reset/", views.password_reset, name="account_reset_password"),
        path("reset/sent/", views.password_reset_done, name="account_reset_password_done"),
        path(
            "reset/done/",
            views.password_reset_from_key_done,
            name="account_reset_password_from_key_done",
        ),
        re_path(
            r"^reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
            views.password_reset_from_key,
            name="account_reset_password_from_key",
        ),
    ]
if settings.OIDC_ISSUER:
    urlpatterns += [path("", include("allauth.socialaccount.providers.openid_connect.urls"))]
