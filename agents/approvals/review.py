"""What a person needs to know to decide a request."""

import re
from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.approvals.services.deciding import check_may_decide
from agents.budgets.amounts import format_money
from agents.budgets.models import Limit, Scope
from agents.budgets.periods import Days
from agents.budgets.selectors.figures import Cost, cost_during, daily_spend
from agents.budgets.selectors.reports import finished_tasks
from agents.budgets.services.ledger import charged_to
from agents.budgets.standing import Standing, limits_on, standings
from agents.staff.models import Agent, RuntimeProfile
from agents.staff.policy import Policy
from agents.staff.rhythms import policy_in_words
from agents.staff.runtimes import RUNTIMES
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.base.language import retold
from companies.base.models import id_in
from companies.org.actor import Actor
from companies.org.members import Panel

RECENT_DAYS = 30
_SHOWN_ELSEWHERE = {"amountCents", "amountUsd"}
_INTERNAL = {"agentId", "incidentId", "scopeId", "scopeType", "budgetMonthlyCents"}


def effect(approval: Approval) -> str:
    """What saying yes does, in a sentence."""
    amount = format_money(approval.amount_micros or 0)
    if approval.hire_id:
        names = {"name": approval.payload["name"], "amount": amount}
        if approval.amount_micros:
            return _("%(name)s starts work and may spend %(amount)s a month.") % names
        return _("%(name)s starts work, with no budget of its own to stop it.") % names
    if limit := approval.limit:
        new = format_money(limit.amount + (approval.amount_micros or 0))
        figures = {"budget": limit, "old": format_money(limit.amount), "new": new}
        return capfirst(
            _("%(budget)s rises from %(old)s to %(new)s, and stopped work carries on.") % figures
        )
    if approval.is_spend:
        return _("%(amount)s is booked as spent now, and counts against budgets.") % {
            "amount": amount
        }
    return _("The requester is told yes. No money is booked, and no agent or budget changes.")


def why_not(actor: Actor, approval: Approval, panel: Panel, *, approving: bool) -> str:
    """Why this person cannot give that answer, or nothing if they can."""
    try:
        check_may_decide(actor, approval, panel, approving=approving)
    except DomainError as error:
        return str(error)
    return ""


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    before: str | None = None

    @property
    def is_changed(self) -> bool:
        return self.before not in (None, self.value)


def facts(approval: Approval) -> list[Fact]:
    """Everything that the request says, beside what its last version said."""
    now = _described(approval, approval.payload, approval.amount_micros)
    earlier = approval.earlier_versions.order_by("-version").first()
    if earlier is None:
        if approval.amount_micros is not None:
            del now[_("Amount")]  # the page leads with it, and with the title
        if approval.hire_id:
            now.pop(_("Settings fingerprint"), None)  # it serves only to show a change
        return [Fact(label, text) for label, text in now.items() if text != str(approval)]
    was = _described(approval, earlier.payload, earlier.amount_micros)
    return [Fact(label, now.get(label, ""), was.get(label, "")) for label in now | was]


def _described(approval: Approval, payload: Json, micros: int | None) -> dict[str, str]:
    is_ours = approval.hire_id or not approval.has_requester
    hidden = _SHOWN_ELSEWHERE | (_INTERNAL if is_ours else set())
    said = {key: value for key, value in payload.items() if key not in hidden}
    if approval.hire_id:
        said = _hire_in_words(approval, said)
    elif approval.limit_id and is_ours:
        said = {_("Title"): str(approval), _("Reason"): retold(said.get("summary", ""))}
    described = {} if micros is None else {_("Amount"): format_money(micros)}
    for key, value in said.items():
        label = _label(key)
        while label in described:  # no key may pass for another
            label += "*"
        if value not in (None, "", [], {}):
            described[label] = _as_text(value)
    return described


def _hire_in_words(approval: Approval, said: Json) -> Json:
    manager = Agent.objects.filter(company_id=approval.company_id, pk=id_in(said.pop("reportsTo")))
    profile = RuntimeProfile.objects.filter(pk=id_in(said.pop("profileId")))
    runtime, permissions = said.pop("adapterType"), said.pop("permissions")
    policy, digest = Policy.of(said.pop("runtimeConfig")), said.pop("settingsDigest")
    usual = policy_in_words(Policy.of({})).items()
    runtime = _(RUNTIMES[runtime].label) if runtime in RUNTIMES else runtime
    return {
        _("Name"): said.pop("name"),
        _("Role"): str(Agent.Role(said.pop("role")).label),
        _("Job title"): said.pop("title"),
        _("Good at"): said.pop("capabilities"),
        _("Instructions"): said.pop("instructions"),
        _("Skills"): said.pop("desiredSkills"),
        **said,
        _("Manager"): str(manager.first() or ""),
        _("Runs on"): str(profile.first() or runtime),
        _("May ask to hire"): permissions["canCreateAgents"],
        _("May give tasks"): permissions["canAssignTasks"],
        **{pair[0]: pair[1] for pair in policy_in_words(policy).items() if pair not in usual},
        _("Settings fingerprint"): digest,
    }


def _label(key: str) -> str:
    label = capfirst(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).lower())
    usual = {"Title": _("Title"), "Summary": _("Summary"), "Reason": _("Reason")}
    return usual.get(label, label)


def _as_text(value: Any) -> str:
    """Whatever a request holds, as an indented outline."""
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list):
        return "\n".join("• " + _as_text(item).replace("\n", "\n   ") for item in value)
    if isinstance(value, dict):
        return "\n".join(_entry(_label(key), item) for key, item in value.items())
    return "–" if value is None else str(value)


def _entry(label: str, value: Any) -> str:
    gap = "\n" if isinstance(value, dict | list) else " "
    return f"{label}:{gap}{_as_text(value)}".replace("\n", "\n   ")


@dataclass(frozen=True)
class Impact:
    standing: Standing
    left_after: int


def impacts(approval: Approval) -> list[Impact]:
    """The budgets that this request draws on, with what would be left of each."""
    charged = charged_to(approval.issues.order_by("number"))
    scopes = [approval.company_id, charged.get("issue_id"), charged.get("project_id")]
    scopes += [None if approval.hire_id else approval.requested_by_agent_id]
    scopes += [approval.limit and approval.limit.scope_id]
    limits = Limit.objects.filter(pk__in=[limit.pk for limit in limits_on(set(scopes))])
    limits = limits.exclude(window=Limit.Window.RUN).select_related(*Scope.values)
    amount = approval.amount_micros or 0

    def change(limit: Limit) -> int:
        if limit.pk == approval.limit_id:
            return amount
        return -amount if approval.is_spend else 0

    ordered = list(limits.order_by("scope_type", "window"))
    return [Impact(each, each.left + change(each.limit)) for each in standings(ordered)]


def track_record(approval: Approval) -> dict[str, Any]:
    """What the agent or project concerned, or else the company, spent and finished lately."""
    scope: Any = approval.limit.scope if approval.limit else approval.requested_by_agent
    scope, days = scope or approval.company, Days.latest(RECENT_DAYS)
    column = {"agent": "assignee_agent", "issue": "pk"}.get(kind := scope._meta.model_name, kind)
    done = finished_tasks(days, **{column: scope.pk})
    daily, count = daily_spend(scope, days), done.count()
    spent = cost_during(scope, days)
    return {
        "scope": scope,
        "daily": daily,
        "spent": spent,
        "count": count,
        "per_task": Cost(spent.micros // count) if count and spent.micros else None,
        "latest": done.only("identifier", "title").order_by("-completed_at")[:4],
    }
