"""The agent's page: what it shows, and its buttons."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.budgets.selectors import daily_spend, month_of
from agents.issues.models import Issue
from agents.issues.services.creating import issue_create
from agents.staff.models import Agent, AgentKey, ConfigRevision, Memory, Skill
from agents.staff.rhythms import rhythm_in_words
from agents.staff.services.agents import agent_roll_back
from agents.staff.services.keys import key_create, key_revoke
from agents.staff.services.memory import memory_delete, memory_set
from agents.staff.services.status import agent_pause, agent_resume, agent_terminate
from companies.base.admin import Done, ServiceAdmin, current_company, row_action, typed
from companies.base.admin.display import admin_url
from companies.base.writes import writing
from companies.org.actor import Actor
from paperclip_site.admin.staff.history import settings_history
from paperclip_site.admin.why import why_agents
from runs.adapters.registry import ADAPTERS
from runs.admin.runs import BULKY, started
from runs.models import Run
from runs.services import agent_wake, sessions_reset

RECORD_RUNS = 100
TABS = {
    "": gettext_lazy("Overview"),
    "instructions": gettext_lazy("Instructions and skills"),
    "memory": gettext_lazy("Memory"),
    "history": gettext_lazy("Settings history"),
    "advanced": gettext_lazy("Advanced"),
}


def track_record(agent: Agent) -> dict[str, Any]:
    """Over its last runs that ended by themselves. A stopped one says nothing of the agent."""
    ended = agent.runs.filter(
        status__in=[Run.Status.SUCCEEDED, Run.Status.FAILED, Run.Status.TIMED_OUT]
    )
    rows = list(
        ended.order_by("-created_at").values_list("status", "started_at", "finished_at")[
            :RECORD_RUNS
        ]
    )
    times = [end - start for _status, start, end in rows if start and end]
    succeeded = sum(row[0] == Run.Status.SUCCEEDED for row in rows)
    return {
        "count": len(rows),
        "percent": round(100 * succeeded / len(rows)) if rows else None,
        "average": sum(times, timedelta()) / len(times) if times else None,
    }


class AgentPageAdmin(ServiceAdmin):
    detail_template = "staff/agent.html"

    def detail(self, request: HttpRequest, agent: Agent) -> dict[str, Any]:
        company, month = current_company(request), month_of(agent)
        assert company
        tab = request.GET.get("tab", "")
        tasks = agent.issues.filter(
            status__in=[Issue.Status.BACKLOG, *Issue.ACTIVE], hidden_at=None
        )
        return {
            "why": why_agents([agent], company)[agent.pk],
            "tabs": TABS,
            "tab": tab if tab in TABS else "",
            "record": track_record(agent),
            "month": month,
            "daily": lambda: daily_spend(agent),
            "rhythm": rhythm_in_words(agent.policy),
            "runs_on": agent.profile or getattr(ADAPTERS.get(agent.adapter_type), "label", ""),
            "tasks": tasks.order_by("rank", "-number")[:12],
            "runs": agent.runs.select_related("issue").defer(*BULKY).order_by("-created_at")[:10],
            "reports": agent.reports.exclude(status=Agent.Status.TERMINATED).order_by("name")[:30],
            "skills": Skill.objects.filter(company=company, slug__in=agent.desired_skills),
            "memories": agent.memories.order_by("key"),
            "revisions": lambda: settings_history(agent),
            "keys": agent.keys.order_by("-created_at")[:50],
        }

    @row_action
    def run_now(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        if agent.adapter_type == "python" and not request.POST.get("issue"):
            return Done(location=reverse("admin:run_agent", args=[agent.pk]))
        tasks = Issue.objects.filter(company_id=agent.company_id)
        issue = tasks.by_id(request.POST["issue"]) if request.POST.get("issue") else None
        done = started(agent_wake(actor=actor, agent=agent, issue=issue))
        return Done(_("%(name)s is starting.") % {"name": agent}) if issue else done

    @row_action
    def pause(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        agent_pause(actor=actor, agent=agent)
        return Done(_("%(name)s is paused.") % {"name": agent})

    @row_action
    def resume(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        agent_resume(actor=actor, agent=agent)
        return Done(_("%(name)s is back at work.") % {"name": agent})

    @row_action
    def terminate(self, request: HttpRequest, actor: Actor, agent: Agent) -> None:
        agent_terminate(actor=actor, agent=agent)

    @row_action
    def start_fresh(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        sessions_reset(actor=actor, agent=agent)
        return Done(_("Its next run starts a new conversation."))

    @row_action
    def chat(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        """One lasting task for each person and agent. A message reopens it."""
        mine: dict[str, Any] = {
            "origin_kind": "chat",
            "origin_id": actor.id,
            "assignee_agent_id": agent.pk,
        }
        with writing(agent.company_id):
            issue = Issue.objects.filter(**mine).first() or issue_create(
                actor=actor,
                company_id=agent.company_id,
                title=f"Chat between {actor.name} and {agent.name}",
                description=(
                    "Answer each message in a comment, then mark this task as done. "
                    "The next message reopens it."
                ),
                status=Issue.Status.BACKLOG,
                **mine,
            )
        return Done(location=admin_url(issue))

    @row_action
    def remember(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        note = {name: typed(request, name) for name in ("key", "value", "seen")}
        memory_set(actor=actor, agent=agent, **note)
        return Done(_("Saved."))

    @row_action
    def forget(self, request: HttpRequest, actor: Actor, agent: Agent) -> None:
        memory_delete(
            actor=actor, memory=Memory.objects.filter(agent=agent).by_id(request.POST.get("memory"))
        )

    @row_action
    def roll_back(self, request: HttpRequest, actor: Actor, agent: Agent) -> Done:
        revision = ConfigRevision.objects.filter(agent=agent).by_id(request.POST.get("revision"))
        agent_roll_back(actor=actor, revision=revision, to_before=True)
        return Done(_("The earlier settings are back."))

    @row_action
    def add_key(self, request: HttpRequest, actor: Actor, agent: Agent) -> HttpResponse:
        _key, token = key_create(
            actor=actor, agent=agent, name=typed(request, "name", 200) or "Key"
        )
        back = f"{admin_url(agent)}?tab=advanced"
        return self.show(request, "shell/token.html", _("New key"), token=token, back=back)

    @row_action
    def revoke_key(self, request: HttpRequest, actor: Actor, agent: Agent) -> None:
        key_revoke(
            actor=actor, key=AgentKey.objects.filter(agent=agent).by_id(request.POST.get("key"))
        )
