from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from agents.budgets.amounts import MICROS_PER_CENT, to_cents
from agents.budgets.models import Billing, CostEvent, Scope, Tally
from agents.budgets.periods import DAY, EARLIEST, LATEST, midnight
from agents.budgets.selectors.figures import lifetime_of, months_of
from agents.budgets.selectors.reports import SCOPE_MODELS, grouped, whole_cents
from agents.budgets.services.ledger import MOST_TOKENS, cost_report
from agents.budgets.usage import TOKEN_KINDS
from agents.issues.models import Issue
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Id,
    Moment,
    Name,
    Query,
    Whole,
)
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json, camel
from companies.org.actor import Actor, Can
from companies.org.models import Company

COST = Shape(
    CostEvent,
    f"""{STANDARD} agent_id issue_id project_id goal_id billing_code provider biller billing_type
    model occurred_at {" ".join(TOKEN_KINDS)}""",
    heartbeatRunId="run_id",
    costStatus="basis",
)


class CostBody(Body):
    agent_id = Id()
    provider = Name()
    model = Name()
    cost_cents = Whole()
    occurred_at = Moment()
    input_tokens = Whole(max_value=MOST_TOKENS, **OPTIONAL)
    cached_input_tokens = Whole(max_value=MOST_TOKENS, **OPTIONAL)
    cache_write_tokens = Whole(max_value=MOST_TOKENS, **OPTIONAL)
    output_tokens = Whole(max_value=MOST_TOKENS, **OPTIONAL)
    biller = Name(**OPTIONAL)
    billing_type = Choice(Billing, **OPTIONAL)
    cost_status = Choice(["reported", "unpriced"], **OPTIONAL)
    issue_id = Id(**NULLABLE)
    project_id = Id(**NULLABLE)
    goal_id = Id(**NULLABLE)
    heartbeat_run_id = Id(source="run_id", **NULLABLE)
    billing_code = Name(**BLANKABLE)


class LastMoment(Moment):
    """Inclusive: a date takes in its whole day, and a time its whole millisecond."""

    def to_internal_value(self, value: Any) -> datetime:
        moment = min(super().to_internal_value(value), midnight(LATEST))
        return moment + (DAY if len(value) <= len("2027-01-02") else timedelta(milliseconds=1))


class Range(Query):
    from_ = Moment(source="start", default=midnight(EARLIEST))
    to = LastMoment(source="end", default=midnight(LATEST))


@api.post("companies/<company>/cost-events", body=CostBody, needs=Can.WORK, status=201)
def report_cost(actor: Actor, company: Company, body: Json) -> Json:
    """Book a cost that Paperclip did not meter. Tokens with `costCents: 0` are estimated."""
    micros = body.pop("cost_cents") * MICROS_PER_CENT
    is_unpriced = body.pop("cost_status", "") == "unpriced"
    cost = cost_report(
        actor=actor, company_id=company.pk, micros=micros, is_unpriced=is_unpriced, **body
    )
    return COST.one(cost) | {"costCents": to_cents(cost.micros or 0)}


def _present(used: Mapping[str, int]) -> Json:
    return {camel(kind): used[kind] for kind in (*TOKEN_KINDS, "unpriced_tokens")} | {
        "estimatedCents": to_cents(used["estimated_micros"]),
        "subscriptionCents": to_cents(used["subscription_micros"]),
    }


def _groups(company: Company, query: Json, dimension: str, *names: str) -> Any:
    start = max(query["start"], midnight(EARLIEST))
    return grouped(company.pk, dimension, names, start, query["end"])


def _rows(company: Company, query: Json, dimension: str, scope: str, *names: str) -> list[Json]:
    """Costliest first. What is charged to no agent or project has a null id."""
    groups = _groups(company, query, dimension, *names)
    lines = sorted(groups.items(), key=lambda line: (-line[1]["micros"], str(line[0])))
    amounts = whole_cents([used["micros"] for _key, used in lines])
    labels = {}
    if scope:
        subjects = SCOPE_MODELS[scope].objects.filter(company_id=company.pk)
        labels = dict(subjects.values_list("pk", "name"))
    return [
        ({f"{scope}Id": key[0], f"{scope}Name": labels.get(key[0])} if scope else {})
        | {name: value or None for name, value in zip(names, key[1:], strict=True)}
        | {"costCents": cents, **_present(used)}
        for (key, used), cents in zip(lines, amounts, strict=True)
    ]


@api.get("companies/<company>/costs/summary", query=Range)
def get_summary(company: Company, query: Json) -> Json:
    used = _groups(company, query, Scope.COMPANY).get((company.pk,), Counter())
    budget = months_of(Scope.COMPANY, [company.pk])[company.pk].budget
    return {
        "companyId": company.pk,
        "spendCents": to_cents(used["micros"]),
        "budgetCents": to_cents(budget),
        "utilizationPercent": round(100 * used["micros"] / budget, 2) if budget else 0,
        **_present(used),
    }


@api.get("companies/<company>/costs/by-agent", query=Range)
def costs_by_agent(company: Company, query: Json) -> list[Json]:
    return _rows(company, query, Scope.AGENT, Scope.AGENT)


@api.get("companies/<company>/costs/by-project", query=Range)
def costs_by_project(company: Company, query: Json) -> list[Json]:
    return _rows(company, query, Scope.PROJECT, Scope.PROJECT)


@api.get("companies/<company>/costs/by-provider", query=Range)
def costs_by_provider(company: Company, query: Json) -> list[Json]:
    return _rows(company, query, Tally.MODEL, "", "provider", "model")


@api.get("companies/<company>/costs/by-biller", query=Range)
def costs_by_biller(company: Company, query: Json) -> list[Json]:
    return _rows(company, query, Tally.MODEL, "", "biller")


@api.get("companies/<company>/costs/by-agent-model", query=Range)
def costs_by_agent_and_model(company: Company, query: Json) -> list[Json]:
    return _rows(company, query, Tally.AGENT_MODEL, Scope.AGENT, "provider", "model")


@api.get("issues/<issue>/cost-summary")
def get_issue_cost(issue: Issue) -> Json:
    """What was spent on this task itself, without its sub-tasks."""
    used = lifetime_of(Scope.ISSUE, issue.pk)
    return {"issueId": issue.pk, "costCents": to_cents(used["micros"]), **_present(used)}
