"""Taking an issue and giving it back."""

from collections.abc import Collection
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services import rules
from agents.issues.services.waking import note_attention, wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit, doorbell
from companies.base.errors import AgainstRule, Conflict, Forbidden, Unauthenticated
from companies.base.writes import editing
from companies.org.actor import Actor, Can

Status = Issue.Status


def issue_checkout(
    *, actor: Actor, issue: Issue, agent_id: UUID, expected_statuses: Collection[str]
) -> Issue:
    if actor.is_agent and actor.agent_id != agent_id:
        raise Forbidden(_("An agent checks out only for itself. Send your own id as agentId."))
    if actor.is_agent and actor.run_id is None:
        raise Unauthenticated(_("Check out from inside a run: send its id as X-Paperclip-Run-Id."))
    with editing(actor, Can.WORK, issue) as issue:
        is_own = issue.assignee_agent_id == agent_id
        if is_own and actor.run_id and issue.checkout_run_id == actor.run_id:
            return issue
        if not is_own:
            rules.check_assignee(actor, issue.company_id, agent_id)
        _check_is_free(actor, issue, agent_id, expected_statuses)
        take(actor, issue, agent_id)
        if not actor.is_agent:
            note_attention(actor, issue)
            wake_assignee(actor, issue, Reason.CHECKED_OUT)
    return issue


def take(actor: Actor, issue: Issue, agent_id: UUID) -> None:
    """Make the issue this agent's and in progress, held by the actor's run if it is one."""
    values = rules.status_stamps(issue, Status.IN_PROGRESS) | {"assignee_agent_id": agent_id}
    if actor.run_id:
        values |= {"checkout_run_id": actor.run_id, "execution_run_id": actor.run_id}
        values["has_news"] = False
    issue.change(**values)
    audit.record(actor, "issue.checked_out", issue, identifier=issue.identifier, agent_id=agent_id)


def issue_release(*, actor: Actor, issue: Issue) -> Issue:
    rules.require_run(actor)
    with editing(actor, Can.WORK, issue) as issue:
        rules.check_not_held_by_another(actor, issue)
        if actor.is_agent and issue.assignee_agent_id != actor.agent_id:
            raise Conflict(_("%(task)s is not yours to release.") % {"task": issue.identifier})
        values = rules.status_stamps(issue, Status.TODO)
        if issue.execution_run_id in (None, actor.run_id):
            values["execution_run_id"] = None
        else:
            values["eviction"] = Issue.Eviction.REASSIGNED
            doorbell.ring(doorbell.RUNS)
        issue.change(**values, assignee_agent_id=None, assignee_user_id=None)
        audit.record(actor, "issue.released", issue, identifier=issue.identifier)
    return issue


def _check_is_free(
    actor: Actor, issue: Issue, agent_id: UUID, expected_statuses: Collection[str]
) -> None:
    task = {"task": issue.identifier, "status": issue.status}
    rules.check_not_held_by_another(actor, issue)
    is_anothers = issue.assignee_user_id or issue.assignee_agent_id not in (None, agent_id)
    running = issue.runs.filter(status="running")
    if is_anothers or (actor.run_id and running.exclude(pk=actor.run_id).exists()):
        raise Conflict(_("%(task)s belongs to someone else. Pick another task.") % task)
    if issue.status not in expected_statuses:
        raise Conflict(_("%(task)s is %(status)s, which expectedStatuses does not list.") % task)
    if blockers := list(issue.open_blockers().values_list("identifier", flat=True)[:20]):
        raise AgainstRule(
            _("%(task)s waits for %(blockers)s. You will be woken when that is done.")
            % (task | {"blockers": ", ".join(blockers)})
        )
