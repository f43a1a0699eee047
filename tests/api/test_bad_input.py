import json

import pytest

from companies.base.api.routes import api as router
from tests.support import cast

JSON = {"Content-Type": "application/json"}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"name": 5}', "name: Expected text"),
        ('{"name": "A", "reportTo": null}', "Did you mean reportsTo?"),
        ('{"name": "A", "spentMonthlyCents": 0}', "spentMonthlyCents: Unknown field"),
        ('{"name": "A", "role": "boss"}', "role: Must be one of: ceo"),
        ('{"name": "A\\u0000"}', "name: Text may not contain the NUL"),
        ('{"name": "A", "metadata": {"\\u0000": 1}}', "metadata: Text may not contain the NUL"),
        ('{"name": "\\ud800"}', "Not valid JSON"),
        ('{"name": "A", "metadata": {"n": 1e300}}', "metadata.n: This number is too large"),
        ('{"name": "A", "budgetMonthlyCents": 99999999999999999999999}', "budgetMonthlyCents"),
        ('{"name": "A", "budgetMonthlyCents": 1.5}', "budgetMonthlyCents: Expected a whole"),
        ('{"name": "A", "runtimeConfig": {"heartbeat": {"enabled": 1}}}', "heartbeat.enabled"),
        ('{"name": "A", "adapterConfig": {"args": "x"}}', "adapterConfig.args"),
        (f'{{"name": "A", "metadata": {nested(40)}}}', "metadata: Nest at most"),
        (nested(100_000), "body"),
        (json.dumps({"name": "A" * 201}), "name"),
        (json.dumps({"name": "A", "desiredSkills": [1] * 400_000}), "desiredSkills: Send at most"),
        ('{"name": "A",', "Not valid JSON"),
        ("[]", "body"),
        ("null", "body"),
        ("", "name: This field is required"),
        ('{"name": "한국"}'.encode("cp949"), "Not UTF-8"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_a_bad_body_gets_a_400_that_names_the_cause(acme, body, named):
    refusal = acme.api.call("POST", f"{acme.path}/agents", 400, content=body, headers=JSON)

    assert named in refusal["error"]
    assert refusal["details"][0].keys() == {"path", "message", "code"}
    assert acme.api.get(f"{acme.path}/agents") == []


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("agentid=1", "Did you mean agentId?"),
        ("agentId=1", "agentId"),
        ("limit=0", "limit"),
        (f"offset={'9' * 5000}", "offset"),
        ("limit=1&limit=2", "limit: Give this once"),
        ("entityType=%B0%A1", "entityType: Percent-encode this as UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_filter_gets_a_400_that_names_it(acme, query, named):
    assert named in acme.api.get(f"{acme.path}/activity?{query}", 400)["error"]


@pytest.mark.parametrize(
    "fields",
    [
        {"archivedAt": "0001-01-01T00:00:00+10:00"},
        {"archivedAt": "9999-12-31T23:59:59Z"},
        {"targetDate": "0001-01-01"},
        {"targetDate": "2027-02-31"},
    ],
)
def test_a_date_beyond_reason_is_refused(acme, fields):
    refusal = acme.api.post(f"{acme.path}/projects", 400, name="P", **fields)
    assert refusal["details"][0]["path"] == list(fields)


def test_a_wrong_type_size_method_or_path_says_what_to_do(acme):
    goals = f"{acme.path}/goals"
    form = acme.api.call("POST", goals, 415, data={"title": "A"})
    assert "Content-Type: application/json" in form["error"]
    assert "2 MiB" in acme.api.post(goals, 413, title="x" * 2**21)["error"]
    assert "GET, POST" in acme.api.delete(goals, 405)["error"]
    assert "/companies/<company>/goals" in acme.api.get(f"{acme.path}/goal", 404)["error"]


def test_permission_comes_before_shape(acme):
    agent = acme.hire()
    broken = {"content": "{", "headers": JSON}
    acme.api.using(None).call("POST", f"{acme.path}/goals", 401, **broken)
    cast.person("viewer", acme, "viewer").call("POST", f"{acme.path}/goals?a=1", 403, **broken)
    colleague = acme.as_agent(acme.hire())
    colleague.call("PATCH", f"/agents/{agent['id']}", 403, **broken)
    colleague.call("POST", f"/agents/{agent['id']}/wakeup", 403, **broken)


def test_every_route_that_is_not_public_needs_a_token(acme):
    for path, routes in router.routes.items():
        for method, route in routes.items():
            if not route.public:
                acme.api.using(None).call(method, f"/{path}", 401)


def test_nul_in_an_address_is_refused_by_name(office):
    assert "entityType" in office.api.get(f"{office.path}/activity?entityType=%00", 400)["error"]
    assert "agent" in office.api.get("/agents/%00", 400)["error"]


def test_a_body_sent_in_chunks_is_read(office):
    path = f"/agents/{office.hire()['id']}"
    chunks = iter([b'{"title":', b'"Chunked"}'])
    assert office.api.call("PATCH", path, content=chunks, headers=JSON)["title"] == "Chunked"
