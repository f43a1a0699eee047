"""The API against its own description. FUZZ_EXAMPLES=50 makes a longer search."""

import json
import os
import re

import jsonschema
import pytest
import schemathesis
from django.db import transaction
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode

from paperclip_site.openapi import document

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))
# These start a program, or stream for as long as a run lasts.
LEFT_OUT = re.compile(r"/adapters|/log/stream|/logs$|/outcome$|/health$")
KINDS = {
    "agent": "agents",
    "reportsto": "agents",
    "issue": "issues",
    "project": "projects",
    "goal": "goals",
    "label": "labels",
    "approval": "approvals",
    "run": "heartbeat-runs",
    "profile": "runtime-profiles",
    "revision": "revisions",
    "comment": "comments",
    "scope": "companies",
    "company": "companies",
}
AWKWARD = {
    "string": ["", " ", "İß\u202e😀%_\\'\"<{}>\n", "9" * 200],
    "integer": [0, -1, 2**31 - 1, 2**53],
    "number": [0, -1, 1e18],
    "boolean": [True, False],
    "array": [[], [None], [{}]],
    "object": [{}, {"": None}, {"env": 1, "issueId": [], "title": {}, "type": [], "key": 1}],
    "date-time": ["1900-01-01T00:00:00+23:59", "2999-12-31T23:59:59Z", "0001-01-01T00:00:00+01:00"],
    "date": ["1900-01-01", "9999-12-31"],
    "uuid": ["00000000-0000-0000-0000-000000000000"],
}


def operations():
    for path, item in document()["paths"].items():
        for method, operation in item.items():
            if not LEFT_OUT.search(path):
                yield method.upper(), path, operation


def real_path(path, world):
    found = re.sub(r"([\w-]+)/\{\w+\}", lambda at: f"{at[1]}/{world.get(at[1], 'x')}", path)
    return found.removeprefix("/api")


def real_id(key, world):
    return next(
        (world[kind] for word, kind in KINDS.items() if word in key.lower()), world["issues"]
    )


def with_real_ids(value, world, key=""):
    if isinstance(value, dict):
        return {name: with_real_ids(item, world, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_real_ids(item, world, key) for item in value]
    is_id = isinstance(value, str) and re.fullmatch(r"[0-9a-fA-F-]{36}", value)
    return real_id(key, world) if is_id else value


class Trials:
    """Sends requests, undoing each, and keeps those that the server failed at."""

    def __init__(self, api, world):
        self.api, self.world, self.failures, self.accepted = api, world, {}, 0

    def send(self, method, path, query=None, body=None):
        content = body if isinstance(body, bytes) else json.dumps(body, default=str)
        with transaction.atomic():
            reply = self.api.send(
                method,
                real_path(path, self.world),
                {"Content-Type": "application/json"},
                params=query,
                content=None if body is None else content,
            )
            transaction.set_rollback(True)
        self.accepted += reply.is_success
        if reply.is_server_error:
            self.failures[f"{method} {path}"] = ascii([query, body])[:400]


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("mode", [GenerationMode.POSITIVE, GenerationMode.NEGATIVE])
def test_schemathesis_finds_no_server_error(acme, world, mode):
    schema, trials = schemathesis.openapi.from_dict(document()), Trials(acme.api, world)

    def explore(method, path):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(schema[path][method].as_strategy(mode, path_parameters=placeholders(path)))
        def attempt(case):
            body = case.body if isinstance(case.body, dict | list | bytes) else None
            query = {ascii(k)[1:-1]: ascii(v).strip("'") for k, v in (case.query or {}).items()}
            trials.send(method, path, with_real_ids(query, world), with_real_ids(body, world))

        attempt()

    for method, path, operation in operations():
        if inputs(operation, "query") or inputs(operation, "body")["properties"]:
            explore(method, path)

    assert trials.failures == {}
    assert mode is GenerationMode.NEGATIVE or trials.accepted > 100


def placeholders(path):
    return dict.fromkeys(re.findall(r"\{(\w+)\}", path), "x")


def inputs(operation, place):
    if place == "query":
        return {
            each["name"]: each["schema"] for each in operation["parameters"] if each["in"] == place
        }
    content = operation.get("requestBody", {}).get("content", {})
    return content.get("application/json", {}).get("schema", {"properties": {}})


def kind_of(schema):
    kind = schema.get("format") or schema.get("type", "object")
    return kind[0] if isinstance(kind, list) else kind


def sensible(schema, key, world):
    if "enum" in schema:
        return schema["enum"][0]
    match kind_of(schema):
        case "object":
            members = schema.get("properties", {})
            return {
                name: sensible(members[name], name, world) for name in schema.get("required", ())
            }
        case "array":
            return [sensible(schema["items"], key, world)]
        case "uuid":
            return real_id(key, world)
        case kind:
            return {"integer": 1, "date-time": "2027-01-01T00:00:00Z"}.get(kind, "text")


def edges(schema, key, world):
    """Values for one field: its limits, awkward ones, and the same for each of its parts."""
    usual = sensible(schema, key, world)
    yield from [None, usual, *schema.get("enum", AWKWARD[kind_of(schema)])]
    if "maxLength" in schema:
        yield "é" * min(schema["maxLength"], 5000)
    if "maximum" in schema:
        yield schema["maximum"]
    if "items" in schema:
        yield from ([item, item] for item in edges(schema["items"], key, world))
    for name, member in schema.get("properties", {}).items():
        yield from (usual | {name: value} for value in edges(member, name, world))


@pytest.mark.timeout(600)
def test_no_field_fails_the_server_at_its_edges(acme, world):
    trials = Trials(acme.api, world)
    for method, path, operation in operations():
        body = inputs(operation, "body")
        for edge in edges(body, "", world) if body["properties"] else [None]:
            trials.send(method, path, body=edge)
        for name, schema in inputs(operation, "query").items():
            for edge in edges(schema, name, world) if name != "companyId" else ():
                trials.send(method, path, {name: edge})

    assert trials.failures == {}
    assert trials.accepted > 1000


def test_replies_have_the_fields_that_the_document_lists(acme, world):
    checked = set()
    for method, path, operation in operations():
        content = operation["responses"].get("200", {}).get("content", {})
        schema = content.get("application/json", {}).get("schema", {})
        name = schema.get("items", schema).get("$ref", "").rpartition("/")[2]
        if method == "GET" and name and "/me" not in path.replace("/mem", ""):
            reply = acme.api.get(real_path(path, world))
            described = document()["components"]["schemas"][name]
            for row in reply if isinstance(reply, list) else [reply]:
                jsonschema.validate(row, described | {"required": list(described["properties"])})
                checked.add(name)

    assert checked >= {"Agent", "Issue", "Comment", "Project", "Approval", "Run"}


@pytest.mark.one_database
def test_the_document_is_valid_openapi(db):
    schemathesis.openapi.from_dict(document()).validate()


@pytest.mark.one_database
def test_the_reference_page_works_from_our_own_files(server, page):
    page.goto(f"{server.url}/api/docs")
    page.get_by_text("Skills", exact=True).click()
    page.get_by_text("Create skill", exact=True).click()
    page.get_by_text('"markdown"').first.wait_for()
