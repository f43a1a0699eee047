from uuid import UUID

from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.approvals.models import Approval
from agents.budgets.gate import budget_refusal
from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Source, Wake
from companies.base.admin.display import admin_url, ago
from companies.org.models import Company
from paperclip_site.admin.why import reasons
from paperclip_site.admin.why.reasons import Fix, Why, press
from runs.models import Run

Status = Issue.Status


def why_task(issue: Issue, company: Company, runs: list[Run], reader_id: UUID) -> Why:
    """`runs` are the task's latest, newest first."""
    if live := next((run for run in runs if run.status == Run.Status.RUNNING), None):
        text = _("%(name)s is working on it.") % {"name": live.agent}
        return Why(text, "blue", Fix(_("Watch"), admin_url(live)))
    if issue.status == Status.DONE:
        return Why(format_html(_("Finished {when}."), when=ago(issue.completed_at)), "green")
    if issue.status == Status.CANCELLED:
        return Why(_("This task was cancelled."), "grey", _start(issue, _("Reopen")))
    agent = issue.assignee_agent
    if why := _waits_for_people(issue):
        return why
    if agent is None:
        return _without_agent(issue, reader_id)
    return (
        _cannot_start(issue, agent, company)
        or _is_held(issue, agent, runs)
        or _waits_for_other_work(issue)
        or _is_idle(issue, agent, runs)
    )


def _start(issue: Issue, label: str) -> Fix:
    return press(label, issue, "move", "work", status=Status.TODO)


def _waits_for_people(issue: Issue) -> Why | None:
    if question := reasons.open_questions().filter(issue=issue).first():
        question.issue = issue
        return reasons.asking(question)
    approval = issue.approvals.filter(status=Approval.Status.PENDING).first()
    return reasons.requesting(approval) if approval else None


def _without_agent(issue: Issue, reader_id: UUID) -> Why:
    if issue.assignee_user is None:
        choose = Fix(_("Choose an agent"), "#id_assignee_agent", "work")
        return Why(_("Nobody has this task, so nothing will happen."), "amber", choose)
    if issue.assignee_user_id == reader_id and issue.status == Status.IN_REVIEW:
        review = Fix(_("Review"), "#asking-review", "work")
        return Why(_("Waiting for your review."), "amber", review)
    if issue.assignee_user_id == reader_id:
        return reasons.yours(issue)
    named = {"name": issue.assignee_user}
    if issue.status == Status.IN_REVIEW:
        return Why(_("Waiting for %(name)s to review it.") % named, "amber")
    return Why(_("%(name)s has this task, and no agent does.") % named)


def _cannot_start(issue: Issue, agent: Agent, company: Company) -> Why | None:
    if issue.status == Status.BACKLOG and issue.origin_kind == "chat":
        return Why(_("Write a message, and %(name)s answers here.") % {"name": agent})
    if issue.status == Status.BACKLOG:
        text = _("It is in the backlog, so %(name)s has not started.") % {"name": agent}
        return Why(text, "grey", _start(issue, _("Start")))
    if why := reasons.off_duty(agent, company):
        return why
    refusal = budget_refusal(agent, issue)
    return Why(refusal.message, "red", reasons.raise_budget()) if refusal else None


def _is_held(issue: Issue, agent: Agent, runs: list[Run]) -> Why | None:
    if waiting := next((run for run in runs if run.status == Run.Status.QUEUED), None):
        return reasons.queued(waiting, waiting.agent)
    alerts = issue.alerts.filter(closed_at=None).select_related("run", "agent")
    if alert := alerts.order_by("-created_at").first():
        return reasons.troubled(alert)
    pending = issue.wakes.filter(state=Wake.State.PENDING, agent=agent).order_by("due_at")
    due = pending.values_list("due_at", flat=True).first()
    if due is None or issue.open_blockers().exists():
        return None
    if due <= timezone.now():
        return Why(_("%(name)s starts in a moment.") % {"name": agent}, "blue")
    text = format_html(_("{name} takes it up again {when}."), name=agent, when=ago(due))
    return Why(text, "grey", _run_now(issue, agent))


def _waits_for_other_work(issue: Issue) -> Why | None:
    if blocker := issue.open_blockers().first():
        if blocker.status == Status.CANCELLED:
            return reasons.stranded(issue, blocker)
        text = _("Waiting for %(task)s to be done.") % {"task": blocker.identifier}
        return Why(text, "grey", Fix(_("Open it"), admin_url(blocker)))
    if issue.status == Status.BLOCKED and issue.unblock_descriptor:
        return reasons.blocked(issue)
    if count := issue.children.filter(status__in=Issue.ACTIVE).count():
        text = ngettext(
            "Waiting for %(count)s sub-task.", "Waiting for %(count)s sub-tasks.", count
        )
        return Why(text % {"count": count})
    return None


def _is_idle(issue: Issue, agent: Agent, runs: list[Run]) -> Why:
    last = next((run for run in runs if run.agent_id == agent.pk), None)
    if last and last.status != Run.Status.SUCCEEDED:
        return reasons.failed(last)
    run_now = _run_now(issue, agent)
    if agent.next_timer_at and (issue.has_news or not agent.policy.skips_idle_timers):
        when = ago(agent.next_timer_at)
        text = format_html(_("{name} looks at its work {when}."), name=agent, when=when)
        return Why(text, "grey", run_now)
    if Source.ASSIGNMENT not in agent.policy.wakes_on:
        return Why(_("%(name)s runs only when you ask.") % {"name": agent}, "amber", run_now)
    advice = _("%(name)s has nothing new to act on. Reply, or run it again.") % {"name": agent}
    return Why(advice, "amber", run_now)


def _run_now(issue: Issue, agent: Agent) -> Fix:
    return press(_("Run now"), agent, "run_now", "work", issue=issue.pk)
