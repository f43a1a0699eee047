from typing import Any

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from agents.staff.api.agents import itself_or
from agents.staff.models import Agent
from companies.base.api.bodies import OPTIONAL, Body, Flag, InCompany, Name, Query, Text, Whole
from companies.base.api.routes import api
from companies.base.api.wire import Json, bad_field
from companies.org.actor import Actor, Can
from runs.authentication import bearer
from runs.functions import selectors, services, streams
from runs.functions.signatures import signature_of
from runs.models import Run

MAX_WAIT_SECONDS = 600
_UNBUFFERED = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}


class AgentInput(Body):
    """Whatever the agent's input schema allows."""

    keeps_unknown = True

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, as_sent=True, **options)


class Waiting(Query):
    wait = serializers.IntegerField(
        min_value=0, max_value=MAX_WAIT_SECONDS, default=0, help_text="Seconds to wait for the end."
    )


class Triggering(Waiting, InCompany):
    idempotency_key = Name(default="", **OPTIONAL)


class ToolCall(Body):
    name = Text(allow_blank=True)
    step = Text(allow_blank=True)
    input = Text(allow_blank=True)
    output = Text(allow_blank=True)
    is_error = Flag()
    duration_ms = Whole()


def _outcome(run: Run, seconds: int) -> Json | StreamingHttpResponse:
    if not seconds:
        return selectors.outcome_of(run.pk)
    content = streams.awaited_outcome(run, seconds)
    return StreamingHttpResponse(content, content_type="application/json")


@api.post(
    "agents/<agent>/trigger",
    body=AgentInput,
    query=Triggering,
    needs=Can.WORK,
    guard=itself_or(Can.VIEW_AS_PERSON),
    status=202,
)
def trigger_agent(actor: Actor, agent: Agent, body: Json, query: Json) -> Any:
    """Run a Python agent with the body as its input.

    With `wait`, the reply is 200 and comes when the run has ended. Its `status` says how.
    """
    key = query["idempotency_key"] and f"trigger {query['idempotency_key']}"
    run = services.agent_trigger(actor=actor, agent=agent, input=body, idempotency_key=key)
    return _outcome(run, query["wait"])


@api.get("heartbeat-runs/<run>/outcome", query=Waiting)
def get_outcome(run: Run, query: Json) -> Any:
    """The output of a trigger, following its retries."""
    return _outcome(run, query["wait"])


@api.get("agents/<agent>/signature", query=InCompany, needs=Can.WORK)
def get_signature(agent: Agent) -> Json:
    """A Python agent's input and output, as JSON Schema."""
    signature = signature_of(agent, in_doubt=True)
    return {
        "name": signature.name,
        "description": signature.description,
        "input": signature.input,
        "output": signature.output,
        "secretFields": signature.secret_fields,
    }


@api.get("agents/<agent>/status", query=InCompany)
def get_agent_status(agent: Agent) -> Json:
    """What is running, and how the latest 100 runs went."""
    return selectors.status_of(agent)


@api.get("agents/<agent>/logs", query=InCompany)
def stream_agent_logs(agent: Agent, request: Request) -> StreamingHttpResponse:
    """Server-Sent Events: the entries of the agent's latest run, and of all that follow.

    With a `Last-Event-ID` header it starts after that entry.
    """
    last = request.headers.get("Last-Event-ID", "")
    if last and not (last.isascii() and last.isdecimal() and len(last) < 18):
        raise bad_field(["Last-Event-ID"], "Give the id of an entry, or leave it out.", "invalid")
    after = int(last) if last else streams.start_of_latest_run(agent)
    return StreamingHttpResponse(
        streams.agent_entries(agent, after, bearer(request.headers["Authorization"])),
        content_type="text/event-stream; charset=utf-8",
        headers=_UNBUFFERED,
    )


@api.get("heartbeat-runs/<run>/standing")
def get_standing(run: Run) -> Json:
    """What a run asks before each call to a model: whether its budget allows one more."""
    return selectors.standing_of(run)


@api.post("heartbeat-runs/<run>/tool-calls", body=ToolCall, needs=Can.WORK, status=201)
def record_tool_call(actor: Actor, run: Run, body: Json) -> Json:
    """A run puts one of its tool calls on the audit trail."""
    services.tool_call_record(actor=actor, run=run, **body)
    return {"ok": True}


@api.post("heartbeat-runs/<run>/resume", needs=Can.WORK, status=202)
def resume_trigger(actor: Actor, run: Run) -> Json:
    """A Python agent carries on with a trigger that was waiting for a person."""
    return {"runId": services.trigger_resume(actor=actor, run=run).pk}
