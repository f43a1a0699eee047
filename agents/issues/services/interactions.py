"""Asking a question on an issue, and taking it back."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Document, Interaction, Issue, Part
from agents.issues.payloads import checked_payload
from agents.issues.services import outcomes, parts, rules
from agents.issues.services.waking import note_attention, wake_about
from agents.staff.selectors import employed
from agents.wakes.models import Reason
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule, Conflict, Forbidden
from companies.base.models import as_uuid, check_references
from companies.base.writes import editing
from companies.org.actor import Actor, Can

Kind, Resolver = Interaction.Kind, Interaction.Resolver
MAX_PENDING = 50
_TASK_LINKS = {
    "assigneeAgentId": "assignee_agent_id",
    "assigneeUserId": "assignee_user_id",
    "parentId": "parent_id",
    "projectId": "project_id",
    "goalId": "goal_id",
}


def interaction_create(
    *, actor: Actor, issue: Issue, kind: str, payload: Json, **values: Any
) -> Interaction:
    """Unless it says otherwise, an agent cannot answer its own question."""
    rules.require_run(actor)
    wakes = Interaction.Continuation
    values = {
        "kind": kind,
        "continuation_policy": wakes.NONE if kind == Kind.CONFIRMATION else wakes.WAKE,
        "resolver_policy": Resolver.NOT_CREATOR if actor.is_agent else Resolver.ANYONE,
        **values,
    }
    payload = checked_payload(kind, payload)
    with editing(actor, Can.WORK, issue) as issue:
        parts.check_may_add(actor, issue)
        if earlier := _asked_before(issue, payload, values):
            return earlier
        _check_can_ask(issue)
        interaction = Interaction(
            issue=issue,
            payload=_with_checked_links(issue, kind, payload),
            **parts.authorship(actor, issue),
            **values,
        )
        if addressee_id := interaction.addressee_agent_id:
            addressee = employed(issue.company_id).need(pk=addressee_id)
            context = {"interactionId": interaction.pk, "interactionStatus": interaction.status}
            wake_about(actor, issue, addressee, Reason.COMMENTED, **context)
        interaction.save(force_insert=True)
        parts.touch(issue, Part.INTERACTIONS)
        outcomes.record(actor, "issue.thread_interaction_created", interaction)
    return interaction


def interaction_withdraw(
    *, actor: Actor, interaction: Interaction, reason: str = ""
) -> Interaction:
    rules.require_run(actor)
    with editing(actor, Can.WORK, interaction) as interaction:
        if actor.is_agent and not parts.is_author(actor, interaction):
            raise Forbidden(_("Only whoever asked, or a person, may withdraw a question."))
        check_pending(interaction)
        result = {"outcome": "withdrawn", "reason": reason or None}
        outcomes.settle(actor, interaction, Interaction.Status.CANCELLED, result)
        note_attention(actor, interaction.issue)
        outcomes.announce(actor, interaction)
    return interaction


def check_pending(interaction: Interaction) -> None:
    if interaction.status != Interaction.Status.PENDING:
        raise Conflict(
            _("This question is already %(status)s. Ask a new one if need be.")
            % {"status": interaction.status}
        )


def task_links(task: Json) -> dict[str, UUID | None]:
    """The rows that a suggested task names, as an issue's columns."""
    return {column: as_uuid(task[key]) for key, column in _TASK_LINKS.items() if task.get(key)}


def _asked_before(issue: Issue, payload: Json, values: Json) -> Interaction | None:
    key = values.get("idempotency_key")
    earlier = issue.interactions.filter(idempotency_key=key).first() if key else None
    if earlier and (
        _as_asked(earlier.payload) != _as_asked(payload)
        or any(getattr(earlier, name) != value for name, value in values.items())
    ):
        raise Conflict(_("This idempotencyKey was used for a different question. Choose another."))
    return earlier


def _as_asked(payload: Json) -> Json:
    target = payload.get("target")
    return payload | {"target": target | {"documentId": None} if type(target) is dict else target}


def _check_can_ask(issue: Issue) -> None:
    if issue.is_closed:
        raise Conflict(_("%(task)s is closed. Reopen it first.") % {"task": issue.identifier})
    if issue.interactions.filter(status=Interaction.Status.PENDING).count() >= MAX_PENDING:
        raise AgainstRule(
            _("%(count)s questions are waiting on this task. Withdraw one first.")
            % {"count": MAX_PENDING}
        )


def _with_checked_links(issue: Issue, kind: str, payload: Json) -> Json:
    """Refuse now what could never be accepted, and pin a confirmation to its document."""
    if kind == Kind.SUGGEST_TASKS:
        Issue.objects.check_ids(issue.company_id, as_uuid(payload.get("defaultParentId")))
        for task in payload["tasks"]:
            check_references(Issue, issue.company_id, task_links(task))
    elif kind != Kind.QUESTIONS and (payload.get("target") or {}).get("type") == "issue_document":
        target = payload["target"]
        document = Document.objects.need(
            company_id=issue.company_id,
            issue_id=target.get("issueId") or issue.pk,
            key=target["key"],
        )
        if (named := target.get("revisionId")) and as_uuid(named) != document.latest_revision_id:
            raise AgainstRule(
                _("The document is at revision %(id)s. Ask about that one.")
                % {"id": document.latest_revision_id}
            )
        return payload | {"target": target | {"documentId": str(document.pk)}}
    return payload
