"""An agent's questions as cards, and answering them."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agents.issues.models import Interaction
from agents.issues.services.answers import (
    interaction_accept,
    interaction_reject,
    interaction_respond,
)
from companies.base.admin import Done, row_action, typed
from companies.base.errors import Invalid
from companies.org.actor import Actor
from paperclip_site.admin.tasks.on_task import OnTaskAdmin

Kind = Interaction.Kind


def card(interaction: Any) -> Interaction:
    """Gives it `groups`: each kind's payload and result as prompts with options to tick."""
    payload, result = interaction.payload, interaction.result or {}
    if interaction.kind == Kind.QUESTIONS:
        answers = {answer["questionId"]: answer for answer in result.get("answers", [])}
        interaction.groups = [
            _group(question, answers.get(question["id"], {})) for question in payload["questions"]
        ]
        return interaction
    options, ticked = payload.get("options", []), payload.get("defaultSelectedOptionIds", [])
    chosen = result.get("selectedOptionIds", [])
    if interaction.kind == Kind.SUGGEST_TASKS:
        options = [
            {
                "id": task["clientKey"],
                "label": task["title"],
                "description": task.get("description"),
            }
            for task in payload["tasks"]
        ]
        ticked = [option["id"] for option in options]
        chosen = [task["clientKey"] for task in result.get("createdTasks", [])]
    elif interaction.kind == Kind.CONFIRMATION:
        options = []
    group = {
        "prompt": payload.get("prompt") or _("Shall I create these tasks?"),
        "options": options,
    }
    answer = {"optionIds": chosen, "otherText": result.get("reason")}
    interaction.groups = [_group(group, answer) | {"ticked": ticked}]
    return interaction


def _group(question: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    chosen = answer.get("optionIds", [])
    labels = [option["label"] for option in question["options"] if option["id"] in chosen]
    return {
        "prompt": question["prompt"],
        "help": question.get("helpText"),
        "options": question["options"],
        "invitation": _("Or answer in your own words") if question["options"] else _("Your answer"),
        "input": "radio" if question.get("selectionMode") == "single" else "checkbox",
        "answers": [*labels, *filter(None, [answer.get("otherText")])],
    }


@admin.register(Interaction)
class InteractionAdmin(OnTaskAdmin):
    @row_action
    def answer(self, request: HttpRequest, actor: Actor, question: Interaction) -> Done:
        ticked = request.POST.getlist("options-0")
        if question.kind == Kind.QUESTIONS:
            interaction_respond(
                actor=actor, interaction=question, answers=_answers(request, question)
            )
        elif "reject" in request.POST:
            interaction_reject(
                actor=actor, interaction=question, reason=typed(request, "words-0", 4000)
            )
        elif "accept" in request.POST:
            interaction_accept(
                actor=actor,
                interaction=question,
                selected_client_keys=ticked,
                selected_option_ids=ticked,
            )
        else:
            raise Invalid(_("Choose yes or no."))
        return Done(_("Your answer is sent."))


def _answers(request: HttpRequest, interaction: Interaction) -> list[dict[str, Any]]:
    answers = [
        {
            "questionId": question["id"],
            "optionIds": request.POST.getlist(f"options-{number}"),
            "otherText": typed(request, f"words-{number}", 4000),
        }
        for number, question in enumerate(interaction.payload["questions"])
    ]
    if not any(answer["optionIds"] or answer["otherText"] for answer in answers):
        raise Invalid(_("Choose an answer, or write your own."))
    return answers
