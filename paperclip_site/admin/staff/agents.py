from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.approvals.services.hiring import agent_hire
from agents.budgets.amounts import format_money
from agents.budgets.selectors import months_of
from agents.staff.models import Agent
from agents.staff.services.agents import agent_delete, agent_update
from agents.staff.services.status import agent_pause, agent_resume
from companies.base.admin import current_company, list_view, picked
from companies.base.admin.display import admin_url
from companies.base.admin.routing import marked_urls
from companies.org.actor import Actor, Can
from paperclip_site.admin.staff.chart import org_chart
from paperclip_site.admin.staff.forms import AgentForm, HireForm
from paperclip_site.admin.staff.profile_page import AgentPageAdmin
from paperclip_site.admin.staff.runtime import AgentRuntimeAdmin
from paperclip_site.admin.why import why_agents


class StatusFilter(admin.SimpleListFilter):
    """Those who have left are listed only when asked for."""

    title, parameter_name = _("status"), "status"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        return [each for each in Agent.Status.choices if each[0] != Agent.Status.ACTIVE]

    def queryset(self, request: Any, queryset: Any) -> Any:
        if self.value():
            return queryset.filter(status=self.value())
        return queryset.exclude(status=Agent.Status.TERMINATED)


@admin.register(Agent)
class AgentAdmin(AgentPageAdmin):
    add_needs = Can.HIRE
    change_needs = delete_needs = Can.MANAGE
    add_label = _("Hire an agent")
    save_new_label = _("Hire")
    empty_message = _("Nobody works here yet. Hire an agent, and give it a first task.")
    change_list_template = "staff/list.html"
    list_display = ["name"]
    list_filter = [StatusFilter, picked("reports_to")]
    list_select_related = ["profile"]
    search_fields = ["name", "title"]
    ordering = ["name"]
    actions = ["pause_all", "resume_all"]

    def get_urls(self) -> list[URLPattern]:
        runtime = AgentRuntimeAdmin(Agent, self.admin_site)
        form = self.admin_site.admin_view(runtime.changeform_view)
        check = [url for url in marked_urls(runtime) if url.name == self.url_name("check_settings")]
        return [
            path("<object_id>/runtime/", form, name=self.url_name("runtime")),
            *check,
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        job = [("name", "title"), "instructions"]
        if obj is None:
            hire = [*job, ("reports_to", "budget"), "profile", "rhythm", "minutes"]
            return [(None, {"fields": hire})]
        limits = [("daily_spend", "daily_runs"), ("daily_tokens", "at_once")]
        return [
            (
                _("Job"),
                {"fields": [*job, ("reports_to", "role"), "capabilities", "desired_skills"]},
            ),
            (
                _("Work"),
                {
                    "fields": [
                        "profile",
                        "rhythm",
                        "minutes",
                        "can_assign_tasks",
                        "can_create_agents",
                    ]
                },
            ),
            (_("Limits"), {"fields": limits, "classes": ["collapse"]}),
        ]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(
            request, obj, change, form=AgentForm if obj else HireForm, **options
        )

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Agent:
        return agent_hire(actor=actor, company_id=company_id, **values)[0]

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        told = (
            gettext("%(name)s is hired.") if obj.on_duty else gettext("You asked to hire %(name)s.")
        )
        messages.success(request, told % {"name": obj})
        return redirect(admin_url(obj))

    def update(self, actor: Actor, row: Agent, changes: dict[str, Any]) -> Agent:
        return agent_update(actor=actor, agent=row, **changes)

    def remove(self, actor: Actor, row: Agent) -> None:
        agent_delete(actor=actor, agent=row)

    def offer(self, rows: Any) -> Any:
        return rows.exclude(status=Agent.Status.TERMINATED).order_by("name").only("name")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        agents, company = list(changelist.result_list), current_company(request)
        assert company
        whys, months = why_agents(agents, company), months_of("agent", [a.pk for a in agents])
        for agent in agents:
            agent.why, agent.month = whys[agent.pk], months[agent.pk]
            agent.budget = format_money(agent.month.budget)
        return changelist

    @admin.action(description=_("Pause"), permissions=["change"])
    def pause_all(self, request: HttpRequest, rows: Any) -> None:
        self.for_each(request, rows, lambda actor, agent: agent_pause(actor=actor, agent=agent))

    @admin.action(description=_("Resume"), permissions=["change"])
    def resume_all(self, request: HttpRequest, rows: Any) -> None:
        self.for_each(request, rows, lambda actor, agent: agent_resume(actor=actor, agent=agent))

    @list_view
    def chart(self, request: HttpRequest) -> HttpResponse:
        chart = org_chart(self.offer(self.get_queryset(request)), self.list_url())
        return self.show(request, "staff/chart.html", gettext("Agents"), is_chart=True, **chart)
