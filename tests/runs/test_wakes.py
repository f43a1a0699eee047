from datetime import datetime, timedelta

import pytest

from agents.issues.models import Issue
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.base.writes import writing
from companies.org.actor import SYSTEM
from runs.engine.timers import timer_tick
from runs.models import Run
from runs.services import agent_wake
from tests.support.api import until
from tests.support.cast import wakes
from tests.support.office import FINISH, HOLD, python, sh

TIMER = {"enabled": True, "intervalSec": 1}


def tick(agent):
    """Make the timer due, and fire it."""
    row = Agent.objects.get(pk=agent["id"])
    row.next_timer_at = row.created_at - timedelta(seconds=1)
    with writing(row.company_id):
        timer_tick(row)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, {"assignment", "automation", "on_demand"}),
        ({"wakeOnAssignment": False}, {"automation", "on_demand"}),
        ({"wakeOnAutomation": False}, {"assignment", "on_demand"}),
        ({"wakeOnOnDemand": False}, {"assignment", "automation"}),
        ({"wakeOnDemand": False}, set()),
        ({"wakeOnDemand": False, "wakeOnAssignment": True}, {"assignment"}),
    ],
)
def test_each_switch_turns_away_its_own_kind_of_wake(acme, policy, expected):
    agent = acme.hire(heartbeat=policy)

    acme.comment(acme.task(agent), "Any news?")
    acme.wake(agent)

    assert set(Wake.objects.values_list("source", flat=True)) == expected


def test_wakes_for_one_issue_merge_into_one_queued_run(acme):
    agent = acme.hire()
    issue, other = acme.task(agent), acme.task(agent)
    comments = [acme.comment(issue, text)["id"] for text in ("One", "Two")]

    run = acme.wake(agent, payload={"issueId": issue["id"]})

    assert run["contextSnapshot"]["wakeReason"] == "issue_assigned"
    assert run["contextSnapshot"]["wakeCommentIds"] == comments
    assert sorted(row["issueId"] for row in acme.runs()) == sorted([issue["id"], other["id"]])


def test_a_repeated_idempotency_key_gives_the_same_run(acme):
    agent = acme.hire()

    first = acme.wake(agent, reason="check", idempotencyKey="once")
    Run.objects.update(status="succeeded")

    assert acme.wake(agent, reason="check", idempotencyKey="once")["id"] == first["id"]
    assert Wake.objects.count() == 1


@pytest.mark.parametrize("policy", [{"enabled": False, "intervalSec": 5}, {"enabled": True}])
def test_a_timer_that_is_disabled_or_has_no_interval_is_off(acme, policy):
    assert Agent.objects.get(pk=acme.hire(heartbeat=policy)["id"]).next_timer_at is None


def test_a_timer_with_nothing_new_stores_nothing(acme):
    agent = acme.hire(heartbeat=TIMER | {"wakeOnDemand": False})
    for _ in range(20):
        tick(agent)
    acme.task(agent, status="blocked", blockedByIssueIds=[acme.task()["id"]])
    Issue.objects.update(has_news=False)
    for _ in range(20):
        tick(agent)
    assert (Wake.objects.count(), Run.objects.count()) == (0, 0)

    acme.task(agent)
    tick(agent)

    assert wakes(agent) == ["heartbeat_timer"]


def test_an_agent_that_only_has_a_timer_finds_its_new_work(office, settle):
    agent = office.hire(python(FINISH), TIMER | {"wakeOnDemand": False})
    issue = office.task(agent)

    run = office.ended(office.nth_run(agent))

    assert (run["invocationSource"], office.issue(issue)["status"]) == ("timer", "done")
    assert len(settle(office)) == 1


def test_a_free_running_timer_fires_on_time(office):
    agent = office.hire(
        heartbeat=TIMER | {"intervalSec": 2, "skipTimerWhenNoActionableWork": False}
    )

    run = office.nth_run(agent)

    waited = datetime.fromisoformat(run["createdAt"]) - datetime.fromisoformat(agent["createdAt"])
    assert waited >= timedelta(seconds=2)
    assert office.nth_run(agent, 2)["contextSnapshot"]["wakeReason"] == "heartbeat_timer"


def test_timers_and_bare_wakes_merge_into_the_live_run(office):
    agent = office.hire(sh(HOLD), TIMER | {"skipTimerWhenNoActionableWork": False})
    run = office.printed(office.nth_run(agent), "holding")
    witness = office.hire(heartbeat=TIMER | {"skipTimerWhenNoActionableWork": False})

    assert office.wake(agent)["id"] == run["id"]
    until(lambda: len(office.runs(witness)) >= 3)

    assert [row["id"] for row in office.runs(agent)] == [run["id"]]


def test_news_during_a_run_gives_one_follow_up_that_carries_all_of_it(office, tmp_path, settle):
    go = tmp_path / "go"
    agent = office.hire(
        python(f"""
        print(sys.stdin.read(), "holding")
        while not Path("{go}").exists(): time.sleep(0.05)
        if reason != "issue_assigned": {FINISH}
        """)
    )
    issue = office.task(agent)
    office.printed(office.nth_run(agent), "holding")
    child = office.task(parentId=issue["id"])

    office.api.patch(f"/issues/{child['id']}", status="done")
    office.comment(issue, "First thought.")
    office.comment(issue, "Second thought.")
    go.touch()

    _first, follow_up = settle(office)
    told = [wake["reason"] for wake in office.run(follow_up)["contextSnapshot"]["wakes"]]
    assert told == ["issue_children_completed", "issue_commented", "issue_commented"]
    for part in ("issue_children_completed", "First thought.", "Second thought."):
        assert part in office.log(follow_up)


def test_a_queued_run_whose_task_was_closed_meanwhile_never_starts(office, settle):
    agent = office.hire(sh(HOLD))
    busy = office.printed(office.wake(agent), "holding")
    issue = office.task(agent)
    waiting = until(lambda: office.nth_run(agent, 2)["waitingReason"])
    assert waiting == f"Waiting for {agent['name']} to finish its current run."

    office.api.patch(f"/issues/{issue['id']}", status="cancelled")
    office.api.post(f"/heartbeat-runs/{busy['id']}/cancel")

    _, lapsed = settle(office)
    assert (lapsed["errorCode"], lapsed["startedAt"]) == ("nothing_to_do", None)


def test_a_wake_that_runs_alone_merges_with_nothing(acme):
    agent = Agent.objects.get(pk=acme.hire()["id"])

    runs = [agent_wake(actor=SYSTEM, agent=agent, runs_alone=alone) for alone in (0, 1, 1, 0)]

    assert len(set(runs)) == 3 and runs[0] == runs[3]
