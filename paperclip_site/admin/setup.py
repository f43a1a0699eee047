"""Founding a company: the first thing that a new owner sees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django import forms
from django.contrib.auth import password_validation, update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from agents.approvals.services.hiring import agent_hire
from agents.budgets.amounts import MICROS_PER_CENT
from agents.issues.services.creating import issue_create
from agents.packages.starters import STARTERS, starter_found
from agents.staff.models import RuntimeProfile
from agents.staff.services.profiles import profile_create
from companies.base.admin import actor_of, page
from companies.base.admin.display import admin_url
from companies.base.admin.scope import COMPANY_KEY
from companies.base.admin.widgets import Cards, explained
from companies.base.errors import DomainError
from companies.base.models import as_uuid
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.amounts import USUAL_BUDGET, LimitField
from companies.org.credentials import actor_of as actor_of_user
from companies.org.models import Company, User
from companies.org.services import company_create
from companies.planning.services import goal_create
from paperclip_site import demo
from runs.adapters.registry import ADAPTERS, catalogue
from runs.functions.services import model_connect

Answers = dict[str, Any]


@dataclass(frozen=True)
class Start:
    label: Any
    about: Any
    # Returns the company, and the page to open.
    begin: Callable[[User, Answers], tuple[Company | None, str]]
    asks_about_company: bool = True


def _with_demo(user: User, answers: Answers) -> tuple[Company, str]:
    return demo.ensure(user), reverse("admin:index")


def _found(user: User, answers: Answers) -> tuple[Company, Actor, RuntimeProfile]:
    company = company_create(actor=actor_of_user(user), name=answers["name"])
    actor = actor_of_user(user)
    if answers["goal"]:
        goal_create(
            actor=actor,
            company_id=company.pk,
            title=answers["goal"],
            level="company",
            status="active",
        )
    return company, actor, _profile(actor, answers["runs_on"])


def _profile(actor: Actor, choice: str) -> RuntimeProfile:
    if profile_id := as_uuid(choice):
        return RuntimeProfile.objects.need(pk=profile_id)
    return profile_create(actor=actor, name=ADAPTERS[choice].label, adapter_type=choice)


def _budget_cents(answers: Answers) -> int:
    return (answers["budget"] or 0) // MICROS_PER_CENT


def _with_one_hire(user: User, answers: Answers) -> tuple[Company, str]:
    company, actor, profile = _found(user, answers)
    agent, _request = agent_hire(
        actor=actor,
        company_id=company.pk,
        name="Chief of staff",
        role="ceo",
        instructions=(
            "Turn the company’s goal into clear tasks, and do what you can yourself. "
            "Ask when a choice is the owner’s to make."
        ),
        profile_id=profile.pk,
        can_create_agents=True,
        budget_monthly_cents=_budget_cents(answers),
    )
    goal = answers["goal"] or company.name
    task = issue_create(
        actor=actor,
        company_id=company.pk,
        title="Propose the first three steps",
        description=(
            f"Our goal: {goal}\n\nWrite a short plan with the first three steps towards it, "
            "then mark this task as done."
        ),
        assignee_agent_id=agent.pk,
    )
    return company, admin_url(task)


def _with_team(key: str, user: User, answers: Answers) -> tuple[Company, str]:
    actor = actor_of_user(user)
    record = starter_found(
        actor=actor,
        key=key,
        name=answers["name"],
        goal=answers["goal"],
        profile=_profile(actor, answers["runs_on"]),
        budget_monthly_cents=_budget_cents(answers),
    )
    return record.company, admin_url(record)


def _with_import(user: User, answers: Answers) -> tuple[None, str]:
    return None, reverse("admin:packages_import_begin")


STARTS = {
    "hire": Start(_("One agent"), _("It starts at once on a plan for your goal."), _with_one_hire),
    **{key: Start(t.label, t.about, partial(_with_team, key)) for key, t in STARTERS.items()},
    "demo": Start(
        _("The demo"),
        _("A tea shop with scripted agents. It needs no key."),
        _with_demo,
        asks_about_company=False,
    ),
    "import": Start(
        _("An import"),
        _("A company package, from a file or an address."),
        _with_import,
        asks_about_company=False,
    ),
}


def _runtimes(actor: Actor) -> list[tuple[str, str]]:
    """The profiles, and for the operator what is installed and has none. The script comes last."""
    profiles = RuntimeProfile.objects.order_by("name").values_list("pk", "name", "adapter_type")
    offered = [(str(pk), name, kind) for pk, name, kind in profiles]
    for each in catalogue() if actor.is_operator else []:
        is_ready = each.name == "scripted" or (each.program and each.is_present)
        if is_ready and not any(
            each.name == kind or each.label == name for _pk, name, kind in profiles
        ):
            offered.append((each.name, gettext(each.label), each.name))
    return [
        (value, name) for value, name, kind in sorted(offered, key=lambda o: o[2] == "scripted")
    ]


class SetupForm(forms.Form):
    password = forms.CharField(
        label=_("Choose a password"),
        strip=False,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    start = forms.ChoiceField(label=_("Start with"), widget=Cards, initial="hire")
    name = forms.CharField(label=_("Company name"), max_length=200, required=False)
    goal = forms.CharField(label=_("What is it trying to achieve?"), max_length=500, required=False)
    runs_on = forms.ChoiceField(label=_("Agents run on"), required=False)
    api_key = forms.CharField(
        label=_("Or paste a key from Anthropic, OpenAI, Google or OpenRouter"),
        max_length=500,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )
    budget = LimitField(
        label=_("Monthly budget for each agent"), initial=USUAL_BUDGET, required=False
    )

    def __init__(self, user: User, actor: Actor, data: Any) -> None:
        super().__init__(data)
        self._user, self._actor = user, actor
        fields: Any = self.fields
        fields["start"].choices = [(key, explained(s.label, s.about)) for key, s in STARTS.items()]
        fields["runs_on"].choices = _runtimes(actor)
        hint = gettext("You will sign in as “%(name)s”. You can also do this later.")
        fields["password"].help_text = hint % {"name": user.username}
        if user.has_usable_password():
            del self.fields["password"]
        if not actor.is_operator:
            del self.fields["api_key"]

    def clean_password(self) -> str:
        if password := self.cleaned_data["password"]:
            password_validation.validate_password(password, self._user)
        return password

    def clean(self) -> None:
        answers = self.cleaned_data
        if "start" not in answers or not STARTS[answers["start"]].asks_about_company:
            return
        for name in ("name", "runs_on"):
            if answers.get(name) == "":
                self.add_error(name, self.fields[name].error_messages["required"])
        if answers.get("api_key") and not self.errors:
            try:
                answers["runs_on"] = model_connect(actor=self._actor, api_key=answers["api_key"]).pk
            except DomainError as error:
                self.add_error("api_key", str(error))


@sensitive_post_parameters()
def setup(request: Any) -> HttpResponse:
    actor, user = actor_of(request), request.user
    actor.require(Can.OWN, None)
    form = SetupForm(user, actor, request.POST if request.method == "POST" else None)
    if form.is_valid():
        answers = form.cleaned_data
        try:
            with writing(None):
                company, address = STARTS[answers["start"]].begin(user, answers)
        except DomainError as error:
            form.add_error(None, str(error))
        else:
            if answers.get("password"):
                user.set_password(answers["password"])
                user.save(update_fields=["password"])
                update_session_auth_hash(request, user)
            if company:
                request.session[COMPANY_KEY] = str(company.pk)
            return redirect(address)
    programs = [each for each in catalogue() if each.program and actor.is_operator]
    return page(
        request,
        "home/setup.html",
        gettext("Set up a company"),
        form=form,
        installed=[each.label for each in programs if each.is_present],
        absent=[each.label for each in programs if not each.is_present],
    )
