from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from paperclip_site.accounts.groups import memberships_follow, roles_for


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def format_email_subject(self, subject: str) -> str:
        return f"[Paperclip] {subject}"


def _groups(sociallogin: Any) -> list[str]:
    data = sociallogin.account.extra_data
    claims = data.get("id_token", {}) | data.get("userinfo", {})
    groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    return [groups] if isinstance(groups, str) else list(map(str, groups))


def _turn_away(request: HttpRequest, message: str) -> ImmediateHttpResponse:
    messages.error(request, message)
    return ImmediateHttpResponse(redirect("admin:login"))


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """Lets in whoever is in a group that has a role. It never joins accounts by their email."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        roles = roles_for(_groups(sociallogin))
        if sociallogin.is_existing:
            memberships_follow(sociallogin.user, roles)
        if not (roles or (sociallogin.is_existing and sociallogin.user.memberships.exists())):
            raise _turn_away(request, _("None of your groups has a role here. Ask the operator."))

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return True

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        sociallogin.user.is_staff = True
        user = super().save_user(request, sociallogin, form)
        memberships_follow(user, roles_for(_groups(sociallogin)))
        return user

    def on_authentication_error(self, request: HttpRequest, *args: Any, **options: Any) -> None:
        raise _turn_away(request, _("Single sign-on did not go through. Try again."))
