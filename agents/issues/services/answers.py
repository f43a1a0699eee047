"""Accepting, rejecting and answering interactions."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Interaction, Issue
from agents.issues.payloads import selection_bounds
from agents.issues.services import outcomes, parts, rules
from agents.issues.services.creating import issue_create
from agents.issues.services.interactions import check_pending, task_links
from agents.issues.services.waking import note_attention
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule, Forbidden
from companies.base.models import as_uuid
from companies.base.writes import editing
from companies.org.actor import Actor, Can

Kind, Status, Resolver = Interaction.Kind, Interaction.Status, Interaction.Resolver


def interaction_accept(
    *,
    actor: Actor,
    interaction: Interaction,
    selected_client_keys: Sequence[str] | None = None,
    selected_option_ids: Sequence[str] | None = None,
) -> Interaction:
    """With no selection, every suggested task is made, or the default options are confirmed."""
    with _resolving(actor, interaction, by_answers=False) as interaction:
        result: Json = {"outcome": "accepted"}
        if interaction.kind == Kind.SUGGEST_TASKS:
            result |= _create_tasks(actor, interaction, selected_client_keys)
        elif interaction.kind == Kind.CHECKBOXES:
            result["selectedOptionIds"] = _ticked(interaction.payload, selected_option_ids)
        outcomes.settle(actor, interaction, Status.ACCEPTED, result)
    return interaction


def interaction_reject(*, actor: Actor, interaction: Interaction, reason: str = "") -> Interaction:
    with _resolving(actor, interaction, by_answers=False) as interaction:
        if interaction.payload.get("rejectRequiresReason") and not reason.strip():
            raise AgainstRule(_("Give a reason for rejecting this."), field="reason")
        result = {"outcome": "rejected", "reason": reason or None}
        outcomes.settle(actor, interaction, Status.REJECTED, result)
    return interaction


def interaction_respond(
    *, actor: Actor, interaction: Interaction, answers: Sequence[Json], summary_markdown: str = ""
) -> Interaction:
    """Each answer has `questionId`, `optionIds` and, for words of one's own, `otherText`."""
    with _resolving(actor, interaction, by_answers=True) as interaction:
        questions = {question["id"]: question for question in interaction.payload["questions"]}
        given = {answer["questionId"]: answer for answer in answers}
        _known(given, questions)
        if len(given) < len(answers):
            raise AgainstRule(_("Answer each question once."))
        checked = [_answer(question, given.get(key, {})) for key, question in questions.items()]
        result = {
            "answers": [answer for answer in checked if answer["questionId"] in given],
            "summaryMarkdown": summary_markdown or None,
        }
        outcomes.settle(actor, interaction, Status.ANSWERED, result)
    return interaction


@contextmanager
def _resolving(
    actor: Actor, interaction: Interaction, *, by_answers: bool
) -> Iterator[Interaction]:
    rules.require_run(actor)
    with editing(actor, Can.WORK, interaction) as interaction:
        _check_resolver(actor, interaction)
        check_pending(interaction)
        if by_answers != (interaction.kind == Kind.QUESTIONS):
            raise AgainstRule(_("Questions take respond. The other kinds take accept or reject."))
        yield interaction
        note_attention(actor, interaction.issue)
        outcomes.announce(actor, interaction)


def _check_resolver(actor: Actor, interaction: Interaction) -> None:
    policy = interaction.resolver_policy
    if policy == Resolver.HUMAN_ONLY and not actor.is_user:
        raise Forbidden(_("Only a person may answer this. Wait for one."))
    if policy == Resolver.NOT_CREATOR and parts.is_author(actor, interaction):
        raise Forbidden(_("You asked this, so someone else has to answer it."))
    if actor.is_agent and interaction.addressee_agent_id not in (None, actor.agent_id):
        raise Forbidden(_("This is addressed to another agent. Leave a comment instead."))


def _known(chosen: Collection[str], offered: Collection[str]) -> list[str]:
    """What was chosen, once each and in the order offered."""
    if unknown := [each for each in chosen if each not in offered]:
        raise AgainstRule(
            _("%(name)s was not offered. Choose from: %(valid)s.")
            % {"name": unknown[0], "valid": ", ".join(offered)[:1000]}
        )
    return [each for each in offered if each in chosen]


def _answer(question: Json, answer: Json) -> Json:
    chosen = _known(answer.get("optionIds", []), [option["id"] for option in question["options"]])
    words = (answer.get("otherText") or "").strip()
    named = {"question": question["prompt"][:200]}
    if question["selectionMode"] == "single" and len(chosen) > 1:
        raise AgainstRule(_("Choose only one answer to: %(question)s") % named)
    if question.get("required") and not (chosen or words):
        raise AgainstRule(_("An answer is needed to: %(question)s") % named)
    checked = {"questionId": question["id"], "optionIds": chosen}
    return checked | {"otherText": words} if words else checked


def _ticked(payload: Json, option_ids: Sequence[str] | None) -> list[str]:
    wanted = payload.get("defaultSelectedOptionIds", []) if option_ids is None else option_ids
    chosen = _known(wanted, [option["id"] for option in payload["options"]])
    least, most = selection_bounds(payload)
    if not least <= len(chosen) <= most:
        raise AgainstRule(
            _("Choose from %(least)s to %(most)s of the options.") % {"least": least, "most": most}
        )
    return chosen


def _create_tasks(actor: Actor, interaction: Interaction, keys: Sequence[str] | None) -> Json:
    tasks = {task["clientKey"]: task for task in interaction.payload["tasks"]}
    chosen = _known(tasks if keys is None else keys, tasks)
    if not chosen:
        raise AgainstRule(_("Choose at least one task, or reject the suggestion."))
    default_parent = as_uuid(interaction.payload.get("defaultParentId")) or interaction.issue_id
    made: dict[str, Issue] = {}
    for key in chosen:
        task = tasks[key]
        links: dict[str, UUID | None] = {"parent_id": default_parent} | task_links(task)
        if parent_key := task.get("parentClientKey"):
            if parent_key not in made:
                raise AgainstRule(
                    _("%(task)s is part of %(parent)s. Choose that too.")
                    % {"task": task["title"], "parent": tasks[parent_key]["title"]}
                )
            links["parent_id"] = made[parent_key].pk
        values: Json = {
            "title": task["title"].strip(),
            "description": task.get("description") or "",
            "priority": task.get("priority") or Issue.Priority.MEDIUM,
            "billing_code": task.get("billingCode") or "",
            "status": Issue.Status.TODO,
            **links,
        }
        made[key] = issue_create(actor=actor, company_id=interaction.company_id, **values)
    return {
        "createdTasks": [
            {"clientKey": key, "issueId": new.pk, "identifier": new.identifier, "title": new.title}
            for key, new in made.items()
        ],
        "skippedClientKeys": [key for key in tasks if key not in made],
    }
