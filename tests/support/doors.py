"""Finds every route and admin page, and makes the rows that their addresses name."""

import re
from uuid import uuid4

from django.contrib import admin
from django.urls import get_resolver
from django.utils import timezone
from rest_framework import serializers

from companies.base.api import bodies
from companies.base.api.routes import api
from tests.support import cast
from tests.support.office import sh

MARKER = "marker-7f3a9c-secret"
NAME = "Zanzibar"
# Where a path's second id means something else than under an issue.
ELSEWHERE = {"agents/<agent>/config-revisions": {"revision_id": "config_revision"}}


def furnish(office, name=NAME):
    """One of everything, by the names that paths use. All that holds a secret holds the marker."""
    board, company = office.api, office.path
    secret = board.post(f"{company}/secrets", name=name, value=f"{MARKER}-vault")
    hidden = {"env": {"PLAIN": f"{MARKER}-env"}, "apiKey": f"{MARKER}-key"}
    agent = office.hire(sh("true", **hidden), name=name, budgetMonthlyCents=100)
    board.patch(f"/agents/{agent['id']}", adapterConfig={"headers": {"X-A": f"{MARKER}-header"}})
    board.post(f"{company}/agent-hires", name=f"{name} II", adapterConfig=hidden)
    project = board.post(f"{company}/projects", name=name, env={"A": f"{MARKER}-project"})
    repository = "https://example.com/r.git"
    issue = office.task(agent, title=name, projectId=project["id"])
    task = f"/issues/{issue['id']}"
    inside = cast.in_run(office, agent, issue)
    document = board.put(f"{task}/documents/plan", format="markdown", body=name)
    routine = board.post(f"{company}/routines", title=name, assigneeAgentId=agent["id"])
    trigger = board.post(f"/routines/{routine['id']}/triggers", kind="webhook")["trigger"]
    board.put(f"/agents/{agent['id']}/memory/note", value=name)
    spend = {"provider": "p", "model": "m", "costCents": 90, "occurredAt": timezone.now()}
    board.post(f"{company}/cost-events", agentId=agent["id"], **spend)
    upload = {"file": ("a.txt", name.encode(), "text/plain")}
    question = {"kind": "request_confirmation", "payload": {"version": 1, "prompt": name}}
    request = {"type": "request_board_approval", "payload": {"title": name}}
    rows = {
        "company": office.company,
        "agent": agent,
        "issue": issue,
        "project": project,
        "secret": secret,
        "routine": routine,
        "routine_trigger": trigger,
        "run": {"id": str(inside.run_id)},
        "user": {"id": str(board.user.pk)},
        "goal": board.post(f"{company}/goals", title=name),
        "label": board.post(f"{company}/labels", name=name, color="#112233"),
        "approval": inside.post(f"{company}/approvals", **request),
        "incident": board.get(f"{company}/budgets/overview")["activeIncidents"][0],
        "attachment": board.call("POST", f"{company}{task}/attachments", files=upload),
        "product": board.post(f"{task}/work-products", type="branch", provider="p", title=name),
        "comment_id": office.comment(issue, name),
        "interaction_id": inside.post(f"{task}/interactions", **question),
        "workspace_id": board.post(f"/projects/{project['id']}/workspaces", repoUrl=repository),
        "revision_id": {"id": document["latestRevisionId"]},
        "config_revision": board.get(f"/agents/{agent['id']}/config-revisions")[0],
        "key_id": board.get(f"/agents/{agent['id']}/keys")[0],
        "skill_id": board.post(f"{company}/skills", name=name),
        "profile_id": board.post(
            "/runtime-profiles", name=str(uuid4()), adapterType="process", adapterConfig=hidden
        ),
    }
    office.inside = inside
    words = {"key": "note", "document_key": "plan", "adapter_type": "process"}
    return {kind: row["id"] for kind, row in rows.items()} | words


def routes():
    get_resolver().url_patterns  # noqa: B018  loading the URLs registers the routes
    return [
        route for methods in api.routes.values() for route in methods.values() if not route.public
    ]


def address(route, ids):
    aliases = next(
        (names for start, names in ELSEWHERE.items() if route.path.startswith(start)), {}
    )
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda m: ids[aliases.get(m[1], m[1])], route.path)


def example(field, own):
    match field:
        case bodies.Id():
            return own["agent"]
        case serializers.ChoiceField():
            return next(iter(field.choices))
        case serializers.ListField():
            return [example(field.child, own)]
        case serializers.DateTimeField():
            return timezone.now().isoformat()
        case serializers.IntegerField():
            return 1
        case serializers.CharField():
            return f"text {uuid4().hex[:6]}"
        case bodies.Body():
            return {key: example(each, own) for key, each in field.fields.items() if each.required}
    return {}


def pages(patterns=None, prefix="/admin/"):
    """The admin's addresses, each with `{}` where a row's id goes."""
    for pattern in admin.site.get_urls() if patterns is None else patterns:
        path = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from pages(pattern.url_patterns, path)
        elif "(" not in path and not path.endswith("logout/"):
            yield re.sub(r"<[^>]+>", "{0}", path)
