"""What creating and changing an issue accepts."""

from typing import Any

from rest_framework.exceptions import ValidationError

from agents.issues.models import Issue
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Items,
    Moment,
    Name,
    Object,
    Text,
    Whole,
)
from companies.base.api.wire import Json

MAX_STAGES = 10
MAX_PARTICIPANTS = 20


class Participant(Body):
    ignored = frozenset({"id"})

    type = Choice(["agent", "user"])
    agent_id = Id(**NULLABLE)
    user_id = Id(**NULLABLE)

    def validate(self, who: Json) -> Json:
        if not who.get(key := f"{who['type']}Id"):
            raise ValidationError({key: "This field is required."})
        return who


class Stage(Body):
    ignored = frozenset({"id"})

    type = Choice(["review", "approval"])
    approvals_needed = Whole(min_value=1, max_value=1, **OPTIONAL)
    participants = Items(Participant(as_sent=True), MAX_PARTICIPANTS, allow_empty=False)


class Monitor(Body):
    ignored = frozenset(
        {"scheduledBy", "kind", "serviceName", "externalRef"}
        | {"timeoutAt", "maxAttempts", "recoveryPolicy"}
    )

    next_check_at = Moment()
    notes = Text(2000, **BLANKABLE)


class ExecutionPolicy(Body):
    ignored = frozenset(
        {"mode", "commentRequired", "maxReviewRounds", "reviewPreset", "authorizationPolicy"}
    )

    stages = Items(Stage(as_sent=True), MAX_STAGES, **OPTIONAL)
    monitor = Monitor(as_sent=True, **NULLABLE)


class UnblockOwner(Object):
    """`"board"`, `{agentId}` or `{userId}`."""

    def run_validation(self, data: Any = None) -> Any:
        if isinstance(data, dict) and list(data) in (["agentId"], ["userId"]):
            Id().run_validation(*data.values())
        elif data != "board":
            raise ValidationError('Expected "board", {"agentId": id} or {"userId": id}.')
        return data


class UnblockDescriptor(Body):
    owner = UnblockOwner()
    action = Name(max_length=2000)


class IssueFields(Body):
    ignored = frozenset(
        {"workMode", "harnessKind", "reviewPolicy", "assigneeAdapterOverrides"}
        | {"projectWorkspaceId", "inheritExecutionWorkspaceFromIssueId", "executionWorkspaceId"}
        | {"executionWorkspacePreference", "executionWorkspaceSettings", "watchdogDiscovery"}
    )

    title = Name(max_length=500)
    description = Text(**BLANKABLE)
    status = Choice(Issue.Status, **OPTIONAL)
    priority = Choice(Issue.Priority, **OPTIONAL)
    assignee_agent_id = Name(max_length=220, help_text="An agent's id or urlKey", **NULLABLE)
    assignee_user_id = Id(**NULLABLE)
    project_id = Id(**NULLABLE)
    goal_id = Id(**NULLABLE)
    parent_id = Id(**NULLABLE)
    blocked_by_issue_ids = Items(Id(), **OPTIONAL)
    label_ids = Items(Id(), **OPTIONAL)
    due_at = Moment(**NULLABLE)
    billing_code = Name(**BLANKABLE)
    request_depth = Whole(max_value=1024, **OPTIONAL)
    execution_policy = ExecutionPolicy(as_sent=True, **NULLABLE)
    unblock_descriptor = UnblockDescriptor(as_sent=True, **NULLABLE)


class NewIssue(IssueFields):
    ignored = IssueFields.ignored | {"createdByUserId", "responsibleUserId", "watchdog"}

    idempotency_key = Name(max_length=255, **BLANKABLE)
    allow_duplicate = Flag(**OPTIONAL)


class NewChild(NewIssue):
    block_parent_until_done = Flag(**OPTIONAL)
    acceptance_criteria = Items(Name(max_length=500), 20, **OPTIONAL)


class IssueChanges(IssueFields):
    ignored = IssueFields.ignored | {"onBehalfOfUserId", "reviewInteractionId", "reviewRequest"}

    comment = Text(**OPTIONAL)
    reopen = Flag(**OPTIONAL)
    resume = Flag(help_text="The same as reopen", **OPTIONAL)
    interrupt = Flag(**OPTIONAL)
    hidden_at = Moment(**NULLABLE)
    wake_at = Moment(help_text="When to wake the assigned agent", **NULLABLE)
    wake_note = Text(2000, **BLANKABLE)

    def validate(self, values: Json) -> Json:
        return with_resume_as_reopen(values)


class CheckoutBody(Body):
    agent_id = Id()
    expected_statuses = Items(Choice(Issue.Status), allow_empty=False)


def with_resume_as_reopen(values: Json) -> Json:
    return values | {"reopen": True} if values.pop("resume", False) else values
