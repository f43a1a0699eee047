"""Each sentence that says why work is not moving, and what its button does."""

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.base.admin.display import admin_url
from companies.notices.services import alert_raise
from paperclip_site.admin.why import why_agents
from runs.models import Run
from tests.admin.support import Page, ask, press, signed_in
from tests.support import cast, money
from tests.support.issues import at, end_run, forget_wakes, gated, later, stage


@pytest.fixture
def ada(acme):
    return acme.hire(name="Ada")


class Shown:
    """A sentence with its buttons, by their labels."""

    def __init__(self, tab, why):
        self.tab, self.text = tab, " ".join(strip_tags(why.text).split())
        self.fixes = {fix.label: fix for fix in why.fixes}

    def press(self, label):
        fix = self.fixes[label]
        if fix.is_post:
            assert "error" not in (answer := press(self.tab, fix.url, **fix.fields)), answer
            return None
        return Page(self.tab, fix.url, reply=self.tab.get(fix.url, follow=True))


@pytest.fixture
def of_task(tab):
    def read(task):
        page = tab.get(admin_url(Issue(pk=task["id"])))
        shown = Shown(tab, page.context["why"])
        assert shown.text in Page(tab, "", reply=page).text
        return shown

    return read


@pytest.fixture
def of_agent(tab):
    def read(agent):
        row = Agent.objects.get(pk=agent["id"])
        return Shown(tab, why_agents([row], row.company)[row.pk])

    return read


def add_run(acme, agent, task, **fields):
    forget_wakes()
    links = {"company_id": acme.id, "agent_id": agent["id"], "issue_id": task["id"]}
    return Run.objects.create(invocation_source="assignment", **links, **fields)


def is_about_to_run(agent):
    return (
        bool(cast.wakes(agent)) or Run.objects.filter(agent=agent["id"], status="queued").exists()
    )


def test_a_free_agent_offers_to_take_a_task(ada, of_agent):
    why = of_agent(ada)

    assert why.text == "Free: it has no open task."
    assert why.press("Give it a task").fields["assignee_agent"] == [ada["id"]]


def test_work_under_way_leads_to_its_run(acme, ada, of_task, of_agent):
    task = acme.task(ada, title="Write")
    assert of_task(task).text == "Ada starts in a moment."

    cast.in_run(acme, ada, task)

    assert of_agent(ada).text == "Working on ACM-1 Write."
    assert of_task(task).text == "Ada is working on it."
    assert "Running" in of_task(task).press("Watch").text


def test_an_open_question_leads_to_its_card(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    ask(working := cast.in_run(acme, ada, task), task)
    end_run(working)

    for why in (of_task(task), of_agent(ada)):
        assert why.text == "Waiting for your answer on ACM-1."
        assert "Orchard Mist" in why.press("Answer").text


def test_an_open_request_leads_to_its_decision(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    money.ask(acme, working := cast.in_run(acme, ada, task), issueIds=[task["id"]])
    end_run(working)

    for why in (of_task(task), of_agent(ada)):
        assert why.text == "Waiting for a decision on “Buy a domain”."
        assert "Approve" in why.press("Decide").text


@pytest.mark.parametrize(
    ("scope", "sentence"),
    [
        ("agent", "Stopped: this month’s $50.00 is spent."),
        ("company", "Stopped: the company’s $50.00 is spent."),
    ],
)
def test_a_spent_budget_is_named_until_it_is_raised(scope, sentence, acme, ada, of_task, of_agent):
    task, limited = acme.task(ada), ada if scope == "agent" else acme.company
    money.limit(acme, scope, limited, 5000)
    money.spend(acme, ada, 5000)

    assert of_agent(ada).text == sentence
    assert "$50.00, is spent" in of_task(task).text
    assert "Budgets" in of_task(task).press("Raise it").text

    money.limit(acme, scope, limited, 9000)

    assert "spent" not in of_agent(ada).text + of_task(task).text


def test_a_paused_agent_is_resumed_from_its_task(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    acme.api.post(f"/agents/{ada['id']}/pause")
    assert of_task(task).text == of_agent(ada).text == "Ada is paused."

    of_task(task).press("Resume")

    assert of_task(task).text == "Ada starts in a moment."


def test_a_stopped_company_is_restarted_from_any_task(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    acme.api.patch(acme.path, status="paused")
    assert of_task(task).text == of_agent(ada).text == "The whole company is stopped."

    of_task(task).press("Restart the company")

    assert acme.api.get(acme.path)["status"] == "active"


def test_an_agent_that_is_not_employed_says_so(acme, ada, of_agent):
    acme.api.patch(acme.path, requireBoardApprovalForNewAgents=True)
    hired = acme.api.post(f"{acme.path}/agent-hires", name="Bo", adapterType="process")["agent"]
    acme.api.post(f"/agents/{ada['id']}/terminate")

    assert of_agent(ada).text == "Ada was terminated and takes no more work."
    assert of_agent(hired).text == "Bo starts once the hire is approved."
    assert "Bo" in of_agent(hired).press("Decide").text


def test_an_agent_with_no_program_says_so(acme, of_agent):
    why = of_agent(acme.hire(adapterConfig={}))

    assert why.text == "It has nothing to run on."
    assert why.press("Choose what it runs on").fields


@pytest.mark.parametrize(
    ("cause", "buttons"),
    [
        ("exit_code", ["Retry", "See the run"]),
        ("login", ["Retry", "Change what it runs on", "See the run"]),
        ("missing_command", ["Change what it runs on", "Retry", "See the run"]),
    ],
)
def test_a_failure_gives_its_cause_and_the_likeliest_cure_first(
    cause, buttons, acme, ada, of_task, of_agent
):
    task = acme.task(ada)
    add_run(acme, ada, task, status="failed", error="It broke.", error_code=cause)
    Agent.objects.update(status="error")

    for why in (of_task(task), of_agent(ada)):
        assert (why.text, list(why.fixes)) == ("It broke.", buttons)

    of_task(task).press("Retry")

    assert of_task(task).text == of_agent(ada).text == "Ada starts in a moment."


@pytest.mark.parametrize(
    ("hold", "buttons"),
    [("budget", ["Raise it"]), ("provider_limit", ["Run now"]), ("host_full", [])],
)
def test_a_held_run_gives_the_gates_own_sentence(hold, buttons, acme, ada, of_task, of_agent):
    task = acme.task(ada)
    add_run(acme, ada, task, hold=hold, hold_message="The gate says no.")

    for why in (of_task(task), of_agent(ada)):
        assert (why.text, list(why.fixes)) == ("The gate says no.", buttons)


def test_stalled_work_is_run_again(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    forget_wakes()
    links = {"agent_id": ada["id"], "issue_id": task["id"]}
    alert_raise(company_id=acme.id, kind="stalled", subject="x", message="Unfinished.", **links)
    assert of_task(task).text == of_agent(ada).text == "Unfinished."

    of_agent(ada).press("Run now")

    assert of_task(task).text == "Ada starts in a moment."


@pytest.mark.parametrize(
    ("status", "sentence", "label"),
    [
        ("backlog", "It is in the backlog, so Ada has not started.", "Start"),
        ("cancelled", "This task was cancelled.", "Reopen"),
    ],
)
def test_a_task_put_aside_starts_with_one_press(status, sentence, label, acme, ada, of_task):
    task = acme.task(ada)
    acme.api.patch(at(task), status=status)
    forget_wakes()
    assert of_task(task).text == sentence

    of_task(task).press(label)

    assert is_about_to_run(ada)


def test_a_task_without_an_agent_says_whose_it_is(acme, owner, of_task):
    colleague = cast.person("colleague", acme, "manager")
    theirs, mine = (acme.task(assigneeUserId=who.user.pk) for who in (colleague, owner))

    assert of_task(acme.task()).text == "Nobody has this task, so nothing will happen."
    assert of_task(theirs).text == "colleague has this task, and no agent does."
    assert of_task(mine).text == "This task is yours."

    of_task(mine).press("Mark as done")

    assert of_task(mine).text == "Finished just now."


def test_a_review_names_its_reviewer(acme, owner, ada, of_task):
    task = acme.task(ada, **gated(stage(owner)))
    working = cast.in_run(acme, ada, task)
    working.patch(at(task), status="done", comment="Ready.")
    end_run(working)
    viewer = signed_in(cast.person("viewer", acme, "viewer"))

    assert of_task(task).text == "Waiting for your review."
    assert "Waiting for owner to review it." in Page(viewer, admin_url(Issue(pk=task["id"]))).text


def test_a_blocker_is_named_and_can_be_dropped_once_cancelled(acme, ada, of_task):
    blocker = acme.task(title="First things")
    task = acme.task(ada, blockedByIssueIds=[blocker["id"]])
    assert of_task(task).text == "Waiting for ACM-1 to be done."
    assert "First things" in of_task(task).press("Open it").text

    acme.api.patch(at(blocker), status="cancelled")
    assert "ACM-1, which was cancelled" in of_task(task).text
    of_task(task).press("Stop waiting for it")

    assert of_task(task).text == "Ada starts in a moment."


def test_a_task_blocked_on_a_person_goes_on_at_their_word(acme, ada, of_task):
    task = acme.task(ada)
    working = cast.in_run(acme, ada, task)
    descriptor = {"owner": "board", "action": "Sign the lease"}
    working.patch(at(task), status="blocked", unblockDescriptor=descriptor)
    end_run(working)
    assert of_task(task).text == "Blocked until this is done: Sign the lease"

    of_task(task).press("It is done, go on")

    assert of_task(task).text == "Ada starts in a moment."


def test_a_parent_waits_for_its_sub_tasks(acme, ada, of_task, of_agent):
    task = acme.task(ada)
    acme.task(parentId=task["id"])
    forget_wakes()

    assert of_task(task).text == "Waiting for 1 sub-task."
    assert of_agent(ada).text == "Waiting for news on 1 open task."
    assert task["title"] in of_agent(ada).press("See why").text


def test_a_task_put_off_until_later_can_be_run_now(acme, ada, of_task):
    task = acme.task(ada)
    Wake.objects.update(due_at=later(hours=2, minutes=30))
    assert of_task(task).text == "Ada takes it up again in 2 hours."

    of_task(task).press("Run now")

    assert of_task(task).text == "Ada starts in a moment."


@pytest.mark.parametrize(
    ("rhythm", "on_task", "on_agent"),
    [
        (
            {"enabled": True, "intervalSec": 9000},
            "Ada looks at its work in 2 hours.",
            "Looks for work in 2 hours.",
        ),
        ({}, "Ada runs only when you ask.", "Runs only when you ask."),
    ],
)
def test_an_agent_that_work_does_not_wake_says_what_does(
    rhythm, on_task, on_agent, acme, of_task, of_agent
):
    agent = acme.hire(name="Ada", heartbeat=rhythm | {"wakeOnAssignment": False})
    task = acme.task(agent)
    assert (of_task(task).text, of_agent(agent).text) == (on_task, on_agent)

    of_task(task).press("Run now")

    assert is_about_to_run(agent)


def test_a_task_left_after_a_good_run_asks_for_a_reply(acme, ada, of_task):
    task = acme.task(ada)
    add_run(acme, ada, task, status="succeeded", finished_at=timezone.now())

    assert of_task(task).text == "Ada has nothing new to act on. Reply, or run it again."


def test_a_viewer_reads_the_sentence_without_its_button(acme, ada, tab):
    url = admin_url(Issue(pk=acme.task(ada)["id"]))
    acme.api.post(f"/agents/{ada['id']}/pause")

    seen = Page(signed_in(cast.person("viewer", acme, "viewer")), url).text

    assert "Ada is paused." in seen and "Resume" not in seen
    assert "Resume" in Page(tab, url).text
