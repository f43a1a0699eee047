"""Who a page is for, and which of their companies it shows."""

from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Subquery

from companies.activity.models import LiveEvent
from companies.base.models import id_in
from companies.org.actor import Actor, Can
from companies.org.credentials import person
from companies.org.models import Company

COMPANY_KEY = "company"


def actor_of(request: Any) -> Actor:
    if not hasattr(request, "actor"):
        signed_in = request.user.is_authenticated and person(pk=request.user.pk)
        request.actor = signed_in or Actor.nobody()
    return request.actor


def companies_of(request: Any) -> list[Company]:
    """Each has a `cursor` into its live feed, read before anything that the page will show."""
    if not hasattr(request, "companies"):
        events = LiveEvent.objects.filter(company_id=OuterRef("pk")).order_by("-pk")
        companies = Company.objects.visible_to(actor_of(request)).order_by("created_at")
        found = companies.annotate(cursor=Subquery(events.values("pk")[:1]))
        request.companies = sorted(found, key=lambda each: each.status == Company.Status.ARCHIVED)
    return request.companies


def current_company(request: Any) -> Company | None:
    """The company of the tab that asks, or the one the person last chose, or else their first."""
    if not hasattr(request, "company"):
        of_tab = request.headers.get("X-Company") or request.POST.get("_company")
        wanted = id_in(of_tab or request.session.get(COMPANY_KEY))
        companies = companies_of(request)
        first = companies[0] if companies and not of_tab else None
        request.company = next((each for each in companies if each.pk == wanted), first)
    return request.company


def switch_company(request: Any, company_id: UUID) -> None:
    if getattr(current_company(request), "pk", None) != company_id:
        known = [each for each in companies_of(request) if each.pk == company_id]
        visible = Company.objects.visible_to(actor_of(request))
        request.company = known[0] if known else visible.need(pk=company_id)
        request.session[COMPANY_KEY] = str(company_id)


def abilities(request: Any) -> dict[str, bool]:
    """What the person may do in the current company, for templates: `can.work`, `can.operate`."""
    actor, company = actor_of(request), current_company(request)
    here = {can.name.lower(): bool(company and actor.can(can, company.pk)) for can in Can}
    return here | {"operate": actor.is_operator, "found": actor.can(Can.OWN, None)}
