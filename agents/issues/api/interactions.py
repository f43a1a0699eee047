from agents.issues.api.shapes import INTERACTION
from agents.issues.models import Interaction, Issue
from agents.issues.payloads import MAX_OPTIONS, MAX_QUESTIONS, MAX_TASKS, Key
from agents.issues.services import answers, interactions
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Id,
    Items,
    Name,
    Object,
    Page,
    Text,
    page_of,
)
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can

ONE = "issues/<issue>/interactions/<interaction_id>"


class InteractionBody(Body):
    ignored = frozenset({"sourceCommentId", "sourceRunId"})

    kind = Choice(Interaction.Kind)
    payload = Object()
    title = Name(max_length=240, **BLANKABLE)
    summary = Text(4000, **BLANKABLE)
    idempotency_key = Name(max_length=255, **BLANKABLE)
    continuation_policy = Choice(Interaction.Continuation, **OPTIONAL)
    resolver_policy = Choice([*Interaction.Resolver, "board_only", "board_or_agents"], **OPTIONAL)
    addressee_agent_id = Id(**NULLABLE)

    def validate(self, values: Json) -> Json:
        """Older clients have their own names for human_only and for the default."""
        if values.get("resolver_policy") == "board_only":
            values["resolver_policy"] = Interaction.Resolver.HUMAN_ONLY
        elif values.get("resolver_policy") == "board_or_agents":
            del values["resolver_policy"]
        return values


class Acceptance(Body):
    selected_client_keys = Items(Key(), MAX_TASKS, **OPTIONAL)
    selected_option_ids = Items(Key(), MAX_OPTIONS, **OPTIONAL)


class ReasonBody(Body):
    reason = Text(4000, **BLANKABLE)


class Answer(Body):
    question_id = Key()
    option_ids = Items(Key(), MAX_OPTIONS, **OPTIONAL)
    other_text = Text(4000, **BLANKABLE)


class Answers(Body):
    answers = Items(Answer(as_sent=True), MAX_QUESTIONS)
    summary_markdown = Text(20_000, **BLANKABLE)


def _find(issue: Issue, interaction_id: str) -> Interaction:
    return Interaction.objects.filter(issue=issue).by_id(interaction_id)


@api.get("issues/<issue>/interactions", query=Page)
def list_interactions(issue: Issue, query: Json) -> list[Json]:
    """List an issue's questions and confirmations, oldest first."""
    return INTERACTION.many(issue.interactions.order_by("created_at")[page_of(query)])


@api.post("issues/<issue>/interactions", body=InteractionBody, needs=Can.WORK, status=201)
def create_interaction(actor: Actor, issue: Issue, body: Json) -> Json:
    """Ask questions, ask for a confirmation, or suggest tasks."""
    return INTERACTION.one(interactions.interaction_create(actor=actor, issue=issue, **body))


@api.post(f"{ONE}/accept", body=Acceptance, needs=Can.WORK)
def accept_interaction(actor: Actor, issue: Issue, interaction_id: str, body: Json) -> Json:
    """Confirm, or create the suggested tasks."""
    asked = _find(issue, interaction_id)
    return INTERACTION.one(answers.interaction_accept(actor=actor, interaction=asked, **body))


@api.post(f"{ONE}/reject", body=ReasonBody, needs=Can.WORK)
def reject_interaction(actor: Actor, issue: Issue, interaction_id: str, body: Json) -> Json:
    """Turn down a confirmation or a suggestion."""
    asked = _find(issue, interaction_id)
    return INTERACTION.one(answers.interaction_reject(actor=actor, interaction=asked, **body))


@api.post(f"{ONE}/respond", body=Answers, needs=Can.WORK)
def respond_to_interaction(actor: Actor, issue: Issue, interaction_id: str, body: Json) -> Json:
    """Answer questions."""
    asked = _find(issue, interaction_id)
    return INTERACTION.one(answers.interaction_respond(actor=actor, interaction=asked, **body))


@api.post(f"{ONE}/withdraw", f"{ONE}/cancel", body=ReasonBody, needs=Can.WORK)
def withdraw_interaction(actor: Actor, issue: Issue, interaction_id: str, body: Json) -> Json:
    """Take back what was asked."""
    asked = _find(issue, interaction_id)
    withdrawn = interactions.interaction_withdraw(actor=actor, interaction=asked, **body)
    return INTERACTION.one(withdrawn)
