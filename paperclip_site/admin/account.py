"""A person's own name, time zone, language, password and API tokens."""

from itertools import groupby
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from companies.base.admin import Done, ServiceForm, acting, page, typed
from companies.base.errors import Missing
from companies.base.models import id_in
from companies.org.credentials import board_token_create
from companies.org.models import User
from paperclip_site.middleware import time_zones
from paperclip_site.sign_in import BY_LINK

REGIONS = "Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific".split()  # noqa: SIM905


def _zone_choices() -> list[Any]:
    """Places by region. Abbreviations and offsets are left out: their signs and seasons mislead."""
    places = sorted(zone for zone in time_zones() if zone.partition("/")[0] in REGIONS)
    by_region = groupby(places, lambda zone: zone.partition("/")[0])
    return [
        ("", _("Like this device")),
        ("UTC", "UTC"),
        *(
            (region, [(zone, zone.partition("/")[2].replace("_", " ")) for zone in zones])
            for region, zones in by_region
        ),
    ]


class PreferencesForm(ServiceForm):
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_zone_choices,
        required=False,
    )
    language = forms.ChoiceField(
        label=_("Language"),
        choices=[("", _("Like this device")), *settings.LANGUAGES],
        required=False,
        help_text=_("The Chinese was translated by a model."),
    )

    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "time_zone", "language"]

    def clean_email(self) -> str:
        email = self.cleaned_data["email"]
        if email and User.objects.exclude(pk=self.instance.pk).filter(email__iexact=email).exists():
            raise forms.ValidationError(_("Someone else here has this address."))
        return email


def _password_form(request: Any, data: Any) -> Any:
    """A sign-in link is how one gets back in without the password, so it needs no old one."""
    knows_old = request.user.has_usable_password() and not request.session.get(BY_LINK)
    form = (PasswordChangeForm if knows_old else SetPasswordForm)(request.user, data)
    form.fields["new_password1"].help_text = _("At least 8 characters, and not a common one.")
    form.fields["new_password2"].help_text = ""
    for field in form.fields.values():
        field.widget.attrs.pop("autofocus", None)
    return form


@sensitive_post_parameters()
def account(request: Any) -> HttpResponse:
    is_password = "new_password1" in request.POST
    password = _password_form(request, request.POST if is_password else None)
    given = request.POST if request.method == "POST" and not is_password else None
    preferences = PreferencesForm(given, instance=User.objects.get(pk=request.user.pk))
    if password.is_valid():
        update_session_auth_hash(request, password.save())
        request.session.pop(BY_LINK, None)
        messages.success(request, gettext("Your password is set."))
    elif preferences.is_valid():
        User.objects.filter(pk=request.user.pk).update(**preferences.values())
        messages.success(request, _("Saved."))
    else:
        tokens = request.user.board_tokens.order_by("-created_at")[:100]
        forms_ = {"preferences": preferences, "password": password, "tokens": tokens}
        return page(request, "home/account.html", gettext("Your account"), **forms_)
    return redirect("admin:account")


@require_POST
def add_token(request: Any) -> HttpResponse:
    def add() -> HttpResponse:
        name = typed(request, "name", 200) or gettext("Token")
        token = board_token_create(user=request.user, name=name)
        back = reverse("admin:account")
        return page(request, "shell/token.html", gettext("New token"), token=token, back=back)

    return acting(request, add)


@require_POST
def revoke_token(request: Any) -> HttpResponse:
    def revoke() -> Done:
        if not request.user.board_tokens.filter(pk=id_in(request.POST.get("token"))).delete()[0]:
            raise Missing(gettext("That token is already gone."))
        return Done(gettext("The token is revoked."), reverse("admin:account"))

    return acting(request, revoke)
