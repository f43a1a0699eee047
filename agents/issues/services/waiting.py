"""An issue may wait only for something that can end the wait."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.issues.models import Issue
from agents.issues.selectors import awaits_answer
from agents.issues.services.waking import alert_stalled, wake_about
from agents.staff.selectors import employed
from agents.wakes.models import Reason, Source, Wake
from agents.wakes.services import wake_request
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule
from companies.notices.models import Alert
from companies.notices.services import alerts_close
from companies.org.actor import Actor
from companies.org.models import Member

Status = Issue.Status
LONGEST_SLEEP = timedelta(days=366)
CLOCK_SKEW = timedelta(minutes=1)


def schedule_wake(actor: Actor, issue: Issue, note: str = "") -> None:
    """Make the issue's one scheduled wake agree with its `wake_at`."""
    issue.wakes.filter(reason=Reason.SCHEDULED, state=Wake.State.PENDING).delete()
    if issue.wake_at is None:
        return
    if not -CLOCK_SKEW < issue.wake_at - timezone.now() < LONGEST_SLEEP:
        raise AgainstRule(_("Give a time to wake at within the coming year."), field="wake_at")
    agent = issue.assignee_agent
    if agent is None or issue.status not in Issue.ACTIVE:
        raise AgainstRule(
            _("Only an agent's open task, outside the backlog, can wake it later."), field="wake_at"
        )
    note = note or ((issue.execution_policy or {}).get("monitor") or {}).get("notes") or ""
    wake = wake_request(
        actor=actor,
        agent=agent,
        source=Source.AUTOMATION,
        reason=Reason.SCHEDULED,
        context={"note": note} if note else {},
        due_at=issue.wake_at,
        issue=issue,
        for_assignee=True,
    )
    if wake is None:
        raise AgainstRule(
            _("Automatic wakes are off for %(name)s. Ask a person to turn them on.")
            % {"name": agent},
            field="wake_at",
        )


def check_way_forward(actor: Actor, issue: Issue) -> None:
    """For an issue whose status has just changed."""
    if issue.status == Status.BLOCKED and not (
        issue.unblock_descriptor or issue.open_blockers().exists() or awaits_answer(issue)
    ):
        raise AgainstRule(
            _(
                "Say what blocks the task: a blocking task (blockedByIssueIds), a question or "
                "request that is waiting, or who must do what (unblockDescriptor)."
            ),
            field="status",
        )
    if actor.is_agent and issue.status == Status.IN_REVIEW and not _has_reviewer(actor, issue):
        raise AgainstRule(
            _(
                "Nobody would review this. Assign a reviewer, ask a question or for approval, "
                "or set wakeAt. If the work is finished, set it to done."
            ),
            field="status",
        )


def _has_reviewer(actor: Actor, issue: Issue) -> bool:
    return (
        issue.is_under_review
        or issue.assignee_id not in (None, actor.agent_id)
        or awaits_answer(issue)
        or issue.wakes.filter(reason=Reason.SCHEDULED, state=Wake.State.PENDING).exists()
    )


def ask_to_unblock(actor: Actor, issue: Issue) -> None:
    """Tell whoever the `unblock_descriptor` names: an agent by a wake, people by an alert."""
    descriptor = issue.unblock_descriptor
    if not descriptor:
        alerts_close(issue.company_id, kind=Alert.Kind.STALLED, issue=issue)
        return
    owner: Json = descriptor["owner"] if isinstance(descriptor["owner"], dict) else {}
    if user_id := owner.get("userId"):
        Member.objects.need(company_id=issue.company_id, user_id=user_id)
    agent = employed(issue.company_id).need(pk=owner["agentId"]) if "agentId" in owner else None
    if issue.status != Status.BLOCKED:
        return
    if agent and agent.pk != actor.agent_id:
        wake_about(actor, issue, agent, Reason.UNBLOCK_REQUESTED, action=descriptor["action"])
    elif actor.is_agent:
        message = gettext_noop("%(task)s is blocked until someone does this: %(action)s")
        alert_stalled(issue, message % {"task": issue.identifier, "action": descriptor["action"]})
