from django.utils.translation import gettext as _

from agents.approvals.api.approvals import present_approval
from agents.approvals.services.deciding import agent_approve
from agents.approvals.services.hiring import agent_hire
from agents.staff.api.agents import AgentBody
from agents.staff.api.shapes import present_agent
from agents.staff.models import Agent
from companies.base.api.bodies import NULLABLE, OPTIONAL, Id, InCompany, Items
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.errors import Conflict, Forbidden
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company


class HireBody(AgentBody):
    source_issue_id = Id(**NULLABLE)
    source_issue_ids = Items(Id(), **OPTIONAL)


@api.post(
    "companies/<company>/agents",
    body=AgentBody,
    needs=Can.MANAGE,
    status=201,
    raw=["adapter_config"],
)
def create_agent(actor: Actor, company: Company, body: Json) -> Json:
    """Add an agent that can start at once. A hire that would have to wait is refused."""
    with writing(company.pk):
        agent, approval = agent_hire(actor=actor, company_id=company.pk, **body)
        if approval and approval.needs_operator:
            raise Forbidden(
                _("Only the operator sets a command. Choose a profile, or use agent-hires.")
            )
        if approval:
            raise Conflict(_("This hire needs approval. Use agent-hires."))
    return present_agent(actor, agent)


@api.post(
    "companies/<company>/agent-hires",
    body=HireBody,
    needs=Can.HIRE,
    status=201,
    raw=["adapter_config"],
)
def hire_agent(actor: Actor, company: Company, body: Json) -> Json:
    """Add an agent, with a request if it has to wait for one."""
    if issue_id := body.pop("source_issue_id", None):
        body["source_issue_ids"] = [issue_id, *body.get("source_issue_ids", ())]
    agent, approval = agent_hire(actor=actor, company_id=company.pk, **body)
    return {
        "agent": present_agent(actor, agent),
        "approval": approval and present_approval(approval),
    }


@api.post("agents/<agent>/approve", query=InCompany, needs=Can.DECIDE)
def approve_agent(actor: Actor, agent: Agent) -> Json:
    return present_agent(actor, agent_approve(actor=actor, agent=agent))
