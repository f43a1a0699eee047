from agents.approvals.services.deciding import incident_resolve
from agents.budgets.amounts import MICROS_PER_CENT, to_cents
from agents.budgets.models import Incident, Limit, Scope
from agents.budgets.selectors.figures import budget_counts, open_incidents
from agents.budgets.selectors.reports import SCOPE_MODELS
from agents.budgets.services.limits import limit_set
from agents.budgets.standing import Standing, standings
from agents.staff.api.shapes import present_agent
from agents.staff.models import Agent
from companies.base.api.bodies import (
    BLANKABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    InCompany,
    Text,
    Whole,
)
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json, bad_field
from companies.org.actor import Actor, Can
from companies.org.models import Company

MOST_LISTED = 2000
OWN_COLUMNS = [field.name for field in Limit._meta.concrete_fields]
SCOPE_NAMES = ["company__name", "agent__name", "project__name", "issue__identifier", "issue__title"]
RAISE = "raise_budget_and_resume"
POLICY = Shape(
    Limit,
    f"{STANDARD} scope_type scope_id warn_percent hard_stop_enabled counts_subscriptions",
    policyId="id",
    windowKind="window",
)
INCIDENT = Shape(
    Incident, f"{STANDARD} status approval_id", policyId="limit_id", thresholdType="threshold"
)


class MonthlyBudget(Body):
    budget_monthly_cents = Whole()


class PolicyBody(Body):
    ignored = frozenset({"notifyEnabled"})

    scope_type = Choice(Scope)
    scope_id = Id()
    amount = Whole()
    metric = Choice(["billed_cents"], **OPTIONAL)
    window_kind = Choice(Limit.Window, source="window", **OPTIONAL)
    warn_percent = Whole(min_value=1, max_value=99, **OPTIONAL)
    hard_stop_enabled = Flag(**OPTIONAL)
    counts_subscriptions = Flag(**OPTIONAL)
    is_active = Flag(default=True)


class Resolution(Body):
    action = Choice([RAISE, "keep_paused"])
    amount = Whole(**OPTIONAL)
    decision_note = Text(max_length=20_000, default="", **BLANKABLE)


@locator("incident")
def find_incident(actor: Actor, text: str, query: Json) -> Incident:
    return Incident.objects.visible_to(actor).by_id(text)


def present_policy(standing: Standing) -> Json:
    limit, threshold = standing.limit, standing.threshold
    is_spent = threshold == Incident.Threshold.HARD
    return POLICY.one(limit) | {
        "scopeName": str(limit.scope),
        "metric": "billed_cents",
        "isActive": limit.micros > 0,
        "amount": to_cents(limit.amount),
        "observedAmount": to_cents(standing.spent),
        "remainingAmount": to_cents(max(standing.left, 0)),
        "status": "hard_stop" if is_spent else ("warning" if threshold else "ok"),
        "paused": is_spent,
    }


def present_incident(incident: Incident) -> Json:
    return INCIDENT.one(incident) | {
        "scopeType": incident.limit.scope_type,
        "scopeId": incident.limit.scope_id,
        "scopeName": str(incident.limit.scope),
        "windowKind": incident.limit.window,
        "amountLimit": to_cents(incident.limit_micros),
        "amountObserved": to_cents(incident.observed_micros),
    }


@api.patch(
    "agents/<agent>/budgets", body=MonthlyBudget, query=InCompany, needs=Can.BUDGET, whole=True
)
def set_agent_budget(actor: Actor, agent: Agent, body: Json) -> Json:
    limit_set(actor=actor, scope=agent, micros=body["budget_monthly_cents"] * MICROS_PER_CENT)
    return present_agent(actor, Agent.objects.need(pk=agent.pk))


@api.post("companies/<company>/budgets/policies", body=PolicyBody, needs=Can.BUDGET)
def set_policy(actor: Actor, company: Company, body: Json) -> Json:
    """One limit for each scope and window. `amount` is in cents, and 0 removes the limit."""
    scope_type = body.pop("scope_type")
    own = {"pk" if scope_type == Scope.COMPANY else "company_id": company.pk}
    scope = SCOPE_MODELS[scope_type].objects.filter(**own).need(pk=body.pop("scope_id"))
    body.pop("metric", None)
    micros = body.pop("amount") * MICROS_PER_CENT * body.pop("is_active")
    return present_policy(
        standings([limit_set(actor=actor, scope=scope, micros=micros, **body)])[0]
    )


@api.get("companies/<company>/budgets/overview")
def get_overview(company: Company) -> Json:
    limits = Limit.objects.filter(company_id=company.pk, micros__gt=0).order_by("created_at")
    limits = limits.select_related(*Scope.values).only(*OWN_COLUMNS, *SCOPE_NAMES)[:MOST_LISTED]
    counts = budget_counts(company.pk)
    return {
        "companyId": company.pk,
        "policies": [present_policy(standing) for standing in standings(list(limits))],
        "activeIncidents": [present_incident(i) for i in open_incidents(company.pk)[:MOST_LISTED]],
        "pausedAgentCount": counts["pausedAgents"],
        "pausedProjectCount": counts["pausedProjects"],
        "pendingApprovalCount": counts["pendingApprovals"],
    }


@api.post(
    "companies/<company>/budget-incidents/<incident>/resolve", body=Resolution, needs=Can.BUDGET
)
def resolve_incident(actor: Actor, company: Company, incident: Incident, body: Json) -> Json:
    """`amount` is the new budget in cents, for good."""
    Incident.objects.check_ids(company.pk, incident.pk)
    if body["action"] == RAISE and "amount" not in body:
        raise bad_field(["amount"], "Give the new budget, in cents.", "required")
    amount = body["amount"] * MICROS_PER_CENT if body["action"] == RAISE else None
    return present_incident(
        incident_resolve(
            actor=actor, incident=incident, new_amount=amount, note=body["decision_note"]
        )
    )
