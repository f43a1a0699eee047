"""Each route once, and each GET again with each of its filters."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from rest_framework import serializers

from agents.issues.api.lists import Choices
from benchmarks.wide.doors.visit import SEARCHES, Door, Refused, Visit
from companies.base.api.routes import Route
from tests.support.doors import address, example, routes

LEFT_OUT = {
    "GET heartbeat-runs/<run>/log/stream": "a stream that has no end",
    "GET agents/<agent>/logs": "a stream that has no end",
    "POST companies/<company>/adapters/<adapter_type>/test-environment": "starts a program",
    "DELETE companies/<company>": "removes all the data",
    "POST agents/<agent>/trigger": "benchmarks/trigger.py times Python agents",
    "GET agents/<agent>/signature": "benchmarks/trigger.py times Python agents",
    "POST heartbeat-runs/<run>/resume": "benchmarks/trigger.py times Python agents",
}
_CLIENT = Client(headers={"host": "localhost"}, raise_request_exception=False)
_NOT_FILTERS = {"limit", "offset", "companyId", "limitBytes", "afterSeq", "path", "wait"}
_NOT_FILTERS |= {"after", "afterCommentId"}
_WORDS = {
    "q": SEARCHES,
    "entityType": ["issue", "secret"],
    "originKind": ["routine_execution", "none"],
}
_FILES = {"COMPANY.md": "---\nname: Added\n---\n", "agents/ada/AGENTS.md": "---\nname: Ada\n---\n"}
_IMPORT = {"source": {"type": "inline", "files": _FILES}, "runtime": "claude_local"}
_NEW_COMPANY = _IMPORT | {"target": {"mode": "new_company"}}
_EXPORT = {"include": {"agents": False, "projects": True}}
# What a body needs beyond an example of each of its required fields.
_BODIES: dict[str, dict[str, Any]] = {
    "POST companies/import": _NEW_COMPANY,
    "POST companies/import/preview": _NEW_COMPANY,
    "POST companies/<company>/imports/apply": _IMPORT,
    "POST companies/<company>/imports/preview": _IMPORT,
    "POST companies/<company>/export": _EXPORT,
    "POST companies/<company>/exports": _EXPORT,
    "POST companies/<company>/exports/preview": _EXPORT,
    "POST companies/<company>/labels": {"color": "#112233"},
    "POST companies/<company>/approvals": {
        "type": "request_board_approval",
        "payload": {"title": "Buy a domain"},
    },
    "POST issues/<issue>/interactions": {
        "kind": "request_confirmation",
        "payload": {"version": 1, "prompt": "Go ahead?"},
    },
    "PATCH issues/<issue>": {"status": "done", "comment": "Finished."},
    "POST issues/<issue>/checkout": {"expectedStatuses": ["todo", "in_progress"]},
    "POST issues/<issue>/approvals": {"approvalId": "{approval}"},
    "POST issues/<issue>/interactions/<interaction_id>/respond": {
        "answers": [{"questionId": "q", "optionIds": ["yes"]}]
    },
    "POST companies/<company>/budget-incidents/<incident>/resolve": {"amount": 10**6},
    "POST heartbeat-runs/<run>/tool-calls": {"isError": False},
    "POST companies/<company>/budgets/policies": {"scopeType": "agent", "amount": 10**9},
    "PATCH agents/<agent>/budgets": {"budgetMonthlyCents": 10**9},
    "PATCH companies/<company>/budgets": {"budgetMonthlyCents": 10**9},
    "POST runtime-profiles": {"adapterType": "process", "adapterConfig": {"command": "true"}},
    "PUT agents/<agent>/instructions-bundle/file": {"path": "AGENTS.md"},
    "POST agents/<agent>/skills/sync": {"desiredSkills": []},
    "POST projects/<project>/workspaces": {"repoUrl": "https://example.com/other.git"},
    "POST routines/<routine>/triggers": {"kind": "api"},
    "POST approvals/<approval>/request-revision": {"decisionNote": "Ask for less."},
}


def route_doors(visit: Visit) -> Iterator[Door]:
    for route in routes():
        name = f"{route.method} {route.path}"
        if name in LEFT_OUT:
            continue
        if route.method != "GET":
            yield Door("write", name, _ways(visit, route, {}))
            continue
        yield Door("read", name, _ways(visit, route, {}))
        for label, query in _filters(route, visit.ids):
            yield Door("read", f"{name}?{label}", _ways(visit, route, query))


def _filters(route: Route, ids: dict[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    for key, field in route.query().fields.items():
        if key in _NOT_FILTERS:
            continue
        if isinstance(field, serializers.DateTimeField | serializers.DateField):
            for days in (1, 80):
                moment = timezone.now() - timedelta(days=days)
                is_day = isinstance(field, serializers.DateField)
                yield f"{key}={days} days ago", {key: str(moment.date() if is_day else moment)}
        elif key.endswith("Id"):
            kind = next((kind for kind in ids if f"{kind}id" in key.lower()), "issue")
            yield f"{key}=<{kind}>", {key: ids[kind]}
        else:
            for value in _WORDS.get(key) or _choices(field):
                yield f"{key}={value}", {key: value}


def _choices(field: serializers.Field) -> list[str]:
    if isinstance(field, Choices):
        names = list(field._one.choices)
        return [*names, ",".join(names[1:-2] or names)]
    return list(getattr(field, "choices", ["1"]))


def _ways(visit: Visit, route: Route, query: dict[str, str]) -> list[Any]:
    """With the busiest rows if the route takes them, and as a person if it takes one."""
    office = visit.office
    return [
        partial(_call, route, ids, api, query)
        for ids, agent in (
            (visit.ids, visit.agent),
            (visit.fresh, office.inside),
            *((visit.fresh | rows, office.inside) for rows in visit.spare),
        )
        for api in (office.api, agent)
    ]


def _call(route: Route, ids: dict[str, str], api: Any, query: dict[str, str]) -> bytes:
    headers = {"authorization": f"Bearer {api.token}"}
    headers |= {"x-paperclip-run-id": str(api.run_id)} if api.run_id else {}
    send = partial(getattr(_CLIENT, route.method.lower()), headers=headers)
    path = f"/api{address(route, ids)}"
    if route.method == "GET":
        reply = send(path, query | ({"path": "AGENTS.md"} if path.endswith("/file") else {}))
    elif route.takes_json:
        body = {} if route.is_partial else example(route.body._shared(False), ids)
        for key, value in _BODIES.get(f"{route.method} {route.path}", {}).items():
            body[key] = value.format(**ids) if isinstance(value, str) else value
        reply = send(path, body, content_type="application/json")
    elif route.method == "POST":
        reply = send(path, {"file": SimpleUploadedFile("notes.txt", b"Notes", "text/plain")})
    else:
        reply = send(path, query_params={"path": "notes.md"} if path.endswith("/files") else {})
    if reply.status_code >= 300:
        raise Refused(f"{reply.status_code} {reply.getvalue()[:200].decode(errors='replace')}")
    return reply.getvalue()
