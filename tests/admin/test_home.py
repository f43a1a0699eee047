"""Home: each thing that needs a person is handled in place, and is then gone."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.budgets.models import Incident
from agents.issues.models import Issue, WorkProduct
from companies.base.admin.display import admin_url
from companies.notices.services import alert_raise
from paperclip_site.admin.needs_you import MOST_OF_A_KIND
from runs.models import Run
from tests.admin.support import LIVE, Page, ask, press, signed_in
from tests.support import cast, money
from tests.support.issues import at, end_run, forget_wakes, gated, stage


@pytest.fixture
def ada(acme):
    return acme.hire(name="Ada")


@pytest.fixture
def task(acme, ada):
    return acme.task(ada)


@pytest.fixture
def working(acme, ada, task):
    return cast.in_run(acme, ada, task)


def needs(tab):
    return [need.kind for need in tab.get("/admin/").context["needs"]]


def handle(tab, kind, url, **fields):
    """Presses a button of the one thing on Home, which must then be gone."""
    assert needs(tab) == [kind]
    assert f'action="{url}"' in Page(tab, "/admin/").html
    assert "error" not in (answer := press(tab, url, **fields)), answer
    assert needs(tab) == []


def test_a_question_is_answered(tab, ada, task, working):
    question = ask(working, task)
    url = admin_url(question, "answer")
    assert press(tab, url) == {"error": "Choose an answer, or write your own."}

    handle(tab, "question", url, **{"options-0": "b"})

    question.refresh_from_db()
    assert question.result["answers"][0]["optionIds"] == ["b"]
    assert cast.wakes(ada)


@pytest.mark.parametrize(("button", "status"), [("accept", "accepted"), ("reject", "rejected")])
def test_a_confirmation_takes_only_a_clear_yes_or_no(button, status, tab, task, working):
    question = ask(working, task, "request_confirmation", prompt="Publish it?")
    url, reason = admin_url(question, "answer"), {"words-0": "Not yet"}
    assert press(tab, url, **reason) == {"error": "Choose yes or no."}

    handle(tab, "question", url, **reason, **{button: ""})

    question.refresh_from_db()
    assert question.status == status


def test_only_the_ticked_suggestions_become_tasks(tab, task, working):
    suggested = [{"clientKey": key, "title": f"Do {key}"} for key in "ab"]
    question = ask(working, task, "suggest_tasks", tasks=suggested)

    handle(tab, "question", admin_url(question, "answer"), accept="", **{"options-0": "b"})

    assert [each.title for each in Issue.objects.filter(title__startswith="Do ")] == ["Do b"]


def test_a_request_is_decided(acme, tab, working):
    request = money.ask(acme, working, 1200)
    url = f"/admin/approvals/approval/{request['id']}/decide/"

    handle(tab, "request", url, status="approved", version=request["version"], stay="1")


@pytest.mark.parametrize(
    ("fields", "status"), [({"approve": ""}, "done"), ({"note": "Shorter"}, "in_progress")]
)
def test_finished_work_is_approved_or_sent_back(fields, status, acme, owner, tab, ada):
    task = acme.task(ada, **gated(stage(owner)))
    working = cast.in_run(acme, ada, task)
    working.patch(at(task), status="done", comment="Here is the draft.")
    end_run(working)
    url = admin_url(Issue(pk=task["id"]), "review")
    assert "Here is the draft." in Page(tab, "/admin/").text
    assert press(tab, url) == {"error": "Say what should change."}

    handle(tab, "review", url, **fields)

    assert acme.issue(task)["status"] == status
    assert bool(cast.wakes(ada)) == (status == "in_progress")


def test_a_link_handed_in_for_review_is_on_home_and_on_its_task(acme, tab, ada, task, working):
    link = {"type": "pull_request", "provider": "git", "reviewState": "needs_board_review"}
    made = working.post(at(task, "/work-products"), title="The fix", **link)
    url = admin_url(WorkProduct(pk=made["id"]), "review")
    assert url in Page(tab, admin_url(Issue(pk=task["id"]))).html

    handle(tab, "product", url, note="Add a test")

    assert acme.api.get(at(task, "/comments"))[0]["body"] == "The fix: Add a test"


def test_a_task_blocked_on_a_person_is_freed(tab, task, working):
    descriptor = {"owner": "board", "action": "Sign the lease"}
    working.patch(at(task), status="blocked", unblockDescriptor=descriptor)

    handle(tab, "task", admin_url(Issue(pk=task["id"]), "move"), status="todo")


@pytest.mark.parametrize("button", ["retry", "dismiss"])
def test_a_failure_is_retried_or_dismissed(button, acme, tab, ada, task, working):
    end_run(working)
    Run.objects.update(status="failed")
    forget_wakes()
    links = {"agent_id": ada["id"], "issue_id": task["id"], "run_id": working.run_id}
    alert = alert_raise(company_id=acme.id, kind="run_failed", subject="x", message="Oh", **links)

    handle(tab, "alert", admin_url(alert.run if button == "retry" else alert, button))

    assert Run.objects.filter(status="queued").exists() == (button == "retry")


def test_a_budget_warning_is_dismissed(acme, tab, ada):
    money.limit(acme, "agent", ada, 1000)
    money.spend(acme, ada, 900)

    handle(tab, "budget", f"/admin/warnings/{Incident.objects.get().pk}/dismiss/")


@pytest.mark.parametrize(
    ("role", "kinds"),
    [
        ("manager", ["question", "product", "request", "alert"]),
        ("reviewer", ["request"]),
        ("viewer", []),
    ],
)
def test_each_role_is_asked_only_what_it_can_answer(role, kinds, acme, things):
    money.ask(acme, acme.api)

    assert needs(signed_in(cast.person(role, acme, role))) == kinds


def test_a_flood_of_one_kind_does_not_bury_the_others(acme, owner, tab):
    for _ in range(MOST_OF_A_KIND + 2):
        acme.task(assigneeUserId=owner.user.pk)
    money.ask(acme, owner)

    assert needs(tab) == ["task"] * MOST_OF_A_KIND + ["request"]
    assert "More appear as you handle these." in Page(tab, "/admin/").text


def test_the_charts_count_by_the_readers_own_days(acme, owner, tab):
    owner.user.time_zone = "Asia/Tokyo"
    owner.user.save()
    with timezone.override("Asia/Tokyo"):
        midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    for before in (timedelta(0), timedelta(seconds=1), timedelta(hours=23), timedelta(days=14)):
        Issue.objects.filter(pk=acme.task()["id"]).update(completed_at=midnight - before)

    finished = tab.get("/admin/charts/").context["charts"][0]

    assert [bar["text"] for bar in finished["bars"]] == ["0"] * 12 + ["2", "1"]


def test_one_search_finds_tasks_messages_and_names(acme, tab, ada, task):
    acme.comment(task, "Ask about the 茶叶 supplier")
    acme.api.post(f"{acme.path}/projects", name="Supplier review")

    found = Page(tab, "/admin/search/?q=supplier").text

    assert task["title"] in found and "Supplier review" in found
    assert task["title"] in tab.get("/admin/search/?q=茶叶", headers=LIVE).content.decode()
    assert tab.get("/admin/search/?q=acm-1").url == admin_url(Issue(pk=task["id"]))
    assert "Nothing has those words" in Page(tab, "/admin/search/?q=zebra").text
