from django.db.models import Count

from agents.approvals.models import Approval
from agents.budgets.amounts import MICROS_PER_CENT
from agents.budgets.api.limits import MonthlyBudget
from agents.budgets.selectors.figures import budget_counts, monthly_figures
from agents.budgets.services.limits import limit_set, monthly_limit_set
from agents.issues.models import Issue
from agents.staff.models import Agent
from companies.base.api.bodies import (
    BLANKABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Name,
    Page,
    Text,
    Whole,
    page_of,
)
from companies.base.api.routes import api, locator
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json
from companies.base.errors import Forbidden
from companies.base.models import as_uuid
from companies.base.prepared import prepared
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.credentials import person
from companies.org.models import Company
from companies.org.services import company_create, company_delete, company_update

COMPANY = Shape(
    Company,
    """id created_at updated_at name description status pause_reason issue_prefix issue_counter
    require_board_approval_for_new_agents agents_hire_without_approval max_unattended_wakes""",
)


class NewCompany(Body):
    ignored = frozenset({"defaultResponsibleUserId", "brandColor", "logoAssetId"})

    name = Name()
    description = Text(**BLANKABLE)
    budget_monthly_cents = Whole(**OPTIONAL)


class CompanyChanges(NewCompany):
    status = Choice(Company.Status, **OPTIONAL)
    require_board_approval_for_new_agents = Flag(**OPTIONAL)
    agents_hire_without_approval = Flag(**OPTIONAL)
    max_unattended_wakes = Whole(min_value=1, max_value=10_000, **OPTIONAL)


@locator("company")
def find_company(actor: Actor, text: str, query: Json) -> Company:
    """Only its id is loaded: most routes need no more, and the actor's roles prove it exists."""
    company_id = as_uuid(text)
    if company_id not in actor.roles:
        raise Forbidden("You are not in this company, or it does not exist.")
    return Company.from_db("default", ["id"], [company_id])


def present_companies(rows: list[Json]) -> list[Json]:
    figures = monthly_figures("company", [row["id"] for row in rows])
    return [row | figures[row["id"]] for row in rows]


@api.get("companies", query=Page, needs=Can.VIEW_AS_PERSON)
def list_companies(actor: Actor, query: Json) -> list[Json]:
    companies = Company.objects.visible_to(actor).order_by("created_at")
    return present_companies(COMPANY.many(companies[page_of(query)]))


@api.post("companies", body=NewCompany, needs=Can.OWN, status=201)
def create_company(actor: Actor, body: Json) -> Json:
    cents = body.pop("budget_monthly_cents", 0)
    with writing(None):
        company = company_create(actor=actor, **body)
        if cents and (owner := person(pk=actor.user_id)):
            monthly_limit_set(actor=owner, scope=company, cents=cents)
    return get_company(company)


@api.get("companies/stats", needs=Can.VIEW_AS_PERSON)
def get_stats(actor: Actor) -> Json:
    staff = Agent.objects.visible_to(actor).exclude(status=Agent.Status.TERMINATED)
    agents = dict(staff.values_list("company_id").annotate(n=Count("*")))
    return {
        str(each): {
            "agentCount": agents.get(each, 0),
            "issueCount": prepared(Issue).filter(company_id=each).count(),
        }
        for each in actor.roles
    }


@api.get("companies/<company>")
def get_company(company: Company) -> Json:
    return present_companies(COMPANY.many(Company.objects.filter(pk=company.pk)))[0]


@api.patch("companies/<company>", body=CompanyChanges, needs=Can.MANAGE)
def update_company(actor: Actor, company: Company, body: Json) -> Json:
    cents = body.pop("budget_monthly_cents", None)
    with writing(company.pk):
        if body:
            company = company_update(actor=actor, company=company, **body)
        if cents is not None:
            monthly_limit_set(actor=actor, scope=company, cents=cents)
    return get_company(company)


@api.patch("companies/<company>/budgets", body=MonthlyBudget, needs=Can.BUDGET, whole=True)
def set_company_budget(actor: Actor, company: Company, body: Json) -> Json:
    limit_set(actor=actor, scope=company, micros=body["budget_monthly_cents"] * MICROS_PER_CENT)
    return get_company(company)


@api.post("companies/<company>/archive", needs=Can.OWN)
def archive_company(actor: Actor, company: Company) -> Json:
    return get_company(company_update(actor=actor, company=company, status=Company.Status.ARCHIVED))


@api.delete("companies/<company>", needs=Can.OWN)
def delete_company(actor: Actor, company: Company) -> Json:
    company_delete(actor=actor, company=company)
    return {"ok": True}


@api.get("companies/<company>/dashboard")
def get_dashboard(company: Company) -> Json:
    agents = prepared(Agent).filter(company=company).count_by("status")
    shown = prepared(Issue).filter(company=company, hidden_at=None)
    # Grouping is much slower than counting, and most tasks are done.
    tasks = shown.filter(status__in=[Issue.Status.BACKLOG, *Issue.ACTIVE]).count_by("status")
    money = monthly_figures("company", [company.pk])[company.pk]
    spent, budget = money["spentMonthlyCents"], money["budgetMonthlyCents"]
    return {
        "companyId": company.pk,
        "agents": {
            "active": agents.get("idle", 0) + agents.get("active", 0),
            **{status: agents.get(status, 0) for status in ("running", "paused", "error")},
        },
        "tasks": {
            "open": sum(tasks.values()),
            "inProgress": tasks.get("in_progress", 0),
            "blocked": tasks.get("blocked", 0),
            "done": shown.filter(status=Issue.Status.DONE).count(),
        },
        "costs": {
            "monthSpendCents": spent,
            "monthBudgetCents": budget,
            "monthUtilizationPercent": round(100 * spent / budget, 2) if budget else 0,
        },
        "pendingApprovals": prepared(Approval).filter(company=company, status="pending").count(),
        "budgets": budget_counts(company.pk),
    }
