"""Taking an issue and giving it back."""

from collections.abc import Collection
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services import review, rules, waiting
from agents.issues.services.changing import evict
from agents.issues.services.waking import note_attention, wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit
from companies.base.errors import AgainstRule, Conflict, Forbidden, Unauthenticated
from companies.base.writes import editing
from companies.org.actor import Actor, Can

Status = Issue.Status


def issue_checkout(
    *, actor: Actor, issue: Issue, agent_id: UUID, expected_statuses: Collection[str]
) -> Issue:
    actor.require(Can.WORK, issue.company_id)
    if actor.is_agent and actor.agent_id != agent_id:
        raise Forbidden(_("An agent checks out only for itself. Send your own id as agentId."))
    if actor.is_agent and actor.run_id is None:
        raise Unauthenticated(_("Check out from inside a run: send its id as X-Paperclip-Run-Id."))
    if _is_repeat(actor, issue, agent_id):  # the usual case, which needs no transaction
        return issue
    with editing(actor, Can.WORK, issue) as issue:
        if _is_repeat(actor, issue, agent_id):
            return issue
        if issue.assignee_agent_id != agent_id:
            rules.check_assignee(actor, issue.company_id, agent_id)
        _check_is_free(actor, issue, agent_id, expected_statuses)
        take(actor, issue, agent_id)
        if not actor.is_agent:
            note_attention(actor, issue)
            wake_assignee(actor, issue, Reason.CHECKED_OUT)
    return issue


def take(actor: Actor, issue: Issue, agent_id: UUID) -> None:
    """Make the issue this agent's and in progress, held by the actor's run if it is one.

    A reviewer only takes hold of it: the review goes on.
    """
    values = {}
    if not issue.is_under_review:
        values = rules.status_stamps(actor, issue, Status.IN_PROGRESS)
        values["assignee_agent_id"] = agent_id
        values |= review.with_author(issue, agent_id) if issue.stages else {}
    if actor.run_id:
        values |= {"checkout_run_id": actor.run_id, "execution_run_id": actor.run_id}
        values["has_news"] = False
    if "unblock_descriptor" in issue.change(**values):
        waiting.ask_to_unblock(actor, issue)
    audit.record(actor, "issue.checked_out", issue, identifier=issue.identifier, agent_id=agent_id)


def issue_release(*, actor: Actor, issue: Issue) -> Issue:
    """Back to todo and to nobody. A closed issue stays as it is."""
    rules.require_run(actor)
    with editing(actor, Can.WORK, issue) as issue:
        rules.check_not_held_by_another(actor, issue)
        if actor.is_agent and issue.assignee_agent_id != actor.agent_id:
            raise Conflict(_("%(task)s is not yours to release.") % {"task": issue.identifier})
        review.check_not_under_review(issue)
        if issue.is_closed:
            return issue
        values = rules.status_stamps(actor, issue, Status.TODO) | {"wake_at": None}
        if issue.stages and issue.assignee_id and issue.started_at:
            values |= review.with_author(issue, issue.assignee_id)
        if issue.execution_run_id in (None, actor.run_id):
            values["execution_run_id"] = None
        elif not issue.eviction:
            values |= evict(Issue.Eviction.REASSIGNED)
        if "wake_at" in issue.change(**values, assignee_agent_id=None, assignee_user_id=None):
            waiting.schedule_wake(actor, issue)
        note_attention(actor, issue)
        audit.record(actor, "issue.released", issue, identifier=issue.identifier)
    return issue


def _is_repeat(actor: Actor, issue: Issue, agent_id: UUID) -> bool:
    if issue.assignee_agent_id != agent_id:
        return False
    if actor.run_id:
        return issue.checkout_run_id == actor.run_id
    return issue.status == Status.IN_PROGRESS


def _check_is_free(
    actor: Actor, issue: Issue, agent_id: UUID, expected_statuses: Collection[str]
) -> None:
    task = {"task": issue.identifier, "status": issue.status}
    rules.check_not_held_by_another(actor, issue)
    running = issue.runs.filter(status="running")
    if issue.assignee_id not in (None, agent_id) or (
        actor.run_id and running.exclude(pk=actor.run_id).exists()
    ):
        raise Conflict(_("%(task)s belongs to someone else. Pick another task.") % task)
    is_resumed = issue.assignee_id == agent_id and issue.status == Status.IN_PROGRESS
    if not is_resumed and issue.status not in expected_statuses:
        raise Conflict(_("%(task)s is %(status)s, which expectedStatuses does not list.") % task)
    if issue.is_closed and issue.execution_state:
        raise Conflict(_("%(task)s is %(status)s and its review is over. Reopen it first.") % task)
    if issue.is_under_review:
        if issue.assignee_id is None:
            review.check_not_under_review(issue)
    elif blockers := list(issue.open_blockers().values_list("identifier", flat=True)[:20]):
        raise AgainstRule(
            _("%(task)s waits for %(blockers)s. You will be woken when that is done.")
            % (task | {"blockers": ", ".join(blockers)})
        )
