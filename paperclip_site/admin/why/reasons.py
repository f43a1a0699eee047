"""The sentences that agents and tasks share."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.issues.models import Interaction, Issue
from agents.staff.models import Agent
from companies.base.admin.display import admin_url
from companies.base.language import retold
from companies.notices.models import Alert
from companies.org.models import Company
from runs.adapters.base import Cause
from runs.engine.gate import HoldKind
from runs.models import Run

SETUP_CAUSES = (Cause.MISSING_COMMAND, Cause.MISSING_FOLDER, Cause.SETUP, Cause.NOT_FOUND)


@dataclass(frozen=True)
class Fix:
    label: str
    url: str
    needs: str = "view"  # one of `scope.abilities`
    is_post: bool = False
    fields: dict[str, Any] = field(default_factory=dict)


class Why:
    def __init__(self, text: str, tone: str = "grey", *fixes: Fix) -> None:
        self.text, self.tone, self.fixes = text, tone, fixes


def press(label: str, row: Any, action: str, needs: str = "manage", **fields: Any) -> Fix:
    return Fix(label, admin_url(row, action), needs, is_post=True, fields=fields)


def open_questions() -> QuerySet[Interaction]:
    """Those that wait for a person."""
    for_people = Q(addressee_agent=None) | Q(resolver_policy=Interaction.Resolver.HUMAN_ONLY)
    return Interaction.objects.filter(for_people, status=Interaction.Status.PENDING)


def raise_budget() -> Fix:
    return Fix(_("Raise it"), reverse("admin:budgets_table"), "budget")


def off_duty(agent: Agent, company: Company) -> Why | None:
    """Whatever a person did to keep the agent from work."""
    named = {"name": agent}
    if agent.status == Agent.Status.TERMINATED:
        return Why(_("%(name)s was terminated and takes no more work.") % named)
    if agent.status == Agent.Status.PENDING_APPROVAL:
        decide = Fix(_("Decide"), reverse("admin:approvals_approval_changelist"), "decide")
        return Why(_("%(name)s starts once the hire is approved.") % named, "amber", decide)
    if company.status != Company.Status.ACTIVE and company.pause_reason != Agent.PauseReason.BUDGET:
        restart = press(_("Restart the company"), company, "restart")
        return Why(_("The whole company is stopped."), "amber", restart)
    if agent.status == Agent.Status.PAUSED and agent.pause_reason != Agent.PauseReason.BUDGET:
        return Why(_("%(name)s is paused.") % named, "amber", press(_("Resume"), agent, "resume"))
    return None


def asking(question: Interaction) -> Why:
    text = _("Waiting for your answer on %(task)s.") % {"task": question.issue.identifier}
    address = f"{admin_url(question.issue)}#question-{question.pk}"
    return Why(text, "amber", Fix(_("Answer"), address, "work"))


def requesting(approval: Approval) -> Why:
    text = _("Waiting for a decision on “%(request)s”.") % {"request": approval}
    return Why(text, "amber", Fix(_("Decide"), admin_url(approval), "decide"))


def yours(issue: Issue) -> Why:
    done = press(_("Mark as done"), issue, "move", "work", status=Issue.Status.DONE)
    return Why(_("This task is yours."), "grey", done)


def blocked(issue: Issue) -> Why:
    action = (issue.unblock_descriptor or {}).get("action")
    go_on = press(_("It is done, go on"), issue, "move", "work", status=Issue.Status.TODO)
    return Why(_("Blocked until this is done: %(action)s") % {"action": action}, "amber", go_on)


def stranded(issue: Issue, blocker: Issue) -> Why:
    text = _("Waiting for %(task)s, which was cancelled.") % {"task": blocker.identifier}
    return Why(text, "amber", _stop_waiting(issue))


def _stop_waiting(issue: Issue) -> Fix:
    return press(_("Stop waiting for it"), issue, "drop_cancelled_blockers", "work")


def queued(run: Run, agent: Agent) -> Why:
    if not run.hold_message:
        return Why(_("%(name)s starts in a moment.") % {"name": agent}, "blue")
    if run.hold == HoldKind.BUDGET:
        return Why(retold(run.hold_message), "red", raise_budget())
    if run.hold in (HoldKind.LOOP, HoldKind.PROVIDER):
        go_on = press(_("Run now"), agent, "run_now", "work", issue=run.issue_id or "")
        return Why(retold(run.hold_message), "amber", go_on)
    return Why(retold(run.hold_message), "red" if run.hold == HoldKind.UNCONFINED else "grey")


def failed(run: Run) -> Why:
    fixes = [press(_("Retry"), run, "retry"), Fix(_("See the run"), admin_url(run))]
    settings = reverse("admin:staff_agent_edit", args=[run.agent_id])
    change = Fix(_("Change what it runs on"), settings, "manage")
    if run.error_code in SETUP_CAUSES:
        fixes.insert(0, change)
    elif run.error_code in (Cause.LOGIN, Cause.BILLING):
        fixes.insert(1, change)
    tone = "grey" if run.status == Run.Status.CANCELLED else "red"
    return Why(retold(run.error) or _("The last run failed."), tone, *fixes)


def troubled(alert: Alert) -> Why:
    """Needs the alert's run, issue and agent loaded."""
    if alert.kind == Alert.Kind.RUN_FAILED and alert.run:
        return Why(retold(alert.message), "red", *failed(alert.run).fixes)
    if alert.kind == Alert.Kind.STALLED and alert.issue and alert.issue.unblock_descriptor:
        return blocked(alert.issue)
    fixes = []
    if alert.page:
        fixes = [Fix(_("Open"), alert.page)]
    elif alert.kind == Alert.Kind.RUN_SILENT and alert.run:
        fixes = [press(_("Stop"), alert.run, "stop"), Fix(_("Watch"), admin_url(alert.run))]
    elif alert.kind == Alert.Kind.BLOCKER_CANCELLED and alert.issue:
        fixes = [_stop_waiting(alert.issue)]
    elif alert.kind == Alert.Kind.UNPRICED:
        fixes = [Fix(_("Set a price"), reverse("admin:budgets_prices"), "operate")]
    elif alert.agent:
        fixes = [press(_("Run now"), alert.agent, "run_now", "work", issue=alert.issue_id or "")]
    return Why(retold(alert.message), "amber", *fixes)
