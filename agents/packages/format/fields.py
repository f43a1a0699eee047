"""The keys that mean something here, whether in a file's front matter or the extension file."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from unicodedata import normalize

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from agents.budgets.models import Limit
from agents.issues.models import Issue, WorkProduct
from agents.packages.format.package import Kind
from agents.routines.api import TriggerBody, VariableBody
from agents.routines.models import Routine
from agents.routines.services.triggers import MOST_TRIGGERS
from agents.routines.variables import MOST_VARIABLES
from agents.staff.models import Agent
from agents.staff.policy import RuntimeConfigBody
from companies.base.api.bodies import (
    OPTIONAL,
    Body,
    Choice,
    Day,
    Flag,
    Items,
    Moment,
    Name,
    Object,
    Text,
    Whole,
)
from companies.base.api.wire import MAX_ENTRIES, Json
from companies.org.actor import ActorType
from companies.planning.models import Goal, Project

BLANK: Json = {"default": "", "allow_blank": True}
NONE: Json = {"default": None}
EMPTY: Json = {"default": list}
LABEL_COLOR = "#8b8b97"


def bare(word: str) -> str:
    """`reportsTo`, `Reports To` and `reports_to` are one key."""
    return re.sub(r"[\W_]", "", normalize("NFKC", word).casefold())


class Loose(Body):
    """Forgives what a person types: other letter case, a number as a name, one for a list."""

    keeps_unknown = True

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {bare(key): key for key in map(str, self.fields)}

    def unknown(self, data: Json) -> Json:
        return {key: value for key, value in data.items() if bare(key) not in self.spellings}

    def to_internal_value(self, data: Any) -> Json:
        if isinstance(data, Mapping):
            keys = ((self.spellings.get(bare(key)), value) for key, value in data.items())
            data = {k: _fitted(self.fields[k], v) for k, v in keys if k and v not in (None, "")}
        return super().to_internal_value(data)


def _fitted(field: serializers.Field, value: Any) -> Any:
    if isinstance(field, Items):
        if isinstance(value, str):
            value = [each for each in value.split(",") if each.strip()]
        return [_fitted(field.child, each) for each in value] if isinstance(value, list) else value
    if isinstance(field, Name) and isinstance(value, int | float):
        return str(value).lower()
    if isinstance(field, Name) and isinstance(value, dict) and len(value) == 1:
        ((before, after),) = value.items()  # a line of a list with a colon in it
        return f"{before}: {after}" if isinstance(after, str | int) else value
    if isinstance(field, Choice) and isinstance(value, str):
        return next((each for each in field.choices if bare(each) == bare(value)), value)
    if isinstance(field, Flag) and isinstance(value, str):
        return {"yes": True, "no": False}.get(value.lower(), value)
    return value


def by_name(child: serializers.Field) -> serializers.DictField:
    return serializers.DictField(child=child, default=dict)


class Budget(Loose):
    window = Choice(Limit.Window)
    micros = Whole(max_value=2**53)
    warn_percent = Whole(min_value=1, max_value=100, default=80)
    hard_stop_enabled = Flag(default=True)
    counts_subscriptions = Flag(default=True)


class Budgeted(Loose):
    budget_monthly_cents = Whole(default=0)
    budgets = Items(Budget(), len(Limit.Window), **EMPTY)


class Input(Loose):
    kind = Choice(["secret", "plain"], default="secret")
    requirement = Choice(["required", "optional"], default="optional")
    description = Text(2000, **BLANK)
    default_ = Text(source="preset", **BLANK)


class Inputs(Loose):
    env = by_name(Input())

    def validate(self, values: Json) -> Json:
        for name in values["env"]:
            if not re.fullmatch(r"[A-Za-z_]\w{0,199}", name, re.ASCII):
                raise ValidationError({name[:80]: "Name it with letters, digits and underscores."})
        return values["env"]


class CompanyFields(Budgeted):
    name = Name()
    description = Text(**BLANK)
    goals = Items(Name(500), MAX_ENTRIES, **EMPTY)
    require_board_approval_for_new_agents = Flag(**OPTIONAL)
    agents_hire_without_approval = Flag(**OPTIONAL)
    max_unattended_wakes = Whole(min_value=1, max_value=2**15 - 1, **OPTIONAL)

    def to_internal_value(self, data: Any) -> Json:
        """One goal may have commas in it."""
        is_one = {key for key in data if bare(key) == "goals" and isinstance(data[key], str)}
        return super().to_internal_value(data | {key: [data[key]] for key in is_one})


class SkillFields(Loose):
    name = Name()
    description = Text(**BLANK)
    fetched = Flag(default=False)


class Adapter(Loose):
    type = Name(60, **BLANK)
    config = Object(default=dict)
    profile = Name(**BLANK)
    # A runtime that upstream lacks, and would refuse as the `type`.
    actual_type = Name(60, **BLANK)

    def validate(self, values: Json) -> Json:
        return values | {"type": values["actual_type"] or values["type"]}


class Permissions(Loose):
    can_create_agents = Flag(**OPTIONAL)
    can_assign_tasks = Flag(**OPTIONAL)


class AgentFields(Budgeted):
    name = Name()
    title = Name(2000, **BLANK)
    reports_to = Name(1000, **NONE)
    skills = Items(Name(1000), **EMPTY)
    role = Name(**BLANK)
    icon = Name(60, **BLANK)
    capabilities = Text(**BLANK)
    adapter = Adapter(**NONE)
    runtime = Object(default=dict)
    permissions = Permissions(default=dict)
    metadata = Object(**NONE)
    inputs = Inputs(default=dict)
    memory = by_name(Text(allow_blank=True))

    def validate_role(self, role: str) -> str:
        return next((each for each in Agent.Role.values if each == bare(role)), role)

    def validate_runtime(self, runtime: Json) -> Json:
        """Upstream's has settings that ours has not."""
        heartbeat = runtime.get("heartbeat")
        if not isinstance(heartbeat, dict):
            return {}
        known = RuntimeConfigBody().fields["heartbeat"].fields  # type: ignore[attr-defined]
        runtime = {"heartbeat": {key: heartbeat[key] for key in heartbeat if key in known}}
        RuntimeConfigBody.parse(runtime)
        return runtime if runtime["heartbeat"] else {}


class TeamFields(Loose):
    name = Name()
    manager = Name(1000, **NONE)
    includes = Items(Name(1000), MAX_ENTRIES, **EMPTY)


class GoalFields(Loose):
    name = Name(500)
    description = Text(**BLANK)
    level = Choice(Goal.Level, default=Goal.Level.COMPANY.value)
    status = Choice(Goal.Status, default=Goal.Status.ACTIVE.value)
    parent_ = Name(source="parent", **NONE)
    owner = Name(**NONE)


class WorkspaceFields(Loose):
    name = Name(**BLANK)
    cwd = Name(1000, **BLANK)
    repo_url = Name(1000, **BLANK)
    repo_ref = Name(**BLANK)
    is_primary = Flag(default=False)


class ProjectFields(Budgeted):
    name = Name()
    description = Text(**BLANK)
    owner = Name(1000, **NONE)
    lead_agent_slug = Name(**NONE)
    status = Choice(Project.Status, default=Project.Status.BACKLOG.value)
    target_date = Day(**NONE)
    color = Name(40, **BLANK)
    archived_at = Moment(**NONE)
    goals = Items(Name(500), **EMPTY)
    inputs = Inputs(default=dict)
    env = Object(default=dict)
    workspaces = by_name(WorkspaceFields())


class LabelFields(Loose):
    name = Name(48)
    color = Name(7, default=LABEL_COLOR)


class CommentFields(Loose):
    body = Text()
    author_type = Choice(ActorType, default=ActorType.USER.value)
    author_name = Name(300, **BLANK)
    author_agent_slug = Name(**NONE)
    created_at = Moment(**NONE)


class DocumentFields(Loose):
    key = Name(64)
    title = Name(**BLANK)
    path = Name(1000)


class AttachmentFields(Loose):
    sha256 = Name(64)
    original_filename = Name(255, default="file")
    content_type = Name(130, **BLANK)
    comment_index = Whole(**NONE)


class ProductFields(Loose):
    type = Choice(WorkProduct.Type)
    provider = Name(default="custom")
    title = Name(500)
    external_id = Name(**BLANK)
    url = Name(2000, **BLANK)
    summary = Text(**BLANK)
    status = Choice(WorkProduct.Status, default=WorkProduct.Status.ACTIVE.value)
    review_state = Choice(WorkProduct.ReviewState, default=WorkProduct.ReviewState.NONE.value)
    health_status = Choice(WorkProduct.Health, default=WorkProduct.Health.UNKNOWN.value)
    is_primary = Flag(default=False)
    metadata = Object(**NONE)


class StageFields(Loose):
    type = Choice(["review", "approval"])
    agents = Items(Name(), **EMPTY)
    person = Flag(default=False)


class Work(Loose):
    """What a task and a routine have in common."""

    name = Name(500)
    description = Text(**BLANK)
    recurring = Flag(default=False)
    assignee = Name(1000, **NONE)
    project = Name(1000, **NONE)
    goal = Name(500, **NONE)
    parent_ = Name(source="parent", **NONE)
    priority = Choice(Issue.Priority, default=Issue.Priority.MEDIUM.value)


class TaskFields(Work, Budgeted):
    identifier = Name(**BLANK)
    status = Choice(Issue.Status, **NONE)
    assigned_to_person = Flag(default=False)
    blocked_by = Items(Name(), **EMPTY)
    labels = Items(Name(48), **EMPTY)
    billing_code = Name(**BLANK)
    request_depth = Whole(default=0)
    stages = Items(StageFields(), **EMPTY)
    due_at = Moment(**NONE)
    created_at = Moment(**NONE)
    updated_at = Moment(**NONE)
    started_at = Moment(**NONE)
    completed_at = Moment(**NONE)
    cancelled_at = Moment(**NONE)
    hidden_at = Moment(**NONE)
    comments = Items(CommentFields(), MAX_ENTRIES, **EMPTY)
    documents = Items(DocumentFields(), **EMPTY)
    attachments = Items(AttachmentFields(), **EMPTY)
    work_products = Items(ProductFields(), **EMPTY)


class VariableFields(Loose, VariableBody):
    pass


class TriggerFields(Loose, TriggerBody):
    pass


class RoutineFields(Work):
    name = Name()
    status = Name(**BLANK)
    action = Choice(Routine.Action, default=Routine.Action.CREATE_TASK.value)
    concurrency_policy = Choice(Routine.Overlap, default=Routine.Overlap.COALESCE.value)
    catch_up_policy = Choice(Routine.CatchUp, default=Routine.CatchUp.SKIP.value)
    variables = Items(VariableFields(as_sent=True), MOST_VARIABLES, **EMPTY)
    triggers = Items(TriggerFields(), MOST_TRIGGERS, **EMPTY)


FIELDS: dict[Kind, Loose] = {
    Kind.COMPANY: CompanyFields(),
    Kind.SKILL: SkillFields(),
    Kind.AGENT: AgentFields(),
    Kind.TEAM: TeamFields(),
    Kind.GOAL: GoalFields(),
    Kind.PROJECT: ProjectFields(),
    Kind.LABEL: LabelFields(),
    Kind.TASK: TaskFields(),
    Kind.ROUTINE: RoutineFields(),
}
