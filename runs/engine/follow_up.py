"""What happens after a run: a retry, a nudge, a word to a person, or nothing."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.budgets.gate import budget_refusal
from agents.issues.models import Issue
from agents.issues.selectors import is_waiting
from agents.staff.models import Agent
from agents.wakes.models import Reason, Source, Wake
from agents.wakes.services import wake_request, wake_store
from companies.activity import tasks
from companies.base.models import new_id
from companies.base.prepared import prepared
from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.actor import SYSTEM
from runs.adapters.base import Cause, Failure
from runs.engine import sessions
from runs.engine.terms import Terms
from runs.models import ProviderLimit, Run, Stop

# How often one piece of work may end this way before a person is told instead.
ATTEMPTS: dict[str, int] = {
    Cause.TRANSIENT: 5,
    Cause.RATE_LIMIT: 5,
    Cause.SESSION: 2,
    Cause.LOST: 2,
}
# The work was cut short from outside, and carries on as soon as the gate lets it.
RESUMED = (Stop.PAUSED, Stop.COMPANY_STOPPED, Stop.BUDGET, Stop.SHUTDOWN)
LONGEST_PROVIDER_WAIT = timedelta(days=8)


def follow_up(run: Run, held: list[Issue], failure: Failure | None) -> bool:
    """Call it in the transaction that ends the run. Returns whether it failed for good."""
    outdated = Q(kind=Alert.Kind.RUN_SILENT, run=run)
    if run.status == Run.Status.SUCCEEDED:
        outdated |= Q(kind=Alert.Kind.RUN_FAILED, agent_id=run.agent_id, issue_id=run.issue_id)
    alerts_close(run.company_id, outdated)

    if run.status == Run.Status.SUCCEEDED:
        _lift_provider_limit(run)
        for issue in held:
            _nudge_if_unfinished(run, issue)
        return False
    if run.status == Run.Status.CANCELLED and not _keeps_hitting_its_own_cap(run):
        if run.error_code in RESUMED:
            wake_again(run)
        return False

    if run.error_code == Cause.REFUSED and run.invocation_source == Source.ON_DEMAND:
        return False  # whoever asked for the run is given the refusal

    attempt = run.earlier_causes.count(run.error_code) + 1
    retry_at = _retry_time(run, attempt, failure)
    if attempt < ATTEMPTS.get(run.error_code, 1) or sessions.may_be_at_fault(run):
        wake_again(run, at=retry_at)
        return False
    alert_raise(
        company_id=run.company_id,
        kind=Alert.Kind.RUN_FAILED,
        subject=f"{run.agent_id} {run.issue_id}",
        message=run.error,
        agent_id=run.agent_id,
        issue_id=run.issue_id,
        run_id=run.pk,
    )
    return True


def _keeps_hitting_its_own_cap(run: Run) -> bool:
    """The runtime says the budget is spent and our ledger does not, so resuming would loop."""
    if run.error_code != Cause.BUDGET or budget_refusal(run.agent, run.issue):
        return False
    chain = [run, run.retry_of, run.retry_of and run.retry_of.retry_of]
    return all(each and each.error_code == Cause.BUDGET and not each.stop_reason for each in chain)


def _retry_time(run: Run, attempt: int, failure: Failure | None) -> datetime | None:
    """When to wake the agent again. After a provider's limit, the gate does the waiting."""
    now = timezone.now()
    backed_off = now + timedelta(seconds=settings.RETRY_BASE_SEC * 4 ** (min(attempt, 5) - 1))
    if run.error_code == Cause.RATE_LIMIT:
        stated = failure.retry_at if failure else None
        until = min(stated, now + LONGEST_PROVIDER_WAIT) if stated and stated > now else backed_off
        terms = Terms(**run.terms)
        ProviderLimit.objects.update_or_create(
            account=terms.account, model=terms.model, defaults={"until": until}
        )
    return backed_off if run.error_code == Cause.TRANSIENT else None


def _lift_provider_limit(run: Run) -> None:
    """A run that began after the limit was met, and worked, shows that it is over."""
    terms = Terms(**run.terms)
    limits = prepared(ProviderLimit).filter(
        account=terms.account, model=terms.model, created_at__lt=run.started_at
    )
    if limits.delete():
        parked = Run.objects.filter(status=Run.Status.QUEUED, hold="provider_limit")
        for agent_id in parked.values_list("agent_id", flat=True).distinct():
            tasks.attend(agent_id)


def wake_again(run: Run, *, at: datetime | None = None) -> None:
    """Hand the run's wakes to a new run, which so learns all that this one was told."""
    if run.agent.status == Agent.Status.TERMINATED:
        return
    for wake in Wake.objects.filter(run=run, state=Wake.State.HANDED).order_by("created_at"):
        wake.pk, wake.run, wake.retry_of = new_id(), None, run
        wake.state, wake.idempotency_key = Wake.State.PENDING, ""
        wake.context.pop("forceFreshSession", None)
        wake_store(wake, due_at=at)


def _nudge_if_unfinished(run: Run, issue: Issue) -> None:
    is_unfinished = issue.status == Issue.Status.IN_PROGRESS or issue.is_under_review
    if not is_unfinished or issue.assignee_agent_id != run.agent_id or is_waiting(issue):
        return
    agent = run.agent
    if not any(wake["reason"] == Reason.UNFINISHED for wake in run.context["wakes"]):
        by_timer = Source.AUTOMATION not in agent.policy.wakes_on
        if wake_request(
            actor=SYSTEM,
            agent=agent,
            source=Source.TIMER if by_timer else Source.AUTOMATION,
            reason=Reason.UNFINISHED,
            due_at=agent.next_timer_at if by_timer else None,
            issue=issue,
            for_assignee=True,
        ):
            return
    alert_raise(
        company_id=run.company_id,
        kind=Alert.Kind.STALLED,
        subject=issue.pk,
        message=_("%(name)s left %(task)s unfinished. Reply on it, or give it to someone else.")
        % {"name": agent, "task": issue.identifier},
        agent_id=agent.pk,
        issue_id=issue.pk,
        run_id=run.pk,
    )
