from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.packages.format.dates import Order
from agents.packages.format.package import Kind, Package
from agents.packages.importing.options import PARTS, Options, Strategy
from agents.packages.importing.runtimes import PROCESS
from agents.staff.models import RuntimeProfile
from agents.staff.runtimes import RUNTIMES
from companies.base.admin.widgets import Cards, explained
from companies.base.models import as_uuid
from companies.org.actor import Actor, Can
from companies.org.amounts import MICROS_PER_CENT, USUAL_BUDGET, LimitField, as_typed
from companies.org.models import Company

NEW = "new"


def runtime_choices(actor: Actor) -> list[tuple[str, str]]:
    """The profiles, and for the operator each kind of runtime that has no profile of its name."""
    rows = RuntimeProfile.objects.order_by("created_at").values_list("pk", "name")
    profiles = [(str(pk), name) for pk, name in rows]
    names = {name for _pk, name in profiles}
    kinds = [
        (each.name, gettext(each.label))
        for each in RUNTIMES.values()
        if actor.is_operator and each.name != PROCESS and str(each.label) not in names
    ]
    return profiles + kinds


class PackageForm(forms.Form):
    target = forms.ChoiceField(label=_("Import as"), widget=Cards)
    name = forms.CharField(label=_("Company name"), max_length=200, required=False)
    strategy = forms.ChoiceField(label=_("Where we have one of the same name"), choices=Strategy)
    runtime = forms.ChoiceField(label=_("All agents run on"), required=False)
    budget = LimitField(
        label=_("Monthly budget for each agent"),
        required=False,
        help_text=_("Leave it empty to take the package's own budgets."),
    )
    fetches_skills = forms.BooleanField(
        label=_("Fetch skills from their repositories"), required=False
    )

    def __init__(self, actor: Actor, company: Company | None, package: Package, data: Any) -> None:
        """Until the person has chosen anything, it is filled in with what we suggest."""
        targets = []
        if actor.can(Can.OWN, None):
            targets.append((NEW, gettext("A new company")))
        if company and actor.can(Can.MANAGE, company.pk):
            targets.append((str(company.pk), explained(gettext("Part of"), company)))
        runtimes = runtime_choices(actor)
        if "target" not in data:
            data = {"target": targets and targets[0][0]} | _suggested(actor, package, runtimes)
        super().__init__(data)
        fields: Any = self.fields
        fields["target"].choices = targets
        fields["runtime"].choices = [("", gettext("What the package says")), *runtimes]

    def options(self) -> Options:
        given = self.cleaned_data
        return Options(
            company_id=as_uuid(given["target"]),
            name=given["name"],
            strategy=given["strategy"],
            runtime=given["runtime"],
            budget_monthly_cents=given["budget"] and given["budget"] // MICROS_PER_CENT,
            fetches_skills=given["fetches_skills"],
        )


def _suggested(actor: Actor, package: Package, runtimes: list[tuple[str, str]]) -> dict[str, Any]:
    agents = [each.values for each in package.of(Kind.AGENT)]
    has_runtimes = actor.is_operator and all(each["adapter"] for each in agents)
    has_budgets = any(each["budget_monthly_cents"] or each["budgets"] for each in agents)
    profile = next((value for value, _label in runtimes if as_uuid(value)), "")
    return {
        "name": package.company.name,
        "strategy": Strategy.RENAME,
        "runtime": "" if has_runtimes else profile,
        "budget": "" if has_budgets else as_typed(USUAL_BUDGET),
        "fetches_skills": True,
    }


class SheetForm(forms.Form):
    date_order = forms.ChoiceField(
        label=_("Dates are written"), choices=[("", _("Choose")), *Order.choices], required=False
    )
    keeps_repeats = forms.BooleanField(label=_("Add these too"), required=False)


class ExportForm(forms.Form):
    parts = forms.MultipleChoiceField(
        label=_("Include"),
        initial=list(PARTS),
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        choices=[
            ("company", _("Company settings and goals")),
            ("agents", _("Agents and their skills")),
            ("skills", _("Skills that no agent has")),
            ("projects", _("Projects")),
            ("issues", _("Tasks and routines")),
        ],
    )
