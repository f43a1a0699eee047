from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.issues.search import MAX_QUERY, search_issues
from agents.issues.selectors import listed
from agents.staff.models import Agent, Skill
from companies.base.admin import current_company, page
from companies.base.admin.display import admin_url
from companies.base.admin.views import is_scripted
from companies.planning.models import Goal, Project

MOST = 20
MOST_WHILE_TYPING = 6
SEARCHED: list[tuple[Any, str, list[str]]] = [
    (Agent, "smart_toy", ["name", "title"]),
    (Project, "folder", ["name"]),
    (Goal, "flag", ["title"]),
    (Approval, "approval", ["title"]),
    (Skill, "school", ["name"]),
]


def search(request: HttpRequest) -> HttpResponse:
    company, words = current_company(request), request.GET.get("q", "").strip()[:MAX_QUERY]
    is_typing = is_scripted(request)
    if company is None or not words:
        return HttpResponse() if is_typing else redirect("admin:index")
    most = MOST_WHILE_TYPING if is_typing else MOST
    ids = search_issues(listed(company.pk), words)
    found = listed(company.pk).select_related("assignee_agent", "assignee_user").in_bulk(ids[:most])
    tasks = [found[each] for each in ids[:most] if each in found]
    if tasks and tasks[0].identifier == words.upper() and not is_typing:
        return redirect(admin_url(tasks[0]))
    groups = []
    for model, icon, columns in SEARCHED:
        matching = Q(*((f"{column}__icontains", words) for column in columns), _connector=Q.OR)
        if rows := model.objects.filter(matching, company=company).order_by("-pk")[:most]:
            groups.append({"title": model._meta.verbose_name_plural, "icon": icon, "rows": rows})
    context = {"words": words, "tasks": tasks, "has_more": len(ids) > most, "groups": groups}
    if is_typing:
        return render(request, "home/found.html", context | {"prefix": "found"})
    return page(request, "home/search.html", _("Search: %(words)s") % {"words": words}, **context)
