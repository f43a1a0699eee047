from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.approvals.services.deciding import incident_resolve
from agents.budgets.models import Incident
from companies.base.admin import (
    Done,
    ServiceAdmin,
    acting,
    actor_of,
    current_company,
    row_action,
    switch_company,
)
from companies.base.admin.display import admin_url
from companies.base.admin.scope import COMPANY_KEY
from companies.base.models import id_in
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.org.services import company_update


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    company_id = id_in(request.POST.get("company"))
    switch_company(request, company_id)
    request.session[COMPANY_KEY] = str(company_id)
    return redirect("admin:index")


@require_POST
def dismiss_warning(request: HttpRequest, incident_id: str) -> HttpResponse:
    actor = actor_of(request)
    incident = Incident.objects.visible_to(actor).by_id(incident_id)

    def dismiss() -> Done:
        incident_resolve(actor=actor, incident=incident, new_amount=None)
        return Done(_("Dismissed."))

    return acting(request, dismiss)


@admin.register(Company)
class CompanyAdmin(ServiceAdmin):
    change_needs = Can.OWN
    change_form_template = "home/company.html"
    fields = [
        "name",
        "description",
        "require_board_approval_for_new_agents",
        "agents_hire_without_approval",
        "max_unattended_wakes",
    ]
    search_fields = ["name"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        company = current_company(request)
        return redirect(admin_url(company) if company else "admin:index")

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        return redirect("admin:setup")

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if company := super().get_object(request, object_id, from_field):
            switch_company(request, company.pk)
        return company

    def update(self, actor: Actor, row: Company, changes: dict[str, Any]) -> Company:
        return company_update(actor=actor, company=row, **changes)

    @row_action
    def stop(self, request: HttpRequest, actor: Actor, company: Company) -> Done:
        company_update(actor=actor, company=company, status=Company.Status.PAUSED)
        return Done(_("Every run is being stopped."))

    @row_action
    def restart(self, request: HttpRequest, actor: Actor, company: Company) -> Done:
        company_update(actor=actor, company=company, status=Company.Status.ACTIVE)
        return Done(_("The company is at work again."))

    @row_action
    def archive(self, request: HttpRequest, actor: Actor, company: Company) -> Done:
        company_update(actor=actor, company=company, status=Company.Status.ARCHIVED)
        return Done(location=reverse("admin:index"))
