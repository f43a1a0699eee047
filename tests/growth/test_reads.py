"""What a read costs is counted in queries, bytes and SQLite's own steps, and never in time."""

from contextlib import contextmanager
from functools import partial

import pytest
from django.db import connection
from django.db.models import Sum

from agents.budgets.models import CostEvent
from agents.issues.models import Issue
from agents.issues.search import finding, trigrams
from benchmarks.wide.doors.pages import page_door
from benchmarks.wide.doors.routes import route_doors
from benchmarks.wide.doors.timing import measure
from benchmarks.wide.doors.visit import Visit
from companies.activity.models import Activity
from runs.models import Run

PAGES = [
    "/admin/",
    "/admin/search/?q=zzyzx",
    "/admin/issues/issue/",
    "/admin/issues/issue/?o=5.-1",
    "/admin/issues/issue/{issue}/change/",
    "/admin/staff/agent/",
    "/admin/staff/agent/{agent}/change/",
    "/admin/runs/run/",
    "/admin/runs/run/?status__exact=queued",
    "/admin/runs/run/?issue={issue}",
    "/admin/runs/run/{run}/change/",
    "/admin/activity/activity/",
    "/admin/activity/activity/?by=system",
    "/admin/activity/activity/?about=secret",
    "/admin/approvals/approval/",
    "/admin/budgets/limit/table/",
]
# Their work follows the number of tasks or of days, and the benchmark says how far.
COUNTS_AND_SIFTS = ("/stats", "/dashboard", "/costs/", "participant", "touchedBy", "labelId")


@contextmanager
def steps():
    """Hundreds of instructions of SQLite's virtual machine: its work, whatever the load."""
    taken = []
    connection.connection.set_progress_handler(partial(taken.append, None), 100)
    yield taken
    connection.connection.set_progress_handler(None, 0)


def cost_of(door):
    with steps() as taken:
        figure = measure(door, tries=0)
    assert not figure.problem, door.name
    return figure, len(taken)


def forget_all_but(newest):
    since = Issue.objects.order_by("-number")[newest].created_at
    for model in (CostEvent, Activity, Run, Issue):
        model.objects.filter(created_at__lt=since).delete()


@pytest.mark.one_database
def test_no_read_grows_with_history(history, monkeypatch):
    monkeypatch.setattr(finding, "FEW_ISSUES", 50)
    monkeypatch.setattr(finding, "MAX_MATCHES", 50)
    monkeypatch.setattr(trigrams, "COMMON", 50)
    monkeypatch.setattr(trigrams, "COMMON_IF_SHORT", 50)
    staff = history(tasks=3000)
    visit = Visit(staff.company, staff.owner)
    doors = [door for door in route_doors(visit) if door.kind == "read"]
    doors += [page_door(visit, page.format(**visit.ids)) for page in PAGES]

    long = list(map(cost_of, doors))
    forget_all_but(500)
    short = list(map(cost_of, doors))

    grown = []
    for (after, work_after), (before, work_before) in zip(long, short, strict=True):
        growth = max(after.output_bytes / before.output_bytes, 1)
        is_sifting = any(part in after.name for part in COUNTS_AND_SIFTS)
        if (
            after.queries > before.queries + (2 if growth > 1 else 0)
            or after.output_bytes > 1_000_000
            or ("?" not in after.name and growth > 1.1 and "task-sessions" not in after.name)
            or (work_after > 2 * growth * work_before + 20 and not is_sifting)
        ):
            grown.append(f"{before} in {work_before} steps became {after} in {work_after}")
    assert not grown, "\n".join(grown)
    assert len(doors) > 150


def test_the_generated_company_holds_together(acme, history):
    history(tasks=60)
    last = Issue.objects.latest("number")
    ledger = CostEvent.objects.aggregate(total=Sum("micros"))["total"]

    assert acme.api.get(f"{acme.path}/costs/summary")["spendCents"] == round(ledger / 10_000)
    assert acme.api.get(f"{acme.path}/issues", q=last.description)[0]["id"] == str(last.pk)
    assert acme.log(acme.runs()[-1]) == last.runs.get().stdout_excerpt
    assert acme.task()["issueNumber"] == 61
