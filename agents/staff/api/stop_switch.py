from django.utils.translation import gettext as _

from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.errors import Conflict
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.org.services import company_update


@api.post("companies/<company>/pause", needs=Can.MANAGE)
def pause_company(actor: Actor, company: Company) -> Json:
    """The stop switch: ends every live run and starts no more. Each agent keeps its status."""
    return _switch(actor, company, Company.Status.PAUSED)


@api.post("companies/<company>/resume", needs=Can.MANAGE)
def resume_company(actor: Actor, company: Company) -> Json:
    return _switch(actor, company, Company.Status.ACTIVE)


def _switch(actor: Actor, company: Company, status: str) -> Json:
    with writing(company.pk):
        company = Company.objects.need(pk=company.pk)
        if company.status == Company.Status.ARCHIVED:
            raise Conflict(_("This company is archived. An owner can set its status to active."))
        company = company_update(actor=actor, company=company, status=status)
    return {"id": company.pk, "name": company.name, "status": company.status}
