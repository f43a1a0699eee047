from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.budgets.amounts import format_money
from agents.staff.runtimes import RUNTIMES
from companies.base.admin import Done, ServiceAdmin, picked, row_action, row_view
from companies.base.admin.display import admin_url, ago, badge, duration, who
from companies.base.admin.views import is_scripted, whole_number
from companies.base.errors import Conflict
from companies.base.language import retold
from companies.org.actor import Actor
from runs import logs
from runs.admin import transcript
from runs.models import Run
from runs.services import run_cancel, run_retry

# Columns that can be large, and that no list shows.
BULKY = ("stdout_excerpt", "stderr_excerpt", "result", "terms")


def of_agent(link: str) -> list[str]:
    """The large or encrypted columns of a related agent."""
    return [f"{link}__{column}" for column in ("instructions", "adapter_config", "capabilities")]


def took(run: Run) -> timedelta | None:
    return (run.finished_at or timezone.now()) - run.started_at if run.started_at else None


def cost(run: Run) -> str:
    if not run.usage:
        return ""
    dollars = run.usage.get("costUsd")
    shown = format_money(None if dollars is None else round(dollars * 1_000_000))
    is_partial = dollars is not None and run.usage.get("unpriced")
    return gettext("%(amount)s, and more unpriced") % {"amount": shown} if is_partial else shown


def started(run: Run | None) -> Done:
    if run is None:
        raise Conflict(
            gettext("Nothing was started: it is already running, or is set not to run on request.")
        )
    return Done(location=admin_url(run))


@admin.register(Run)
class RunAdmin(ServiceAdmin):
    detail_template = "runs/run.html"
    empty_message = _("No agent has run yet. Give one a task, and its run appears here.")
    list_display = ["work", "by", "outcome", "when", "length", "spent"]
    list_filter = ["status", picked("agent"), "invocation_source"]
    list_select_related = ["agent", "issue"]
    list_leaves_out = [*BULKY, "issue__description", *of_agent("agent")]
    ordering = ["-created_at"]
    sortable_by = ()
    fields = ["agent", "issue", "status"]

    @admin.display(description=_("task"))
    def work(self, run: Run) -> str:
        if not run.issue:
            return run.woken_by
        return format_html('<span class="ref">{}</span> {}', run.issue.identifier, run.issue.title)

    @admin.display(description=_("agent"))
    def by(self, run: Run) -> str:
        return who(run.agent)

    @admin.display(description=_("status"))
    def outcome(self, run: Run) -> str:
        return format_html(
            '<span title="{}">{}</span>', retold(run.error or run.hold_message), badge(run)
        )

    @admin.display(description=_("started"))
    def when(self, run: Run) -> str:
        return ago(run.started_at or run.created_at)

    @admin.display(description=_("took"), empty_value="")
    def length(self, run: Run) -> str:
        return duration(took(run))

    @admin.display(description=_("cost"), empty_value="")
    def spent(self, run: Run) -> str:
        return cost(run)

    def detail(self, request: HttpRequest, run: Run) -> dict[str, Any]:
        until, log_end = whole_number(request, "until"), whole_number(request, "log")
        steps = transcript.steps(run, until)
        has_transcript = until or any(step.event.event_type != "lifecycle" for step in steps)
        only_prints = run.log_bytes or (run.adapter_type or run.agent.adapter_type) == "process"
        return {
            "steps": steps,
            "until": until,
            "earlier": steps[0].event.seq - 1 if steps else 0,
            "has_transcript": has_transcript,
            "is_log_open": log_end or (only_prints and not has_transcript),
            "log": None if is_scripted(request) else transcript.log_window(run, log_end),
            "log_end": log_end,
            "took": took(run),
            "cost": cost(run),
            "runtime": RUNTIMES.get(run.adapter_type),
        }

    @row_view
    def log(self, request: HttpRequest, run: Run) -> StreamingHttpResponse:
        return StreamingHttpResponse(
            (line["chunk"] for line in logs.lines(run.pk)),
            content_type="text/plain; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="run-{run.pk.hex[-6:]}.log"'},
        )

    @row_action
    def stop(self, request: HttpRequest, actor: Actor, run: Run) -> Done:
        run_cancel(actor=actor, run=run)
        return Done(gettext("The run is being stopped."))

    @row_action
    def retry(self, request: HttpRequest, actor: Actor, run: Run) -> Done:
        again = started(run_retry(actor=actor, run=run))
        return again if "follow" in request.POST else Done(gettext("It is trying again."))
