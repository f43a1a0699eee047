from agents.budgets.services import monthly_limit_set
from agents.staff.api.agents import AgentBody
from agents.staff.api.shapes import present_agent
from agents.staff.services.agents import agent_create
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company


@api.post(
    "companies/<company>/agents",
    body=AgentBody,
    needs=Can.MANAGE,
    status=201,
    raw=["adapter_config"],
)
def create_agent(actor: Actor, company: Company, body: Json) -> Json:
    cents = body.pop("budget_monthly_cents", 0)
    with writing(company.pk):
        agent = agent_create(actor=actor, company_id=company.pk, **body)
        if cents:
            monthly_limit_set(actor=actor, scope=agent, cents=cents)
    return present_agent(actor, agent)
