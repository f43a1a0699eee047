"""How an interaction ends, and who hears of it. Call these inside the change's transaction."""

from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.issues.models import Document, Interaction, Issue, Part
from agents.issues.selectors import is_waiting
from agents.issues.services.waking import alert_stalled, note_news, wake_about, wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit
from companies.base.api.wire import Json, plain
from companies.org.actor import Actor

Kind, Status = Interaction.Kind, Interaction.Status


def settle(actor: Actor, interaction: Interaction, status: str, result: Json) -> None:
    interaction.change(
        status=status,
        result=plain({"version": 1, **result}),
        resolved_at=timezone.now(),
        resolved_by_agent_id=actor.agent_id,
        resolved_by_user_id=actor.user_id,
    )
    record(actor, f"issue.thread_interaction_{status}", interaction)


def record(actor: Actor, action: str, interaction: Interaction) -> None:
    payload = interaction.payload
    asked = payload["questions"][0] if interaction.kind == Interaction.Kind.QUESTIONS else payload
    audit.record(
        actor,
        action,
        interaction.issue,
        identifier=interaction.issue.identifier,
        interaction_id=interaction.pk,
        interaction_kind=interaction.kind,
        title=interaction.title,
        prompt=asked.get("prompt", ""),
        addressee_agent_id=interaction.addressee_agent_id,
    )


def announce(actor: Actor, interaction: Interaction) -> None:
    """Wake whom the interaction's policy says. If that leaves the issue stranded, tell a person."""
    issue, policy = interaction.issue, interaction.continuation_policy
    is_yes = interaction.status in (Status.ACCEPTED, Status.ANSWERED)
    if policy == Interaction.Continuation.WAKE or (
        is_yes and policy == Interaction.Continuation.WAKE_ON_ACCEPT
    ):
        context = {
            "interactionId": interaction.pk,
            "interactionKind": interaction.kind,
            "interactionStatus": interaction.status,
            "interactionResult": interaction.result,
        }
        wake_assignee(actor, issue, Reason.COMMENTED, **context)
        asker = interaction.created_by_agent
        if asker and asker.pk != issue.assignee_agent_id:
            wake_about(actor, issue, asker, Reason.COMMENTED, **context)
    note_news(actor, issue)
    if _is_stranded(issue):
        message = gettext_noop(
            "The question on %(task)s is settled, and nobody was woken. Reply to go on."
        )
        alert_stalled(issue, message % {"task": issue.identifier})


def expire_superseded(actor: Actor, issue: Issue) -> None:
    """A person's comment takes the place of an answer."""
    for interaction in _pending(issue):
        gives_way = interaction.payload.get("supersedeOnUserComment", True)
        if gives_way and interaction.kind != Kind.SUGGEST_TASKS:
            settle(actor, interaction, Status.EXPIRED, {"outcome": "superseded_by_comment"})


def expire_on_closing(actor: Actor, issue: Issue) -> None:
    """Suggestions outlive a finished issue, since they are often its result."""
    for interaction in _pending(issue):
        if interaction.kind != Kind.SUGGEST_TASKS or issue.status == Issue.Status.CANCELLED:
            settle(actor, interaction, Status.EXPIRED, {"outcome": "issue_closed"})


def expire_outdated(actor: Actor, document: Document) -> None:
    """Nobody should confirm a revision that has since been replaced."""
    about_it = Interaction.objects.filter(
        company_id=document.company_id,
        status=Status.PENDING,
        payload__target__documentId=str(document.pk),
    )
    for interaction in about_it:
        settle(actor, interaction, Status.EXPIRED, {"outcome": "stale_target"})
        announce(actor, interaction)


def _pending(issue: Issue) -> list[Interaction]:
    if not issue.parts & Part.INTERACTIONS:
        return []
    return list(issue.interactions.filter(status=Status.PENDING))


def _is_stranded(issue: Issue) -> bool:
    started = (Issue.Status.IN_PROGRESS, Issue.Status.IN_REVIEW, Issue.Status.BLOCKED)
    is_idle = issue.assignee_agent_id is not None and issue.execution_run_id is None
    return is_idle and issue.status in started and not is_waiting(issue)
