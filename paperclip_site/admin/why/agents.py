from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.approvals.models import Approval
from agents.budgets.amounts import format_money
from agents.budgets.models import Incident, Limit
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Source
from companies.base.admin.display import admin_url, ago
from companies.notices.models import Alert
from companies.org.models import Company
from paperclip_site.admin.why import reasons
from paperclip_site.admin.why.reasons import Fix, Why, press
from runs.models import Run


def why_agents(agents: Sequence[Agent], company: Company) -> dict[UUID, Why]:
    """The same few queries, however many agents. They need their profiles loaded."""
    facts = _Facts(agents, company)
    return {
        agent.pk: facts.working(agent)
        or reasons.off_duty(agent, company)
        or facts.stuck(agent)
        or facts.resting(agent)
        for agent in agents
    }


def _first_of_each(rows: QuerySet[Any], key: str, ids: list[UUID], *order: str) -> dict[UUID, Any]:
    place = Window(RowNumber(), partition_by=key, order_by=order)
    # In a query of its own, or SQLite would read all that these agents ever had, to spare a sort.
    theirs = rows.filter(**{f"{key}__in": ids}).values("pk")
    firsts = rows.filter(pk__in=theirs).annotate(place=place).filter(place=1)
    return {getattr(row, key): row for row in firsts}


class _Facts:
    def __init__(self, agents: Sequence[Agent], company: Company) -> None:
        ids = [agent.pk for agent in agents]
        live = Run.objects.filter(status__in=Run.LIVE).select_related("issue")
        self.live = _first_of_each(live, "agent_id", ids, "-status", "created_at")
        questions = reasons.open_questions().filter(company=company).select_related("issue")
        self.questions = _first_of_each(questions, "created_by_agent_id", ids, "created_at")
        requests = Approval.objects.filter(company=company, status=Approval.Status.PENDING)
        self.requests = _first_of_each(requests, "requested_by_agent_id", ids, "created_at")
        alerts = Alert.objects.filter(company=company, closed_at=None)
        alerts = alerts.exclude(kind=Alert.Kind.UNPRICED).select_related("run", "issue", "agent")
        self.alerts = _first_of_each(alerts, "agent_id", ids, "-created_at")
        spent = Incident.objects.filter(
            company=company,
            ended_at=None,
            threshold=Incident.Threshold.HARD,
            limit__scope_id__in=[company.pk, *ids],
        ).exclude(limit__window=Limit.Window.RUN)
        self.spent = {each.limit.scope_id: each.limit for each in spent.select_related("limit")}
        tasks = Issue.objects.filter(assignee_agent__in=ids, status__in=Issue.ACTIVE)
        self.open_tasks = dict(tasks.values_list("assignee_agent").annotate(Count("status")))
        latest = Run.objects.filter(agent=OuterRef("pk")).order_by("-created_at").values("pk")[:1]
        erring = Agent.objects.filter(pk__in=ids, status=Agent.Status.ERROR)
        last_runs = Run.objects.filter(pk__in=erring.values(last=Subquery(latest)))
        self.last_runs = {run.agent_id: run for run in last_runs}

    def working(self, agent: Agent) -> Why | None:
        run = self.live.get(agent.pk)
        if run is None or run.status != Run.Status.RUNNING:
            return None
        text = _("Working on %(task)s.") % {"task": run.issue} if run.issue else _("Working.")
        return Why(text, "blue", Fix(_("Watch"), admin_url(run)))

    def stuck(self, agent: Agent) -> Why | None:
        if limit := self.spent.get(agent.pk) or self.spent.get(agent.company_id):
            return Why(_spent(limit, agent), "red", reasons.raise_budget())
        if agent.status == Agent.Status.PAUSED:
            return Why(_("Stopped: its budget is spent."), "red", reasons.raise_budget())
        if run := self.live.get(agent.pk):
            return reasons.queued(run, agent)
        if question := self.questions.get(agent.pk):
            return reasons.asking(question)
        if approval := self.requests.get(agent.pk):
            return reasons.requesting(approval)
        if alert := self.alerts.get(agent.pk):
            return reasons.troubled(alert)
        if run := self.last_runs.get(agent.pk):
            return reasons.failed(run)
        if agent.adapter_type == "process" and not agent.effective_config.get("command"):
            choose = Fix(_("Choose what it runs on"), admin_url(agent, "edit"), "manage")
            return Why(_("It has nothing to run on."), "red", choose)
        return None

    def resting(self, agent: Agent) -> Why:
        run_now = press(_("Run now"), agent, "run_now", "work")
        if agent.next_timer_at:
            text = format_html(_("Looks for work {when}."), when=ago(agent.next_timer_at))
            return Why(text, "grey", run_now)
        if Source.ASSIGNMENT not in agent.policy.wakes_on:
            return Why(_("Runs only when you ask."), "grey", run_now)
        if count := self.open_tasks.get(agent.pk):
            tasks = f"{reverse('admin:issues_issue_changelist')}?assignee_agent={agent.pk}"
            waiting = ngettext(
                "Waiting for news on %(count)s open task.",
                "Waiting for news on %(count)s open tasks.",
                count,
            )
            see = Fix(_("See why"), f"{tasks}&status=open")
            return Why(waiting % {"count": count}, "grey", see)
        new = f"{reverse('admin:issues_issue_add')}?assignee_agent={agent.pk}"
        return Why(_("Free: it has no open task."), "grey", Fix(_("Give it a task"), new, "work"))


def _spent(limit: Limit, agent: Agent) -> str:
    if limit.scope_id != agent.pk:
        sentence = _("Stopped: the company’s %(amount)s is spent.")
    elif limit.month:
        sentence = _("Stopped: this month’s %(amount)s is spent.")
    else:
        sentence = _("Stopped: its total budget of %(amount)s is spent.")
    return sentence % {"amount": format_money(limit.amount)}
