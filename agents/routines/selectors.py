from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from agents.issues.models import Issue
from agents.routines.folders import RESULTS
from agents.routines.models import ORIGIN_KIND, Firing, Routine, Trigger
from agents.wakes.models import Wake

Status = Firing.Status
BEGUN = (Status.ISSUE_CREATED, Status.STARTED)


def history(routine: Routine) -> QuerySet[Any]:
    """Newest first. `outcome` follows what has since become of the task or the run."""
    went_well = Q(issue__status=Issue.Status.DONE) | Q(wake__run__status="succeeded")
    went_wrong = (
        Q(issue__status=Issue.Status.CANCELLED)
        | Q(wake__state=Wake.State.DROPPED)
        | Q(wake__run__status__in=["failed", "timed_out", "cancelled"])
    )
    outcome = Case(
        When(went_well, status__in=BEGUN, then=Value(Status.COMPLETED.value)),
        When(went_wrong, status__in=BEGUN, then=Value(Status.FAILED.value)),
        default=F("status"),
    )
    firings = routine.firings.annotate(outcome=outcome, run_id=F("wake__run_id"))
    return firings.order_by("-created_at")


def live_firing(routine: Routine, **lookup: Any) -> Firing | None:
    """The latest firing that an agent is working on, or has been woken for."""
    latest = routine.firings.filter(status__in=BEGUN, **lookup).order_by("-created_at")
    on_task = Q(issue__status__in=Issue.ACTIVE) & (
        Q(issue__execution_run__isnull=False) | Q(issue__wakes__state=Wake.State.PENDING)
    )
    on_input = Q(wake__state=Wake.State.PENDING) | Q(wake__run__status="running")
    live = Firing.objects.filter(on_task | on_input, pk__in=latest.values("pk")[:50])
    return live.order_by("-created_at").first()


def working_times(routine: Routine, since: datetime) -> list[tuple[datetime, datetime | None]]:
    """When runs on this routine's work began and ended, for those that were live since then."""
    firings = routine.firings.filter(status__in=BEGUN).annotate(
        began=Coalesce("issue__runs__started_at", "wake__run__started_at"),
        ended=Coalesce("issue__runs__finished_at", "wake__run__finished_at"),
    )
    recent = firings.filter(Q(ended=None) | Q(ended__gte=since), began__isnull=False)
    return list(recent.values_list("began", "ended")[:1000])


def writable_folders(run_id: UUID, issue: Issue | None) -> list[Path]:
    """Where the operator lets a run on a routine's work write."""
    if issue and issue.origin_kind != ORIGIN_KIND:
        return []
    work = Q(routine__firings__issue=issue) if issue else Q(routine__firings__wake__run=run_id)
    inside = {Trigger.Writes.RESULTS.value: RESULTS, Trigger.Writes.ANYWHERE.value: ""}
    triggers = Trigger.objects.filter(work, enabled=True, agent_writes__in=inside).distinct()
    paths = [
        Path(each, inside[may]) for each, may in triggers.values_list("folder", "agent_writes")
    ]
    return [path for path in paths if path.is_dir()]
