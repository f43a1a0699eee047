"""Walks every route and admin page as nobody, as another company and as each role.

Routes and pages are found by themselves. One that names a new kind of row fails here until
`furnish` makes such a row.
"""

import re
from uuid import uuid4

import pytest
from django.apps import apps
from django.test import Client

from companies.base.api import bodies
from companies.base.models import CompanyRecord
from companies.notices.models import Channel
from companies.org.actor import Can
from tests.support import cast
from tests.support.doors import MARKER, NAME, address, example, furnish, pages, routes

pytestmark = pytest.mark.timeout(400)
MISSING = str(uuid4())


@pytest.fixture
def ids(acme):
    return furnish(acme)


def is_for_a_company(route):
    return not {"profile_id", "adapter_type"}.issuperset(route.placeholders)


def ask(client, route, ids, body=None):
    """The status and text of the reply. An endless stream is not read."""
    if not route.gives_json and route.method == "GET" and "attachment" not in route.placeholders:
        headers = {"Authorization": f"Bearer {client.token}"} if client.token else {}
        reply = Client().get(f"/api{address(route, ids)}", headers=headers)
        return reply.status_code, "" if reply.streaming else reply.text
    reply = client.send(route.method, address(route, ids), json=body or {})
    return reply.status_code, reply.text


def snapshot(company_id=None):
    """Every row of the company, or of all, but for the notes of refused requests."""
    rows = {}
    for model in apps.get_models():
        if issubclass(model, CompanyRecord):
            found = model.objects.filter(**{"company_id": company_id} if company_id else {})
            if model.__name__ == "Activity":
                found = found.exclude(action="request.refused")
            rows[model] = list(found.order_by("pk").values_list())
    companies = apps.get_model("org.Company").objects.order_by("pk")
    return rows | {
        "companies": list(
            companies.filter(**{"pk": company_id} if company_id else {}).values_list()
        )
    }


def test_nobody_gets_in_without_a_credential(acme, ids):
    before = snapshot()

    for stranger in (acme.api.using(None), acme.api.using("pcp_" + "0" * 48)):
        assert [r.path for r in routes() if ask(stranger, r, ids)[0] != 401] == []

    assert snapshot() == before


def test_another_companys_ids_in_a_path_answer_as_missing_ones(acme, ids, rival):
    own = furnish(rival, "Other")
    loner = cast.person("loner")
    before = snapshot(acme.id)

    for client in (rival.api, rival.inside, loner):
        for route in filter(is_for_a_company, routes()):
            # All the ids foreign, and then only the last, under rows of the caller's own.
            for kinds in {frozenset(ids), frozenset(route.placeholders[-1:]) | {"config_revision"}}:
                kinds = {kind for kind in kinds if len(ids[kind]) == len(MISSING)}
                if kinds & set(route.placeholders):
                    foreign = ask(client, route, own | {kind: ids[kind] for kind in kinds})
                    missing = ask(client, route, own | dict.fromkeys(kinds, MISSING))
                    assert foreign[0] in (400, 403, 404), (route.method, route.path, foreign)
                    assert foreign == missing, (route.method, route.path)

    assert snapshot(acme.id) == before


def test_another_companys_ids_in_a_body_answer_as_missing_ones(acme, ids, rival):
    own = furnish(rival, "Other")
    kinds = "agent issue project goal label user run approval company comment_id"
    before, tried = snapshot(acme.id), 0

    for route in routes():
        schema = route.body()
        for key, field in schema.fields.items():
            is_list = isinstance(getattr(field, "child", None), bodies.Id)
            if not (is_list or isinstance(field, bodies.Id)):
                continue

            def status(value):
                body = {} if route.method == "PATCH" else example(schema, own)  # noqa: B023
                return ask(rival.api, route, own, body | {key: [value] if is_list else value})[0]  # noqa: B023

            expected = status(MISSING)
            for kind in kinds.split():
                assert status(ids[kind]) == expected < 500, (route.method, route.path, key, kind)
                tried += expected == 404

    assert tried > 200
    assert snapshot(acme.id) == before


@pytest.mark.parametrize(
    ("role", "may"),
    [("viewer", set()), ("reviewer", {Can.DECIDE, Can.BUDGET})],
)
def test_a_role_changes_nothing_outside_its_powers(acme, ids, role, may):
    client = cast.person(role, acme, role)
    before = snapshot()

    for route in routes():
        is_a_reviewers_word = role == "reviewer" and route.path == "approvals/<approval>/comments"
        if route.method != "GET" and route.needs not in may and not is_a_reviewers_word:
            assert ask(client, route, ids)[0] == 403, (route.method, route.path)

    assert snapshot() == before


def test_a_person_in_no_company_can_make_nothing(db):
    loner = cast.person("loner")

    answers = {
        r.path: ask(loner, r, {})[0] for r in routes() if not r.placeholders and r.method != "GET"
    }

    assert set(answers.values()) == {403} and "companies" in answers


@pytest.mark.parametrize(
    "change",
    [
        {"adapterConfig": {"command": "/bin/echo"}},
        {"adapterConfig": {"args": ["marker"]}},
        {"adapterConfig": {"env": {"A": "b"}}},
        {"adapterConfig": {"cwd": "/"}},
        {"adapterConfig": {"model": "dearest"}},
        {"adapterType": "claude_local"},
        {"budgetMonthlyCents": 10**6},
    ],
    ids=str,
)
def test_only_the_operator_sets_what_the_host_obeys(acme, ids, change):
    acme.api.patch(acme.path, agentsHireWithoutApproval=True)
    acme.api.patch(f"/agents/{ids['agent']}/permissions", canCreateAgents=True, canAssignTasks=True)
    rollback = f"/agents/{ids['agent']}/config-revisions/{ids['config_revision']}/rollback"

    for client in (acme.inside, cast.person("manager", acme, "manager")):
        client.patch(f"/agents/{ids['agent']}", 403, **change)
        if client is acme.inside or "budgetMonthlyCents" not in change:
            hire = client.post(f"{acme.path}/agent-hires", name="Proxy", **change)
            assert hire["agent"]["status"] == "pending_approval"
            client.post(f"/approvals/{hire['approval']['id']}/approve", 403)
    acme.inside.post(rollback, 403)


def test_an_agent_cannot_pass_for_a_person(acme, ids):
    path = f"/approvals/{ids['approval']}/approve"
    nobody = acme.api.using(None)

    assert (
        nobody.send("POST", path, {"X-Authorization": f"Bearer {acme.api.token}"}).status_code
        == 401
    )
    nobody.post(path, 401)
    acme.inside.post(path, 403)

    assert acme.api.get(f"/approvals/{ids['approval']}")["status"] == "pending"


def test_no_route_shows_a_secret_to_any_role(acme, ids):
    people = [cast.person(role, acme, role) for role in ("manager", "reviewer", "viewer")]
    read = 0

    for client in (acme.api, acme.inside, acme.as_agent(acme.hire()), *people):
        for route in routes():
            if route.method == "GET" or route.path.endswith(
                ("export", "exports", "exports/preview")
            ):
                status, text = ask(client, route, ids)
                assert status < 500 and MARKER not in text, route.path
                read += status == 200

    assert read > 300
    assert MARKER not in str(list(apps.get_model("activity.LiveEvent").objects.values_list()))


def page_addresses(company_id):
    """Pairs of an address for each of the company's rows, and the same for a missing row."""
    for page in pages():
        model = None
        if match := re.match(r"/admin/(\w+)/(\w+)/.*\{", page):
            model = apps.all_models[match[1]].get(match[2])
        if model is None or not hasattr(model.objects, "visible_to"):
            yield page.format(MISSING), None
            continue
        lookup = (
            {"company_id": company_id} if issubclass(model, CompanyRecord) else {"pk": company_id}
        )
        for pk in model.objects.filter(**lookup).values_list("pk", flat=True)[:2]:
            yield page.format(pk), page.format(MISSING)


def text_of(reply):
    return reply.getvalue().decode(errors="replace")


def test_every_page_sends_nobody_to_sign_in(acme, ids, client):
    for url, _missing in page_addresses(acme.id):
        reply = client.get(url, follow=True)
        assert NAME not in text_of(reply), url
        assert reply.status_code == 404 or reply.request["PATH_INFO"] == "/admin/login/", url


def test_no_page_shows_or_changes_another_company(acme, ids, rival, client):
    furnish(rival, "Other")
    client.force_login(rival.api.user)
    before = snapshot(acme.id)

    for url, missing in page_addresses(acme.id):
        for send in (client.get, client.post):
            query = {"company": acme.id, "q": NAME[:-1], "term": NAME[:-1]} if not missing else {}
            reply = send(url, query)
            assert reply.status_code < 500 and NAME not in text_of(reply), url
            if missing:
                assert reply.status_code == send(missing).status_code, url

    assert snapshot(acme.id) == before


@pytest.mark.parametrize("role", ["operator", "manager", "reviewer", "viewer"])
def test_every_page_opens_or_refuses_and_shows_no_secret(acme, ids, client, role):
    client.force_login((acme.api if role == "operator" else cast.person(role, acme, role)).user)
    before, opened = snapshot(), 0

    for url, _missing in page_addresses(acme.id):
        reply = client.get(url)
        assert reply.status_code < 500 and MARKER not in text_of(reply), url
        opened += reply.status_code == 200
        if role == "viewer":
            assert client.post(url, {"post": "yes"}).status_code < 500, url

    assert opened > 10
    # A member's own mail settings are made when first needed.
    assert snapshot() | {Channel: []} == before
