"""Pages and buttons beyond a ModelAdmin's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from companies.base.admin.forms import unix_lines
from companies.base.admin.scope import current_company
from companies.base.api.bodies import MAX_TEXT
from companies.base.errors import DomainError, Forbidden, Invalid, Missing
from companies.vault.concealment import conceal

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Done:
    """What to tell the person after a button has worked, and where to go if not back."""

    message: str = ""
    location: str = ""


def page(request: Any, template: str, title: object, /, **context: Any) -> TemplateResponse:
    request.current_app = admin.site.name
    return TemplateResponse(
        request, template, admin.site.each_context(request) | {"title": title} | context
    )


def is_scripted(request: HttpRequest) -> bool:
    """Whether the page's own script asks, to update the page in place."""
    return "X-Live" in request.headers


def acting(request: HttpRequest, act: Callable[[], Done | HttpResponse | None]) -> HttpResponse:
    """Run a button's service. A refusal is shown as its sentence, and what was typed stays."""
    try:
        done = act() or Done()
    except DomainError as error:
        if is_scripted(request):
            return JsonResponse({"error": str(error)})
        if isinstance(error, Forbidden | Missing):
            raise
        messages.error(request, str(error))
        return HttpResponseRedirect(_back(request))
    if isinstance(done, HttpResponse):
        return done
    if is_scripted(request) and not done.location:
        return JsonResponse({"message": done.message})
    if done.message:
        messages.success(request, done.message)
    if is_scripted(request):
        return JsonResponse({"location": done.location})
    return HttpResponseRedirect(done.location or _back(request))


def _back(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, request.get_host())
    return referrer if is_ours else reverse("admin:index")


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The form's values, or its first error as a refusal."""
    for name, problems in form.errors.items():
        label = form.fields[name].label if name in form.fields else ""
        raise Invalid(f"{capfirst(label)}: {problems[0]}" if label else str(problems[0]))
    return form.cleaned_data


def typed(request: HttpRequest, name: str, most: int = MAX_TEXT) -> str:
    """Text from a form, without the values of the company's secrets."""
    text = unix_lines(request.POST.get(name, "")).replace("\0", "").strip()
    if len(text) > most:
        raise Invalid(_("Keep this to %(most)s characters.") % {"most": f"{most:,}"})
    return conceal(getattr(current_company(request), "pk", None), text)


def whole_number(request: HttpRequest, name: str, default: int = 0) -> int:
    text = request.GET.get(name, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else default


def _marked(kind: str) -> Callable[[F], F]:
    def mark(method: F) -> F:
        method.route_kind = kind  # type: ignore[attr-defined]
        return method

    return mark


# Each gives a ServiceAdmin's method the URL named `admin:<app>_<model>_<method>`.
row_action = _marked("row_action")  # POST: (request, actor, row) -> Done | None
row_view = _marked("row_view")  # GET: (request, row) -> HttpResponse
list_action = _marked("list_action")  # POST: (request, actor) -> Done | HttpResponse | None
list_view = _marked("list_view")  # GET: (request) -> HttpResponse
