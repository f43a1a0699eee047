from typing import Any

from django import forms
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.budgets.amounts import MICROS_PER_CENT, LimitField, MoneyField
from agents.staff.models import RuntimeProfile, Skill
from agents.staff.policy import LONGEST_INTERVAL_SEC
from agents.staff.rhythms import LABELS, RHYTHMS, rhythm_of
from companies.base.admin import ServiceForm, actor_of, current_company
from companies.base.admin.widgets import Cards, JoinedHiddenInput, explained
from companies.org.actor import Can
from companies.org.amounts import USUAL_BUDGET

LIMITS = {
    "at_once": "maxConcurrentRuns",
    "daily_runs": "maxDailyRuns",
    "daily_tokens": "maxDailyTokens",
}


def _described(profile: RuntimeProfile) -> str:
    return Truncator(" · ".join(filter(None, [profile.name, profile.description]))).chars(120)


class RhythmForm(ServiceForm):
    """Turns its plain fields into the agent's `runtime_config`, leaving the rest of that alone."""

    rhythm = forms.ChoiceField(
        label=LABELS["rhythm"],
        choices=lambda: [(name, explained(*words)) for name, words in RHYTHMS.items()],
        widget=Cards,
        required=False,
    )
    minutes = forms.IntegerField(
        label=_("Minutes between looks"),
        min_value=1,
        max_value=LONGEST_INTERVAL_SEC // 60,
        required=False,
    )

    def prepare(self) -> None:
        policy = self.instance.policy
        self.initial.update(rhythm=rhythm_of(policy), minutes=-(-policy.timer_sec // 60) or 60)
        skills = Skill.objects.filter(company=current_company(self.request)).order_by("name")
        if "desired_skills" in self.fields:
            self.fields["desired_skills"] = field = forms.MultipleChoiceField(
                label=gettext("Skills"),
                choices=list(skills.values_list("slug", "name")),
                widget=forms.CheckboxSelectMultiple({"class": "choices"}),
                required=False,
            )
            field.hidden_widget = JoinedHiddenInput
            field.help_text = "" if field.choices else gettext("The company has no skills yet.")
        if manager := self.fields.get("reports_to"):
            manager.empty_label = gettext("Nobody")  # type: ignore[attr-defined]
        if profile := self.fields.get("profile"):
            profile.label_from_instance = _described  # type: ignore[attr-defined]
            profile.help_text = self._more_profiles()

    def _more_profiles(self) -> str:
        if not actor_of(self.request).is_operator:
            return gettext("The operator of this installation adds to this list.")
        links = [
            (reverse("admin:connect_model"), gettext("Connect a model with a key")),
            (reverse("admin:staff_runtimeprofile_runtimes"), gettext("Set up another runtime")),
        ]
        return format_html_join(" · ", '<a class="link" href="{}">{}</a>', links)

    def heartbeat_changes(self, values: dict[str, Any]) -> dict[str, Any]:
        rhythm, minutes = values.pop("rhythm", ""), values.pop("minutes", None)
        changes: dict[str, Any] = {}
        if rhythm:
            by_itself = rhythm != "cautious"
            changes |= {"enabled": rhythm == "timer", "wakeOnOnDemand": True}
            changes |= {"wakeOnAssignment": by_itself, "wakeOnAutomation": by_itself}
        if self.cleaned_data["rhythm"] == "timer" and (rhythm or minutes):
            changes["intervalSec"] = 60 * (self.cleaned_data["minutes"] or 60)
        return changes

    def values(self) -> dict[str, Any]:
        values = super().values()
        if changes := self.heartbeat_changes(values):
            config = self.instance.runtime_config
            values["runtime_config"] = config | {"heartbeat": config.get("heartbeat", {}) | changes}
        return values


class HireForm(RhythmForm):
    budget = LimitField(
        label=_("Monthly budget"),
        initial=USUAL_BUDGET,
        required=False,
        help_text=_("It stops when this is spent. Leave it empty for no limit."),
    )

    def prepare(self) -> None:
        super().prepare()
        self.fields["title"].widget.attrs["placeholder"] = gettext("Copywriter")
        self.fields["instructions"].widget.attrs["placeholder"] = gettext(
            "What is the job, and what should it always or never do?"
        )
        profile: Any = self.fields["profile"]
        profile.required, profile.empty_label = True, None

    def values(self) -> dict[str, Any]:
        values = super().values()
        values["budget_monthly_cents"] = (values.pop("budget") or 0) // MICROS_PER_CENT
        return values


class AgentForm(RhythmForm):
    at_once = forms.IntegerField(
        label=LABELS["at_once"], min_value=1, max_value=1000, required=False
    )
    daily_runs = forms.IntegerField(
        label=LABELS["daily_runs"], min_value=0, max_value=2**31 - 1, required=False
    )
    daily_tokens = forms.IntegerField(
        label=LABELS["daily_tokens"], min_value=0, max_value=2**53, required=False
    )
    daily_spend = MoneyField(label=LABELS["daily_spend"], required=False)

    def prepare(self) -> None:
        super().prepare()
        policy = self.instance.policy
        cents = policy.max_daily_cost_cents
        self.initial.update(
            {
                "at_once": policy.max_concurrent_runs,
                "daily_runs": policy.max_daily_runs,
                "daily_tokens": policy.max_daily_tokens,
                "daily_spend": None if cents is None else cents * MICROS_PER_CENT,
            }
        )
        if "profile" not in self.fields:  # someone who may only read
            return
        actor = actor_of(self.request)
        profile: Any = self.fields["profile"]
        may_have_none = actor.is_operator or not self.instance.profile_id
        profile.empty_label = gettext("Settings of its own") if may_have_none else None
        self.fields["instructions"].help_text = gettext(
            "After a change, its next run starts a fresh conversation."
        )
        self.fields["capabilities"].widget.attrs["rows"] = 2
        self.fields["capabilities"].help_text = gettext(
            "Colleagues read this when they hand out work."
        )
        for name in ("daily_spend", "daily_runs", "daily_tokens"):
            self.fields[name].widget.attrs["placeholder"] = gettext("No limit")
            if not actor.can(Can.BUDGET, self.instance.company_id):
                self.fields[name].disabled = True
                self.fields[name].help_text = gettext("An owner or a budget reviewer sets this.")

    def heartbeat_changes(self, values: dict[str, Any]) -> dict[str, Any]:
        changes = super().heartbeat_changes(values)
        if "at_once" in values:
            values["at_once"] = values["at_once"] or 1
        changes |= {key: values.pop(name) for name, key in LIMITS.items() if name in values}
        if "daily_spend" in values:
            micros = values.pop("daily_spend")
            changes["maxDailyCostCents"] = None if micros is None else micros // MICROS_PER_CENT
        return changes
