from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from agents.issues.models import Issue
from agents.routines import selectors, variables
from agents.routines.models import Firing, Routine, Trigger
from agents.routines.services import firing, routines, triggers, webhooks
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
    Object,
    Page,
    Text,
    Whole,
    page_of,
    page_size,
)
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import MAX_BODY_BYTES, Json
from companies.base.errors import TooLarge
from companies.org.actor import Actor, Can
from companies.org.models import Company

ROUTINE = Shape(
    Routine,
    f"""{STANDARD} title description action assignee_agent_id project_id goal_id parent_issue_id
    priority status concurrency_policy catch_up_policy variables last_triggered_at""",
    createdByAgentId="author_agent_id",
)
TRIGGER = Shape(
    Trigger,
    f"""{STANDARD} routine_id kind label enabled last_fired_at cron_expression timezone next_run_at
    public_id signing_mode replay_window_sec folder patterns ignored depth agent_writes""",
)
FIRING = Shape(
    Firing,
    f"{STANDARD} routine_id trigger_id source idempotency_key",
    status="outcome",
    linkedIssueId="issue_id",
    linkedRunId="run_id",
    triggeredAt="created_at",
    scheduledFor="slot",
    failureReason="note",
)
ACTIVE_ISSUE = Shape(Issue, "id identifier title status priority updated_at")


class VariableBody(Body):
    name = Name(60)
    label_ = Name(120, **BLANKABLE)
    type = Choice(variables.TYPES, **OPTIONAL)
    default_value = serializers.JSONField(**NULLABLE)
    required_ = Flag(**OPTIONAL)
    options = Items(Name(120), 50, **OPTIONAL)


class RoutineBody(Body):
    title = Name()
    description = Text(**BLANKABLE)
    action = Choice(Routine.Action.values, **OPTIONAL)
    assignee_agent_id = Id(**NULLABLE)
    project_id = Id(**NULLABLE)
    goal_id = Id(**NULLABLE)
    parent_issue_id = Id(**NULLABLE)
    priority = Choice(Issue.Priority.values, **OPTIONAL)
    status = Choice(Routine.Status.values, **OPTIONAL)
    concurrency_policy = Choice(Routine.Overlap.values, **OPTIONAL)
    catch_up_policy = Choice(Routine.CatchUp.values, **OPTIONAL)
    variables = Items(VariableBody(as_sent=True), variables.MOST_VARIABLES, **OPTIONAL)


class RunBody(Body):
    source_ = Choice([Firing.Source.MANUAL, Firing.Source.API], source="source", **OPTIONAL)
    trigger_id = Id(**NULLABLE)
    variables = Object(**NULLABLE)
    payload = Object(**NULLABLE)
    idempotency_key = Name(255, **BLANKABLE)


class TriggerChanges(Body):
    label_ = Name(120, source="label", **BLANKABLE)
    enabled = Flag(**OPTIONAL)
    cron_expression = Name(**NULLABLE)
    timezone = Name(64, **NULLABLE)
    signing_mode = Choice(Trigger.Signing.values, **NULLABLE)
    replay_window_sec = Whole(30, 86_400, **NULLABLE)
    folder = Name(1000, **NULLABLE)
    patterns = Items(Name(), 50, **NULLABLE)
    ignored_ = Items(Name(), 50, source="ignored", **NULLABLE)
    depth = Whole(0, 20, **NULLABLE)
    agent_writes = Choice(Trigger.Writes.values, **NULLABLE)


class TriggerBody(TriggerChanges):
    kind = Choice(Trigger.Kind.values)


class RoutineQuery(Page):
    project_id = serializers.UUIDField(**OPTIONAL)


class RunsQuery(Page):
    limit = page_size(50, 200)


class RawBody(BaseParser):
    """A signature covers the bytes as they were sent, so the route reads them itself."""

    media_type = "*/*"


@locator("routine")
def find_routine(actor: Actor, text: str, query: Json) -> Routine:
    return Routine.objects.visible_to(actor).by_id(text)


@locator("routine_trigger")
def find_trigger(actor: Actor, text: str, query: Json) -> Trigger:
    return Trigger.objects.visible_to(actor).by_id(text)


def _shown(actor: Actor, trigger: Json) -> Json:
    """A webhook that asks for no proof is guarded by its address alone."""
    may_call = actor.is_user and actor.can(Can.WORK, trigger["companyId"])
    return trigger if may_call else trigger | {"publicId": None}


def _with_triggers(actor: Actor, rows: list[Json]) -> list[Json]:
    by_id: Json = {row["id"]: row | {"triggers": []} for row in rows}
    for trigger in TRIGGER.many(Trigger.objects.filter(routine_id__in=by_id).order_by("pk")):
        by_id[trigger["routineId"]]["triggers"].append(_shown(actor, trigger))
    return list(by_id.values())


def _with_secret(actor: Actor, trigger: Trigger) -> Json:
    pair = {"webhookUrl": webhooks.webhook_url(trigger), "webhookSecret": trigger.secret}
    return {
        "trigger": _shown(actor, TRIGGER.one(trigger)),
        "secretMaterial": pair if trigger.secret else None,
    }


def _firing(fired: Firing) -> Json:
    return FIRING.many(selectors.history(fired.routine).filter(pk=fired.pk))[0]


@api.get("companies/<company>/routines", query=RoutineQuery)
def list_routines(actor: Actor, company: Company, query: Json) -> list[Json]:
    rows = Routine.objects.filter(company=company).order_by("-created_at")
    if "project_id" in query:
        rows = rows.filter(project_id=query["project_id"])
    return _with_triggers(actor, ROUTINE.many(rows[page_of(query)]))


@api.post("companies/<company>/routines", body=RoutineBody, needs=Can.WORK, status=201)
def create_routine(actor: Actor, company: Company, body: Json) -> Json:
    return ROUTINE.one(routines.routine_create(actor=actor, company_id=company.pk, **body))


@api.get("routines/<routine>")
def get_routine(actor: Actor, routine: Routine) -> Json:
    live = selectors.live_firing(routine)
    return _with_triggers(actor, [ROUTINE.one(routine)])[0] | {
        "recentRuns": FIRING.many(selectors.history(routine)[:25]),
        "activeIssue": ACTIVE_ISSUE.one(live.issue) if live and live.issue else None,
    }


@api.patch("routines/<routine>", body=RoutineBody, needs=Can.WORK)
def update_routine(actor: Actor, routine: Routine, body: Json) -> Json:
    return ROUTINE.one(routines.routine_update(actor=actor, routine=routine, **body))


@api.post("routines/<routine>/run", body=RunBody, needs=Can.WORK, status=202)
def run_routine(actor: Actor, routine: Routine, body: Json) -> Json:
    return _firing(firing.routine_run(actor=actor, routine=routine, **body))


@api.get("routines/<routine>/runs", query=RunsQuery)
def list_routine_runs(routine: Routine, query: Json) -> list[Json]:
    return FIRING.many(selectors.history(routine)[page_of(query)])


@api.post("routines/<routine>/triggers", body=TriggerBody, needs=Can.WORK, status=201)
def create_trigger(actor: Actor, routine: Routine, body: Json) -> Json:
    return _with_secret(actor, triggers.trigger_create(actor=actor, routine=routine, **body))


@api.patch("routine-triggers/<routine_trigger>", body=TriggerChanges, needs=Can.WORK)
def update_trigger(actor: Actor, routine_trigger: Trigger, body: Json) -> Json:
    trigger = triggers.trigger_update(actor=actor, trigger=routine_trigger, **body)
    return _shown(actor, TRIGGER.one(trigger))


@api.delete("routine-triggers/<routine_trigger>", needs=Can.WORK, status=204)
def delete_trigger(actor: Actor, routine_trigger: Trigger) -> HttpResponse:
    triggers.trigger_delete(actor=actor, trigger=routine_trigger)
    return HttpResponse(status=204)


@api.post("routine-triggers/<routine_trigger>/rotate-secret", needs=Can.WORK)
def rotate_trigger_secret(actor: Actor, routine_trigger: Trigger) -> Json:
    return _with_secret(actor, triggers.trigger_rotate_secret(actor=actor, trigger=routine_trigger))


@api.post("routine-triggers/public/<public_id>/fire", public=True, parser=RawBody, status=202)
def fire_webhook(request: Request, public_id: str) -> Json:
    call: Any = request._request
    body = call.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(f"The body is over {MAX_BODY_BYTES // 2**20} MiB. Send less at once.")
    return _firing(webhooks.webhook_fire(public_id=public_id, headers=call.headers, body=body))
