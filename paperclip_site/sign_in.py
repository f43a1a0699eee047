from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from companies.org.credentials import login_link_redeem

BY_LINK = "signed_in_by_link"


@require_GET
@never_cache
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := login_link_redeem(token):
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session[BY_LINK] = True
    elif not request.user.is_authenticated:
        messages.error(
            request, _("That link is used or has expired. `paperclip login-link` prints a new one.")
        )
    return redirect("admin:index")
