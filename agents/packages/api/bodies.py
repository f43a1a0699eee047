import base64
import io
from collections.abc import Collection
from typing import Any

from django.conf import settings
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from agents.packages.exporting.bundle import Selection
from agents.packages.files.containers import from_inline, from_zip
from agents.packages.files.tree import Tree
from agents.packages.format.package import Kind
from agents.packages.importing.options import PARTS, Options, Strategy, kinds_of
from agents.packages.sources import tree_fetch
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Items,
    Name,
    Object,
    Text,
    Whole,
)
from companies.base.api.wire import MAX_ENTRIES, Json, bad_field
from companies.org.actor import Actor

_SOURCE_KEYS = {"inline": "files", "zip": "data", "git": "url", "github": "url"}


class Include(Body):
    company = Flag(default=True)
    agents = Flag(default=True)
    projects = Flag(default=False)
    issues = Flag(default=False)
    skills = Flag(default=False)


def names() -> Items:
    return Items(Name(1000), MAX_ENTRIES, **OPTIONAL)


class ExportBody(Body):
    ignored = frozenset({"expandReferencedSkills", "sidebarOrder"})

    include = Include(**OPTIONAL)
    agents = names()
    skills = names()
    projects = names()
    issues = names()
    project_issues = names()
    selected_files = names()


class Source(Body):
    type = Choice(_SOURCE_KEYS)
    root_path = Name(1000, **BLANKABLE)
    files = Object(**OPTIONAL)
    expected_file_count = Whole(**OPTIONAL)
    data_ = Text(settings.MAX_REQUEST_BYTES, source="data", **OPTIONAL)
    url = Name(2000, **OPTIONAL)

    def validate(self, values: Json) -> Json:
        if (key := _SOURCE_KEYS[values["type"]]) not in values:
            raise ValidationError({key: f"A source of type {values['type']} needs this."})
        if len(values.get("files", ())) < values.get("expected_file_count", 0):
            raise ValidationError({"files": "Fewer came than expectedFileCount. Send them again."})
        return values


class Target(Body):
    mode = Choice(["new_company", "existing_company"])
    new_company_name = Name(**BLANKABLE)
    company_id = Id(**NULLABLE)

    def validate(self, values: Json) -> Json:
        if (values["mode"] == "existing_company") != bool(values.get("company_id")):
            raise ValidationError({"companyId": "Give it with existing_company, and only then."})
        return values


class AgentSelection(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        return None if data == "all" else names().run_validation(data)


class Override(Body):
    adapter_type = Name(60)
    adapter_config = Object(**OPTIONAL)


class ImportBody(Body):
    ignored = frozenset({"pauseAutomations"})  # all arrive paused

    source_ = Source(source="source")
    target = Target()
    include = Include(**OPTIONAL)
    agents = AgentSelection(**OPTIONAL)
    selected_files = names()
    collision_strategy = Choice(Strategy, default=Strategy.RENAME.value)
    name_overrides = serializers.DictField(child=Name(), **OPTIONAL)
    adapter_overrides = serializers.DictField(child=Override(), **OPTIONAL)
    secret_values = serializers.DictField(child=Text(allow_blank=True), **OPTIONAL)
    runtime = Name(**OPTIONAL)
    budget_monthly_cents = Whole(**OPTIONAL)
    fetch_skills = Flag(default=True)


class ImportHereBody(ImportBody):
    target = Target(**OPTIONAL)


class ResumeBody(Body):
    runtime = Name(**OPTIONAL)


def included(body: Json) -> dict[str, bool]:
    return body.get("include") or dict.fromkeys(PARTS, True)


def _kinds(parts: dict[str, bool]) -> set[Kind]:
    return kinds_of(filter(parts.get, parts))


def selection_of(body: Json) -> Selection:
    """Naming some of a kind includes that kind."""
    named = {part: body[part] for part in PARTS if body.get(part)}
    of_projects = body.get("project_issues", ())
    parts = included(body) | dict.fromkeys([*named, *(["issues"] if of_projects else [])], True)
    only: dict[Kind, Collection[str]] = {
        kind: values
        for part, values in named.items()
        for kind in PARTS[part]
        if kind not in (Kind.TEAM, Kind.LABEL)
    }
    return Selection(_kinds(parts), only, of_projects, body.get("selected_files", ()))


def tree_of_source(actor: Actor, source: Json) -> Tree:
    if source["type"] == "inline":
        return from_inline(source["files"])
    if source["type"] != "zip":
        return tree_fetch(actor=actor, address=source["url"])
    try:
        content = base64.b64decode("".join(source["data"].split()), validate=True)
    except ValueError as error:
        raise bad_field(["source", "data"], "Send the zip in base64.", "invalid") from error
    return from_zip("source.data", io.BytesIO(content), len(content))


def options_of(body: Json) -> Options:
    target = body["target"]
    return Options(
        company_id=target.get("company_id"),
        name=target.get("new_company_name", ""),
        kinds=_kinds(included(body)),
        agents=body.get("agents"),
        files=set(body.get("selected_files", ())) or None,
        strategy=body["collision_strategy"],
        runtime=body.get("runtime", ""),
        budget_monthly_cents=body.get("budget_monthly_cents"),
        adapters=body.get("adapter_overrides", {}),
        names=body.get("name_overrides", {}),
        secret_values=body.get("secret_values", {}),
        fetches_skills=body["fetch_skills"],
    )
