from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from companies.base.admin import switch_company
from companies.base.models import id_in


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    company_id = id_in(request.POST.get("company"))
    switch_company(request, company_id)
    request.session["company"] = str(company_id)
    return redirect("admin:index")
