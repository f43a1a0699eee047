"""The loop breaker: agents may keep each other going only so long without a person."""

from django.db.models import F
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.notices.models import Alert
from companies.notices.services import alert_raise
from companies.org.actor import ActorType

MAX_DEPTH = 8
MAX_RUNS_BELOW = 100


def _is_retry(wakes: list[Wake]) -> bool:
    return all(wake.retry_of_id for wake in wakes)


def _is_own_idea(wakes: list[Wake]) -> bool:
    return all(wake.requested_by == ActorType.AGENT for wake in wakes)


def refusal(agent: Agent, issue: Issue | None, wakes: list[Wake]) -> str:
    """Why the run must wait for a person, who is told once. Empty if it need not."""
    if _is_retry(wakes):
        return ""
    limit = agent.company.max_unattended_wakes
    if issue is None:
        if agent.unattended_runs < limit or not _is_own_idea(wakes):
            return ""
        subject = agent.pk
        message = _("%(name)s has woken itself %(count)s times in a row. Run it to let it go on.")
        message %= {"name": agent, "count": limit}
    else:
        root = issue.root or issue
        subject = root.pk
        if issue.unattended_runs >= limit:
            message = _("Agents have run %(count)s times on %(task)s with no word from a person.")
        elif issue.chain_depth > MAX_DEPTH:
            message = _("Agents have passed work from %(root)s on %(depth)s times, to %(task)s.")
        elif root.unattended_runs_below >= MAX_RUNS_BELOW:
            message = _("Work that agents made from %(root)s has taken %(total)s runs.")
        else:
            return ""
        message += " " + _("Reply on %(task)s to let them go on.")
        message %= {
            "count": limit,
            "task": issue.identifier,
            "root": root.identifier,
            "depth": issue.chain_depth,
            "total": MAX_RUNS_BELOW,
        }
    alert_raise(
        unless_dismissed_since=min(wake.created_at for wake in wakes),
        company_id=agent.company_id,
        kind=Alert.Kind.LOOP,
        subject=subject,
        message=message,
        agent_id=agent.pk,
        issue_id=issue and issue.pk,
    )
    return message


def count_run(agent: Agent, issue: Issue | None, wakes: list[Wake]) -> None:
    if _is_retry(wakes):
        return
    if issue is None:
        agent.change(unattended_runs=agent.unattended_runs + 1 if _is_own_idea(wakes) else 0)
        return
    if any(wake.requested_by == ActorType.USER for wake in wakes):
        agent.change(unattended_runs=0)
    issue.unattended_runs += 1
    issue.store("unattended_runs")
    if issue.root_id:
        root = Issue.objects.filter(pk=issue.root_id)
        root.update(unattended_runs_below=F("unattended_runs_below") + 1)
