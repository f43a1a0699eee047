"""Two admin pages: Run now for a Python agent, and Connect a model for the operator."""

from itertools import count
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from agents.staff.models import Agent, RuntimeProfile
from agents.staff.services.profiles import profile_create
from companies.base.admin import actor_of, current_company, page, switch_company
from companies.base.admin.display import admin_url
from companies.base.api.wire import Json, camel
from companies.base.errors import AgainstRule, DomainError
from companies.org.actor import Can
from companies.vault.models import Secret
from runs.adapters.base import Failure
from runs.adapters.model import ModelAdapter, model_access
from runs.engine.setup_check import check_setup
from runs.functions.forms import ConnectForm, InputForm
from runs.functions.services import agent_trigger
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
            profile = _connected(request, form.cleaned_data)
        except (DomainError, Failure) as error:
            form.add_error(None, str(error))
        else:
            done = _("It answered. Agents can now be hired on “%(name)s”.") % {"name": profile}
            messages.success(request, done)
            return redirect("admin:staff_agent_add")
    return page(request, "kit/connect.html", _("Connect a model"), form=form)


def _connected(request: Any, values: Json) -> RuntimeProfile:
    actor, company = actor_of(request), current_company(request)
    if company is None:
        raise AgainstRule(_("Create a company first."))
    given = {name: value for name, value in values.items() if value != ""}
    access = model_access(given)
    given |= {"provider": access["provider"], "model": access["model"]}
    runtime: Json = {"adapter_type": ModelAdapter.name}
    config = {camel(name): value for name, value in given.items()}
    for step in check_setup(actor=actor, company_id=company.pk, config=config, **runtime):
        if not step.ok:
            raise AgainstRule(step.message)
    taken = set(RuntimeProfile.objects.values_list("name", flat=True))
    names = (access["model"] + f" ({number})" * (number > 1) for number in count(1))
    name = next(each for each in names if each not in taken)
    return profile_create(actor=actor, name=name, adapter_config=config, **runtime)
