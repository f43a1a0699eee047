from collections import defaultdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import F, Q, TextChoices
from django.utils import timezone
from rest_framework import serializers

from agents.issues.api.shapes import INBOX, ISSUE, present_issues
from agents.issues.models import Comment, Issue, Part
from agents.issues.models.issue import BY_HAND, NOT_BY_HAND
from agents.issues.search import MAX_QUERY, search_issues
from agents.issues.selectors import BY_PRIORITY
from agents.staff.api.agents import calling_agent_id
from companies.base.api.bodies import OPTIONAL, Choice, Moment, Page, page_of
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.models import id_in
from companies.base.prepared import prepared
from companies.org.actor import Actor
from companies.org.models import Company

LATELY = timedelta(days=2)


class Choices(serializers.CharField):
    """A comma list."""

    def __init__(self, choices: type[TextChoices], **options: Any) -> None:
        super().__init__(**options)
        self._one = Choice(choices)

    def to_internal_value(self, data: Any) -> Any:
        names = super().to_internal_value(data).split(",")
        return [self._one.run_validation(name.strip()) for name in dict.fromkeys(names)]


class IssueFilters(Page):
    """Unless `_filtered` says otherwise, a field's source is its lookup."""

    ignored = frozenset(
        {"includeRoutineExecutions", "includeLiveDescendantSummary", "includeBlockedBy"}
        | {"inboxArchivedByUserId", "unreadForUserId", "executionWorkspaceId"}
    )

    status = Choices(Issue.Status, source="status__in", **OPTIONAL)
    priority = Choices(Issue.Priority, source="priority__in", **OPTIONAL)
    assignee_agent_id = serializers.UUIDField(**OPTIONAL)
    assignee_user_id = serializers.CharField(help_text='An id, or "me"', **OPTIONAL)
    participant_agent_id = serializers.UUIDField(**OPTIONAL)
    touched_by_user_id = serializers.CharField(help_text='An id, or "me"', **OPTIONAL)
    project_id = serializers.UUIDField(**OPTIONAL)
    goal_id = serializers.UUIDField(**OPTIONAL)
    parent_id = serializers.UUIDField(**OPTIONAL)
    label_id = serializers.UUIDField(source="labels", **OPTIONAL)
    origin_kind = serializers.CharField(**OPTIONAL)
    origin_id = serializers.CharField(**OPTIONAL)
    updated_since = Moment(source="updated_at__gt", **OPTIONAL)
    due_before = Moment(source="due_at__lt", **OPTIONAL)
    q = serializers.CharField(max_length=MAX_QUERY, allow_blank=True, **OPTIONAL)


def _took_part(kind: str, who: UUID) -> Q:
    """The issues that this agent or user has, made or commented on."""
    commented = Comment.objects.filter(**{f"author_{kind}_id": who}).values("issue_id")
    return (
        Q(**{f"assignee_{kind}_id": who})
        | Q(**{f"created_by_{kind}_id": who})
        | Q(pk__in=commented)
    )


def _filtered(actor: Actor, company_id: UUID, query: Json) -> Q:
    lookups = {name: query[name] for name in query if name not in ("limit", "offset", "q")}
    for name in lookups.keys() & {"assignee_user_id", "touched_by_user_id"}:
        lookups[name] = id_in(actor.user_id if lookups[name] == "me" else lookups[name])
    conditions = [
        _took_part(kind, lookups.pop(name))
        for kind, name in (("agent", "participant_agent_id"), ("user", "touched_by_user_id"))
        if name in lookups
    ]
    # These two change no result, and let an index be used.
    if "priority__in" in lookups:
        lookups["rank__in"] = list(map(Issue.Priority.values.index, lookups.pop("priority__in")))
    if "origin_id" in lookups or lookups.get("origin_kind", BY_HAND) != BY_HAND:
        conditions.append(NOT_BY_HAND)
    return Q(*conditions, company_id=company_id, hidden_at=None, **lookups)


def _order(query: Json) -> tuple[Any, ...]:
    """Open or lately changed issues are few: `+ 0` has SQLite sort them, and not walk all."""
    statuses = set(query.get("status__in", ()))
    is_few = len(statuses) > 1 and statuses.issubset(Issue.ACTIVE)
    is_few |= "updated_at__gt" in query and timezone.now() - query["updated_at__gt"] < LATELY
    return (F("rank") + 0, "-number") if is_few else BY_PRIORITY


@api.get("companies/<company>/issues", query=IssueFilters)
def list_issues(actor: Actor, company: Company, query: Json) -> list[Json]:
    """List issues by priority, or search their titles, descriptions, comments and documents."""
    wanted, issues = _filtered(actor, company.pk, query), prepared(Issue)
    if not query.get("q"):
        issues = issues.filter(wanted).order_by(*_order(query))
        return present_issues(ISSUE.many(issues, page_of(query)))
    ids = search_issues(Issue.objects.filter(wanted), query["q"])[page_of(query)]
    rows = {row["id"]: row for row in ISSUE.many(issues.filter(pk__in=ids))}
    return present_issues([rows[each] for each in ids if each in rows])


@api.get("agents/me/inbox-lite", query=Page)
def list_inbox(actor: Actor, query: Json) -> list[Json]:
    """List the calling agent's own work, most urgent first."""
    statuses = (Issue.Status.TODO, Issue.Status.IN_PROGRESS, Issue.Status.BLOCKED)
    issues = prepared(Issue).filter(
        assignee_agent_id=calling_agent_id(actor), status__in=statuses, hidden_at=None
    )
    rows = INBOX.many(issues.order_by("rank", "number"), page_of(query))
    blockers = _open_blockers([row["id"] for row in rows if row.pop("_parts") & Part.BLOCKERS])
    runs = _live_runs([row["id"] for row in rows if row["activeRun"]])
    for row in rows:
        unresolved = blockers.get(row["id"], [])
        row["activeRun"] = runs.get(row["id"])
        row["dependencyReady"] = not unresolved
        row["unresolvedBlockerCount"] = len(unresolved)
        row["unresolvedBlockerIssueIds"] = unresolved
    return rows


def _open_blockers(issue_ids: list[UUID]) -> dict[UUID, list[UUID]]:
    blockers = defaultdict(list)
    if issue_ids:
        edges = Issue.blocked_by.through.objects.filter(from_issue_id__in=issue_ids)
        edges = edges.exclude(to_issue__status=Issue.Status.DONE).order_by("pk")
        for issue_id, blocker_id in edges.values_list("from_issue_id", "to_issue_id"):
            blockers[issue_id].append(blocker_id)
    return blockers


def _live_runs(issue_ids: list[UUID]) -> dict[UUID, Json]:
    if not issue_ids:
        return {}
    names = ("id", "status", "agentId", "invocationSource", "startedAt")
    columns = ("id", "status", "agent_id", "invocation_source", "started_at")
    held = Issue.objects.filter(pk__in=issue_ids).exclude(execution_run=None)
    rows = held.values_list("pk", *(f"execution_run__{column}" for column in columns))
    return {issue_id: dict(zip(names, run, strict=True)) for issue_id, *run in rows}
