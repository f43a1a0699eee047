"""Two admin pages: Run now for a Python agent, and Connect a model for the operator."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from agents.staff.models import Agent
from companies.base.admin import actor_of, page, switch_company
from companies.base.admin.display import admin_url
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule, DomainError
from companies.org.actor import Can
from companies.vault.models import Secret
from runs.functions.forms import ConnectForm, InputForm
from runs.functions.services import agent_trigger, model_connect
from runs.functions.signatures import signature_of

MAX_SECRETS = 1000


def run_now(request: HttpRequest, agent_id: str) -> HttpResponse:
    actor = actor_of(request)
    agent = Agent.objects.visible_to(actor).by_id(agent_id)
    actor.require(Can.WORK, agent.company_id)
    switch_company(request, agent.company_id)
    is_sent = request.method == "POST"
    shown: Json = {"agent": agent}
    try:
        signature = signature_of(agent, in_doubt=not is_sent)
    except AgainstRule as error:
        shown["problem"] = str(error)
    else:
        secrets = Secret.objects.filter(company_id=agent.company_id).order_by("name")[:MAX_SECRETS]
        form = InputForm(request.POST if is_sent else None, signature, secrets)
        if form.is_valid():
            try:
                return redirect(
                    admin_url(agent_trigger(actor=actor, agent=agent, input=form.input()))
                )
            except DomainError as error:
                form.refuse(error)
        shown |= {"form": form, "signature": signature}
    return page(request, "kit/run_now.html", _("Run %(name)s") % {"name": agent}, **shown)


@sensitive_post_parameters("api_key")
def connect_model(request: HttpRequest) -> HttpResponse:
    actor_of(request).require_operator(_("runtime profiles"))
    form = ConnectForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            profile = model_connect(actor=actor_of(request), **form.cleaned_data)
        except DomainError as error:
            form.add_error(None, str(error))
        else:
            done = _("It answered. Agents can now be hired on “%(name)s”.") % {"name": profile}
            messages.success(request, done)
            back = request.GET.get("next", "")
            if url_has_allowed_host_and_scheme(back, request.get_host()):
                return HttpResponseRedirect(back)
            return redirect(f"{reverse('admin:staff_agent_add')}?profile={profile.pk}")
    return page(request, "kit/connect.html", _("Connect a model"), form=form)
