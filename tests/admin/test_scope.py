"""Every page and button, for every role and for outsiders."""

import re
from urllib.parse import urldefrag, urljoin
from uuid import uuid4

import pytest
from django.contrib import admin
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agents.issues.models import Issue
from companies.activity.models import Activity
from companies.base.admin.display import admin_url
from companies.org.models import Member
from tests.admin.support import LIVE, Page, furnish, press, profile, signed_in
from tests.support import cast, money

ROLES = ["owner", "manager", "reviewer", "viewer"]


def row_urls(things):
    """Each address that names one of these rows, with its view's name."""
    for row in vars(things).values():
        for pattern in admin.site.get_model_admin(type(row)).urls:
            if pattern.name and list(pattern.pattern.converters) == ["object_id"]:
                view = pattern.name.removeprefix(f"{row._meta.app_label}_{row._meta.model_name}_")
                yield view, admin_url(row, view)


def crawl(tab):
    """Follows every link from Home, trying only a few of each page's filters."""
    pages, waiting, tried = {}, ["/admin/"], {}
    while waiting:
        url = waiting.pop()
        path = url.partition("?")[0]
        if url in tried.setdefault(path, set()) or (url != path and len(tried[path]) > 5):
            continue
        tried[path].add(url)
        reply = tab.get(url)
        assert reply.status_code in (200, 302), url
        assert "Content-Security-Policy" in reply.headers, url
        if reply.status_code == 302:
            waiting.append(urldefrag(urljoin(url, reply.url))[0])
        elif reply["Content-Type"].startswith("text/html"):
            pages[url] = page = Page(tab, url, reply=reply)
            links = (urldefrag(urljoin(url, link))[0] for link in page.links)
            waiting += [link for link in links if link.startswith("/admin/")]
    return pages


@pytest.mark.parametrize("role", ROLES)
def test_no_link_is_dead_and_no_page_changes_or_leaks_anything(role, acme, rival, things):
    furnish(rival, "Foreign")
    profile(acme.api, env={"API_KEY": "hush-profile-key"})
    person = acme.api if role == "owner" else cast.person(role, acme, role)
    recorded = Activity.objects.count()

    pages = crawl(signed_in(person))

    assert {admin_url(things.issue), admin_url(things.run), admin_url(things.agent)} < set(pages)
    assert [url for url, page in pages.items() if "Foreign" in page.html] == []
    assert [url for url, page in pages.items() if "hush-" in page.html] == []
    assert Activity.objects.count() == recorded


def test_markup_in_any_name_stays_text(acme, tab):
    furnish(acme, "<xmp onx='\">")

    assert [url for url, page in crawl(tab).items() if "<xmp" in page.html] == []


def test_another_companys_row_is_missing_at_every_address(acme, rival, tab):
    urls = [url for _view, url in row_urls(furnish(rival))]
    recorded = Activity.objects.count()

    def statuses(url):
        return tab.get(url).status_code, tab.post(url).status_code

    assert len(urls) > 80
    for url in urls:
        of_no_row = re.sub(r"[0-9a-f-]{36}", str(uuid4()), url)
        assert (got := statuses(url)) == statuses(of_no_row), url
        assert set(got) <= {403, 404, 405}, url
    assert Activity.objects.count() == recorded


def test_choices_filters_and_search_offer_nothing_of_another_company(acme, rival, things, tab):
    foreign = furnish(rival, "Foreign")
    field = "app_label=issues&model_name=issue&field_name=assignee_agent"

    for url in [
        "/admin/staff/agent/options/?q=agent",
        "/admin/issues/issue/options/?q=task",
        f"/admin/autocomplete/?{field}&term=agent",
        "/admin/search/?q=task",
    ]:
        found = tab.get(url).content.decode()
        assert "Thing" in found and "Foreign" not in found, url
    for url in [
        f"/admin/issues/issue/?assignee_agent={foreign.agent.pk}",
        f"/admin/issues/issue/add/?parent={foreign.issue.pk}",
        f"/admin/runs/run/?issue={foreign.issue.pk}",
        f"/admin/activity/activity/?entity_id={foreign.issue.pk}",
    ]:
        assert "Foreign" not in Page(tab, url).html
    assert tab.get(f"/admin/issues/issue/{foreign.issue.identifier}/change/").status_code == 404
    assert tab.post("/admin/switch/", {"company": rival.id}).status_code == 404
    assert tab.get("/admin/charts/", headers={"X-Company": rival.id}).status_code == 404
    assert "assignee_agent" in Page(tab, "/admin/issues/issue/add/").save(
        title="Stolen", assignee_agent=foreign.agent.pk
    )


def test_a_viewer_changes_nothing_by_any_button(acme, things):
    tab = signed_in(cast.person("viewer", acme, "viewer"))
    sent = {"status": "done", "body": "Hi", "approve": "", "options-0": "a", "post": "yes"}
    sent |= {"key": "a", "value": "b", "name": "c", "title": "d"}
    recorded = Activity.objects.count()

    for _view, url in [*row_urls(things), ("start", "/admin/issues/issue/start/")]:
        assert tab.post(url, sent).status_code in (302, 403, 404, 405), url

    assert Activity.objects.count() == recorded


def test_a_manager_cannot_see_or_set_what_the_host_obeys(acme, things):
    shared = profile(acme.api)
    tab = signed_in(cast.person("manager", acme, "manager"))

    for url in [
        "/admin/staff/runtimeprofile/",
        "/admin/staff/runtimeprofile/runtimes/",
        admin_url(shared),
        admin_url(things.agent, "runtime"),
    ]:
        assert tab.get(url).status_code == 403
    assert tab.post("/admin/staff/agent/check-settings/", {"test": "1"}).status_code == 403
    assert "cwd" not in Page(tab, admin_url(things.project)).fields


def test_nothing_is_shown_without_signing_in(things):
    stranger = Client(headers={"Host": "localhost"})

    for _view, url in [*row_urls(things), ("", "/admin/"), ("", "/admin/setup/")]:
        assert stranger.get(url).url.startswith("/admin/login/")


def test_a_tab_keeps_its_company_when_another_tab_switches(acme, rival, owner, tab):
    Member.objects.create(company_id=rival.id, user=owner.user, role="owner")
    tab.post("/admin/switch/", {"company": rival.id})

    press(tab, "/admin/issues/issue/start/", title="Typed in the first tab", _company=acme.id)

    assert str(Issue.objects.get().company_id) == acme.id
    assert b"Typed in" in tab.get("/admin/", headers=LIVE | {"X-Company": acme.id}).content
    assert "Typed in" not in Page(tab, "/admin/").text


@pytest.mark.parametrize(
    "query", ["p=x", "p=999", "o=99", "q=%00", "project=x", "all=", "earlier=-1", "status=zz"]
)
def test_a_mangled_address_is_never_a_server_error(query, things, tab):
    lists = ["issues/issue/", "issues/issue/board/", "issues/document/", "staff/agent/"]
    lists += ["activity/activity/export/", "runs/run/"]

    for url in [*(f"/admin/{each}" for each in lists), admin_url(things.issue)]:
        assert tab.get(f"{url}?{query}").status_code in (200, 302, 400), url


def test_a_larger_company_costs_no_more_queries(acme, tab):
    first = furnish(acme)
    lists = ["", "charts/", "search/?q=thing", "issues/issue/", "issues/issue/board/"]
    lists += ["issues/issue/add/", "issues/document/", "runs/run/", "staff/agent/"]
    urls = [*(f"/admin/{each}" for each in lists), admin_url(first.issue), admin_url(first.run)]

    def counts_after_adding(number):
        for _ in range(number):
            made = furnish(acme)
            acme.task(parentId=first.issue.pk, assigneeUserId=acme.api.user.pk)
            acme.comment({"id": first.issue.pk}, "More")
            money.ask(acme, acme.as_agent({"id": made.agent.pk}, {"id": made.run.pk}))
        counts = {}
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                assert tab.get(url).status_code == 200
            counts[url] = len(queries)
        return counts

    assert counts_after_adding(1) == counts_after_adding(3)


@pytest.mark.parametrize(
    ("role", "missing"),
    [
        ("owner", set()),
        ("manager", {"Hosts"}),
        ("viewer", {"Hosts", "Secrets", "Import and export"}),
    ],
)
def test_the_navigation_offers_what_the_role_may_use(role, missing, acme):
    person = acme.api if role == "owner" else cast.person(role, acme, role)

    sections = signed_in(person).get("/admin/").context["navigation"]()

    labels = {str(link["label"]) for section in sections for link in section["links"]}
    assert {"Routines", "Notices", "Hosts", "Secrets", "Import and export"} - labels == missing
