from agents.budgets.selectors import usage_totals
from agents.issues.selectors import issue_get
from agents.staff.api.agents import itself_or
from agents.staff.models import Agent
from agents.wakes.models import Source
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    InCompany,
    Name,
    Object,
    PageInCompany,
    page_of,
)
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from runs import services
from runs.api.runs import RUN
from runs.models import Run, Session

SESSION = Shape(
    Session, f"{STANDARD} agent_id issue_id session_id context_tokens", taskKey="issue_id"
)


class WakeBody(Body):
    source = Choice(Source, **OPTIONAL)  # type: ignore[assignment]
    trigger_detail = Choice(["manual", "ping", "callback", "system"], **OPTIONAL)
    reason = Name(max_length=500, **BLANKABLE)
    payload = Object(**NULLABLE)
    idempotency_key = Name(max_length=255, **BLANKABLE)
    force_fresh_session = Flag(**OPTIONAL)


class ResetBody(Body):
    task_key = Name(**BLANKABLE)


@api.post(
    "agents/<agent>/wakeup",
    "agents/<agent>/heartbeat/invoke",
    body=WakeBody,
    query=InCompany,
    needs=Can.WORK,
    guard=itself_or(Can.VIEW_AS_PERSON),
    status=202,
)
def wake_agent(actor: Actor, agent: Agent, body: Json) -> Json:
    """The run, or `skipped` if none starts now. One that waits for the issue's is named."""
    payload = dict(body.pop("payload", None) or {})
    reference = payload.pop("issueId", None) or payload.pop("taskId", None)
    context: Json = {"payload": payload} if payload else {}
    if body.pop("force_fresh_session", False):
        context["forceFreshSession"] = True
    issue = issue_get(actor, str(reference)) if reference else None
    run = services.agent_wake(actor=actor, agent=agent, issue=issue, context=context, **body)
    if run and run.status == Run.Status.QUEUED and issue and issue.execution_run_id:
        return {"status": "skipped", "reason": "issue_execution_deferred", "followUpRunId": run.pk}
    return RUN.one(run) if run else {"status": "skipped"}


@api.get("agents/<agent>/runtime-state", query=InCompany, needs=Can.VIEW_AS_PERSON)
def get_runtime_state(agent: Agent) -> Json:
    last = agent.runs.exclude(finished_at=None).order_by("-created_at").first()
    session = agent.sessions.exclude(session_id="").order_by("-updated_at").first()
    totals = usage_totals(agent_id=agent.pk) or {}
    return {
        "agentId": agent.pk,
        "companyId": agent.company_id,
        "adapterType": agent.adapter_type,
        "sessionId": session and session.session_id,
        "lastRunId": last and last.pk,
        "lastRunStatus": last and last.status,
        "lastError": (last and last.error) or None,
        "totalInputTokens": totals.get("inputTokens", 0),
        "totalCachedInputTokens": totals.get("cachedInputTokens", 0),
        "totalOutputTokens": totals.get("outputTokens", 0),
        "totalCostCents": round((totals.get("costUsd") or 0) * 100),
    }


@api.post(
    "agents/<agent>/runtime-state/reset-session", body=ResetBody, query=InCompany, needs=Can.MANAGE
)
def reset_session(actor: Actor, agent: Agent, body: Json) -> Json:
    issue_id = issue_get(actor, body["task_key"]).pk if body.get("task_key") else None
    services.sessions_reset(actor=actor, agent=agent, issue_id=issue_id)
    return get_runtime_state(agent) | {"sessionId": None}


@api.get("agents/<agent>/task-sessions", query=PageInCompany, needs=Can.VIEW_AS_PERSON)
def list_sessions(agent: Agent, query: Json) -> list[Json]:
    sessions = agent.sessions.exclude(session_id="").order_by("-updated_at")
    return SESSION.many(sessions[page_of(query)])
