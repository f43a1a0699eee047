"""What each kind of interaction carries. Keys that are not named here are kept as sent."""

from collections.abc import Sequence
from typing import Any

from rest_framework.exceptions import ValidationError

from agents.issues.models import Interaction, Issue
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Items,
    Name,
    Text,
    Whole,
)
from companies.base.api.failures import invalid
from companies.base.api.wire import Json

MAX_TASKS = 50
MAX_QUESTIONS = 20
MAX_OPTIONS = 200


def _distinct(items: Sequence[Json], key: str, field: str) -> set[str]:
    keys = {item[key] for item in items}
    if len(keys) < len(items):
        raise ValidationError({field: f"Give each a different {key}."})
    return keys


class Key(Text):
    """What an answer refers to, so it is compared exactly as written."""

    def __init__(self, **options: Any) -> None:
        super().__init__(200, **options)


class Piece(Body):
    keeps_unknown = True

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, as_sent=True, **options)


class Payload(Piece):
    version = Whole(min_value=1, max_value=1, **OPTIONAL)
    supersede_on_user_comment = Flag(**OPTIONAL)
    reject_requires_reason = Flag(**OPTIONAL)


class Option(Piece):
    id = Key()
    label_ = Name(max_length=500)
    description = Text(2000, **BLANKABLE)


class SuggestedTask(Piece):
    client_key = Key()
    parent_client_key = Name(**NULLABLE)
    title = Name(max_length=500)
    description = Text(20_000, **BLANKABLE)
    priority = Choice(Issue.Priority, **NULLABLE)
    assignee_agent_id = Id(**NULLABLE)
    assignee_user_id = Id(**NULLABLE)
    parent_id = Id(**NULLABLE)
    project_id = Id(**NULLABLE)
    goal_id = Id(**NULLABLE)
    billing_code = Text(200, **BLANKABLE)


class Suggestions(Payload):
    default_parent_id = Id(**NULLABLE)
    tasks = Items(SuggestedTask(), MAX_TASKS, allow_empty=False)

    def validate(self, payload: Json) -> Json:
        _distinct(payload["tasks"], "clientKey", "tasks")
        earlier = {None}
        for task in payload["tasks"]:
            if task.get("parentClientKey") not in earlier:
                raise ValidationError({"tasks": "A parentClientKey must name an earlier task."})
            earlier.add(task["clientKey"])
        return payload


class Question(Piece):
    id = Key()
    prompt = Name(max_length=4000)
    help_text_ = Text(4000, **BLANKABLE)
    selection_mode = Choice(["single", "multi"])
    required_ = Flag(**OPTIONAL)
    options = Items(Option(), MAX_OPTIONS)

    def validate(self, question: Json) -> Json:
        _distinct(question["options"], "id", "options")
        return question


class Questions(Payload):
    questions = Items(Question(), MAX_QUESTIONS, allow_empty=False)

    def validate(self, payload: Json) -> Json:
        _distinct(payload["questions"], "id", "questions")
        return payload


class Target(Piece):
    type = Choice(["issue_document", "custom"])
    key = Name()
    issue_id = Id(**NULLABLE)
    revision_id = Name(**NULLABLE)
    href = Name(max_length=2000, **BLANKABLE)

    def validate(self, target: Json) -> Json:
        if not (target.get("href") or "/").lower().startswith(("http://", "https://", "/", "#")):
            raise ValidationError({"href": "Give a path, or an http or https link."})
        return target


class Confirmation(Payload):
    prompt = Name(max_length=4000)
    details_markdown = Text(50_000, **BLANKABLE)
    target = Target(**NULLABLE)


class Checkboxes(Confirmation):
    options = Items(Option(), MAX_OPTIONS, allow_empty=False)
    default_selected_option_ids = Items(Key(), MAX_OPTIONS, **OPTIONAL)
    min_selected = Whole(**OPTIONAL)
    max_selected = Whole(**NULLABLE)

    def validate(self, payload: Json) -> Json:
        ids = _distinct(payload["options"], "id", "options")
        if not ids.issuperset(payload.get("defaultSelectedOptionIds", [])):
            raise ValidationError({"defaultSelectedOptionIds": "Name only ids from options."})
        least, most = selection_bounds(payload)
        if least > most:
            raise ValidationError({"minSelected": "This is more than can be selected."})
        return payload


def selection_bounds(payload: Json) -> tuple[int, int]:
    offered, most = len(payload["options"]), payload.get("maxSelected")
    return payload.get("minSelected", 0), offered if most is None else min(most, offered)


_PAYLOADS: dict[str, Payload] = {
    Interaction.Kind.SUGGEST_TASKS: Suggestions(),
    Interaction.Kind.QUESTIONS: Questions(),
    Interaction.Kind.CONFIRMATION: Confirmation(),
    Interaction.Kind.CHECKBOXES: Checkboxes(),
}


def checked_payload(kind: str, payload: Json) -> Json:
    try:
        return {"version": 1} | _PAYLOADS[kind].run_validation(payload)
    except ValidationError as error:
        raise invalid(error, under="payload") from error
