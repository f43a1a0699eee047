import time

from rest_framework import serializers

from agents.issues.models import Issue
from companies.base.api.bodies import OPTIONAL, Page, Query, page_of, page_size
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.base.models import id_in
from companies.base.prepared import prepared
from companies.org.actor import Actor, Can
from companies.org.models import Company
from runs import logs, services
from runs.models import Run, RunEvent

_SUMMARY = f"""{STANDARD} agent_id issue_id status invocation_source trigger_detail started_at
    finished_at exit_code error error_code log_bytes last_output_at session_id_before
    session_id_after host is_log_expired"""
_RENAMED = {
    "contextSnapshot": "context",
    "usageJson": "usage",
    "retryOfRunId": "retry_of_id",
    "waitingReason": "hold_message",
}
RUN_SUMMARY = Shape(Run, _SUMMARY, **_RENAMED)
RUN = Shape(Run, f"{_SUMMARY} stdout_excerpt stderr_excerpt", resultJson="result", **_RENAMED)
EVENT = Shape(RunEvent, "id run_id seq event_type stream level message payload created_at")

CANCEL_WAIT_SECONDS = 1


class RunPage(Page):
    limit = page_size(200, 1000)


class RunFilters(RunPage):
    agent_id = serializers.UUIDField(**OPTIONAL)
    status = serializers.ChoiceField(Run.Status.values, **OPTIONAL)


class LivePage(RunPage):
    min_count = serializers.IntegerField(
        min_value=0, max_value=50, default=0, help_text="Fill up to this many with ended runs"
    )


class LogPage(Query):
    offset = serializers.IntegerField(min_value=0, max_value=2**53, default=0)
    limit_bytes = page_size(256_000, 8 * 2**20)


class EventPage(Query):
    after_seq = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)
    limit = page_size(200, 1000)


@locator("run")
def find_run(actor: Actor, text: str, query: Json) -> Run:
    return prepared(Run).visible_to(actor).need(pk=id_in(text))


def summaries(query: Json, **lookup: object) -> list[Json]:
    runs = Run.objects.filter(**lookup).order_by("-created_at")
    rows = RUN_SUMMARY.many(runs[page_of(query)])
    for row in rows:
        context = row["contextSnapshot"]
        row["contextSnapshot"] = {
            key: context[key] for key in context.keys() - {"wakes", "payload"}
        }
    return rows


@api.get("companies/<company>/heartbeat-runs", query=RunFilters)
def list_runs(company: Company, query: Json) -> list[Json]:
    filters = {name: query[name] for name in query.keys() & {"agent_id", "status"}}
    return summaries(query, company=company, **filters)


@api.get("companies/<company>/live-runs", query=LivePage)
def list_live_runs(company: Company, query: Json) -> list[Json]:
    rows = summaries(query, company=company, status__in=Run.LIVE)
    if (wanted := min(query["min_count"], query["limit"])) > len(rows):
        latest = summaries({"offset": 0, "limit": wanted}, company=company)
        rows += [row for row in latest if row["status"] not in Run.LIVE][: wanted - len(rows)]
    return rows


@api.get("issues/<issue>/runs", query=RunPage)
def list_issue_runs(issue: Issue, query: Json) -> list[Json]:
    rows = summaries(query, issue=issue)
    return [row | {"runId": row["id"]} for row in rows]


@api.get("issues/<issue>/live-runs", query=RunPage)
def list_issue_live_runs(issue: Issue, query: Json) -> list[Json]:
    return summaries(query, issue=issue, status__in=Run.LIVE)


@api.get("issues/<issue>/active-run")
def get_active_run(issue: Issue) -> Json | None:
    run = issue.execution_run or issue.runs.filter(status__in=Run.LIVE).order_by("-status").first()
    return RUN.one(run) if run else None


@api.get("heartbeat-runs/<run>")
def get_run(run: Run) -> Json:
    return RUN.one(run)


@api.get("heartbeat-runs/<run>/log", query=LogPage)
def get_log(run: Run, query: Json) -> Json:
    content, end = logs.page(run, query["offset"], query["limit_bytes"])
    more = {"nextOffset": end} if content and end < run.log_bytes else {}
    return {"runId": run.pk, "content": content, **more}


@api.get("heartbeat-runs/<run>/events", query=EventPage)
def list_events(run: Run, query: Json) -> list[Json]:
    events = run.events.filter(seq__gt=query["after_seq"]).order_by("seq")
    return EVENT.many(events[: query["limit"]])


@api.post("heartbeat-runs/<run>/cancel", needs=Can.MANAGE)
def cancel_run(actor: Actor, run: Run) -> Json:
    """Answers when the run has ended or, if it is slow to stop, after a second."""
    run = services.run_cancel(actor=actor, run=run)
    deadline = time.monotonic() + CANCEL_WAIT_SECONDS
    while run.is_live and time.monotonic() < deadline:
        time.sleep(0.025)
        run = prepared(Run).need(pk=run.pk)
    return RUN.one(run)
