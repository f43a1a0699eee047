"""Prometheus metrics, read from the database at each scrape so that every node gives the same."""

import shutil
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET

from agents.approvals.models import Approval
from agents.budgets.selectors import monthly_figures
from agents.staff.models import Agent
from companies.notices.models import Alert
from companies.org.models import Company
from paperclip_site.operations.health import task_delay
from runs.authentication import bearer
from runs.engine import hosts
from runs.models import Host, Run


def _counts(rows: Any, column: str) -> dict[str, float]:
    return dict(rows.values_list(column).annotate(n=Count("*")).order_by())


def _gauges() -> Iterator[tuple[str, str, str, dict[str, float]]]:
    """Each one's name, meaning, label, and values by label."""
    live = _counts(Run.objects.filter(status__in=Run.LIVE), "status")
    yield "runs", "Runs that are queued or running.", "status", dict.fromkeys(Run.LIVE, 0) | live
    yield "agents", "Agents.", "status", _counts(Agent.objects, "status")
    yield (
        "open_alerts",
        "Trouble that waits for a person.",
        "kind",
        _counts(Alert.objects.filter(closed_at=None), "kind"),
    )
    pending = Approval.objects.filter(status="pending").count()
    yield "pending_requests", "Requests that wait for a decision.", "", {"": pending}
    living = set(hosts.alive().values_list("name", flat=True))
    up = {name: float(name in living) for name in Host.objects.values_list("name", flat=True)}
    yield "host_up", "Whether a host holds its lease.", "host", up
    yield "host_runs", "Runs on a host.", "host", dict.fromkeys(up, 0.0) | hosts.loads()
    delay = task_delay().total_seconds()
    yield "task_delay_seconds", "The wait of the most overdue task.", "", {"": delay}
    prefixes = dict(Company.objects.values_list("pk", "issue_prefix"))
    months = monthly_figures("company", list(prefixes))
    spend = {prefix: months[pk]["spentMonthlyCents"] / 100 for pk, prefix in prefixes.items()}
    yield "month_spend_dollars", "Spend in this UTC month.", "company", spend
    free = shutil.disk_usage(settings.HOME).free
    yield "disk_free_bytes", "Free space in this node's data folder.", "", {"": free}


@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    given = bearer(request.headers.get("Authorization", ""))
    if not constant_time_compare(given, settings.METRICS_TOKEN):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})

    import prometheus_client

    registry = prometheus_client.CollectorRegistry()
    for name, meaning, label, values in _gauges():
        labels = [label] if label else []
        gauge = prometheus_client.Gauge(f"paperclip_{name}", meaning, labels, registry=registry)
        for key, value in values.items():
            (gauge.labels(key) if label else gauge).set(value)
    content = prometheus_client.generate_latest(registry)
    return HttpResponse(content, prometheus_client.CONTENT_TYPE_LATEST)
