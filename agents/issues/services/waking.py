"""Who hears of a change to an issue. Call these inside the change's transaction."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext_noop

from agents.issues.models import Issue, Part
from agents.staff.models import Agent
from agents.wakes.models import Reason, Source
from agents.wakes.services import wake_request
from companies.activity import tasks
from companies.base.prepared import preload
from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.actor import Actor


def is_on(actor: Actor, issue: Issue) -> bool:
    """Whether the actor is a run that is working on this issue, or has just reopened it."""
    return actor.run_id is not None and (
        actor.run_issue_id == issue.pk
        or actor.run_id in (issue.execution_run_id, issue.reopened_by_run_id)
    )


def wake_assignee(actor: Actor, issue: Issue, reason: str, **context: Any) -> None:
    """An agent is not woken by its own write to the issue that it is on."""
    preload(issue, "assignee_agent")
    agent = issue.assignee_agent
    if agent is None or issue.status not in Issue.ACTIVE:
        return
    if actor.agent_id == agent.pk and is_on(actor, issue):
        return
    _mark_news(issue)
    source = Source.ASSIGNMENT if reason == Reason.ASSIGNED else Source.AUTOMATION
    wake_request(
        actor=actor,
        agent=agent,
        source=source,
        reason=reason,
        context=context,
        issue=issue,
        for_assignee=True,
    )


def note_news(actor: Actor, issue: Issue) -> None:
    """For a change that wakes nobody, but that the agent's timer should bring to it."""
    if issue.assignee_agent_id not in (None, actor.agent_id):
        _mark_news(issue)


def _mark_news(issue: Issue) -> None:
    if not issue.has_news:
        issue.has_news = True
        issue.store("has_news")


def alert_stalled(issue: Issue, message: str) -> None:
    alert_raise(
        company_id=issue.company_id,
        kind=Alert.Kind.STALLED,
        subject=issue.pk,
        message=message,
        agent_id=issue.assignee_agent_id,
        issue_id=issue.pk,
    )


def wake_about(actor: Actor, issue: Issue, agent: Agent, reason: str, **context: Any) -> None:
    """Wake an agent about an issue, whoever's it is."""
    if actor.agent_id != agent.pk:
        wake_request(
            actor=actor,
            agent=agent,
            source=Source.AUTOMATION,
            reason=reason,
            context=context,
            issue=issue,
        )


def announce_closing(actor: Actor, issue: Issue) -> None:
    """Tell the issues that this one blocks."""
    if not issue.parts & Part.DEPENDANTS:
        return
    for waiting in issue.blocks.filter(status__in=Issue.ACTIVE).select_related("assignee_agent"):
        if issue.status == Issue.Status.CANCELLED:
            _announce_cancelled_blocker(actor, waiting, issue)
        elif not waiting.open_blockers().exists():
            wake_assignee(actor, waiting, Reason.BLOCKERS_RESOLVED, resolvedBlockerIssueId=issue.pk)


def announce_if_childless(actor: Actor, parent_id: UUID | None, **context: Any) -> None:
    """For a parent whose open sub-issue has been closed, moved away or deleted."""
    if parent_id is None:
        return
    if not Issue.objects.filter(parent_id=parent_id).exclude(status__in=Issue.CLOSED).exists():
        parent = Issue.objects.select_related("assignee_agent").get(pk=parent_id)
        wake_assignee(actor, parent, Reason.CHILDREN_COMPLETED, **context)


def _announce_cancelled_blocker(actor: Actor, waiting: Issue, blocker: Issue) -> None:
    agent = waiting.assignee_agent
    if agent and agent.on_duty and Source.AUTOMATION in agent.policy.wakes_on:
        wake_assignee(actor, waiting, Reason.BLOCKER_CANCELLED, cancelledBlockerIssueId=blocker.pk)
    else:
        alert_raise(
            company_id=waiting.company_id,
            kind=Alert.Kind.BLOCKER_CANCELLED,
            subject=waiting.pk,
            message=gettext_noop(
                "%(task)s waits for %(blocker)s, which was cancelled. Remove that blocker."
            )
            % {"task": waiting.identifier, "blocker": blocker.identifier},
            issue_id=waiting.pk,
        )


def note_attention(actor: Actor, issue: Issue) -> None:
    """A person's input answers the issue's alerts and sets the loop breaker back to zero."""
    if not actor.is_user:
        return
    root_id = issue.root_id or issue.pk
    alerts_close(issue.company_id, Q(issue=issue) | Q(kind=Alert.Kind.LOOP, subject=str(root_id)))
    if issue.unattended_runs or issue.unattended_runs_below or issue.root_id:
        issue.unattended_runs = issue.unattended_runs_below = issue.chain_depth = 0
        issue.save(update_fields=["unattended_runs", "chain_depth"])
        Issue.objects.filter(pk=root_id).update(unattended_runs_below=0)
        tasks.attend_company(issue.company_id)
