from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch
from uuid import UUID

import pytest
from django.utils import timezone
from django_q.models import OrmQ

from agents.budgets.gate import budget_refusal, exhausted_runs, remaining_micros
from agents.budgets.periods import midnight, month_after, today
from agents.budgets.services.incidents import past_months_review
from agents.issues.models import Issue
from agents.staff.models import Agent
from tests.support import cast
from tests.support.money import ask, incidents, limit, meter, spend, waiting


@contextmanager
def next_month():
    later = midnight(month_after(today())) + timedelta(seconds=1)
    with patch.object(timezone, "now", return_value=later):
        yield


def rows(agent, issue=None):
    return Agent.objects.get(pk=agent["id"]), issue and Issue.objects.get(pk=issue["id"])


def refusal(agent, issue=None):
    return budget_refusal(*rows(agent, issue))


def must_stop(run):
    return bool(exhausted_runs([UUID(str(run.run_id))]))


def approve(office, expect=None, **body):
    (request,) = waiting(office)
    return office.api.post(f"/approvals/{request['id']}/approve", expect, **body)


def test_the_gate_costs_two_queries_when_no_limit_applies(acme, django_assert_num_queries):
    agent = acme.hire()
    on_task, on_none = rows(agent, acme.task(agent)), rows(agent)

    with django_assert_num_queries(6):
        answers = budget_refusal(*on_task), budget_refusal(*on_none), remaining_micros(*on_task)

    assert answers == (None, None, None)


def test_a_warning_gives_way_to_one_stop_and_one_request(acme):
    agent = acme.hire(budgetMonthlyCents=100)
    seen = []
    for cents in (79, 1, 10, 10, 30):
        spend(acme, agent, cents)
        seen.append([(each["thresholdType"], each["amountObserved"]) for each in incidents(acme)])

    assert seen == [[], [("soft", 80)], [("soft", 90)], [("hard", 100)], [("hard", 130)]]
    assert [each["id"] for each in waiting(acme)] == [incidents(acme)[0]["approvalId"]]
    assert acme.api.get(f"{acme.path}/dashboard")["budgets"] == {
        "activeIncidents": 1,
        "pendingApprovals": 1,
        "pausedAgents": 1,
        "pausedProjects": 0,
    }
    acme.api.post(f"/agents/{agent['id']}/resume")
    assert "is spent" in acme.api.post(f"/agents/{agent['id']}/wakeup", 409)["error"]


def test_a_new_month_lifts_budget_pauses_and_never_a_manual_one(acme):
    stopped, before, after = (acme.hire(budgetMonthlyCents=10) for _ in range(3))
    lifelong = acme.hire()
    limit(acme, "agent", lifelong, 10, windowKind="lifetime")
    acme.api.patch(f"{acme.path}/budgets", budgetMonthlyCents=40)
    acme.api.post(f"/agents/{before['id']}/pause")
    for agent in (stopped, before, after, lifelong):
        spend(acme, agent, 10)
    acme.api.post(f"/agents/{after['id']}/pause")
    assert acme.api.get(acme.path)["pauseReason"] == "budget"
    assert OrmQ.objects.filter(lock=midnight(month_after(today()))).exists()

    with next_month():
        past_months_review()

        reasons = [acme.agent(each)["pauseReason"] for each in (stopped, before, after, lifelong)]
        assert reasons == [None, "manual", "manual", "budget"]
        assert acme.api.get(acme.path)["status"] == "active"
        assert [each["payload"]["scopeId"] for each in waiting(acme)] == [lifelong["id"]]


def test_a_company_that_a_person_stopped_stays_stopped_when_its_budget_rises(acme):
    acme.api.patch(f"{acme.path}/budgets", budgetMonthlyCents=10)
    spend(acme, acme.hire(), 10)
    acme.api.patch(acme.path, status="paused")

    approve(acme)

    assert acme.api.get(acme.path)["status"] == "paused"


@pytest.mark.parametrize(("for_good", "later"), [(False, 100), (True, 150)])
def test_a_budget_rises_for_this_month_or_for_good(acme, for_good, later):
    agent = acme.hire(budgetMonthlyCents=100)
    spend(acme, agent, 120)
    approve(acme, 422, amountCents=20)

    approve(acme, amountCents=50, forGood=for_good)

    assert (acme.agent(agent)["status"], acme.agent(agent)["budgetMonthlyCents"]) == ("idle", 150)
    with next_month():
        assert acme.agent(agent)["budgetMonthlyCents"] == later


def test_a_rejected_request_is_not_made_again_and_the_pause_holds(acme):
    agent = acme.hire(budgetMonthlyCents=10)
    spend(acme, agent, 10)
    acme.api.post(f"/approvals/{waiting(acme)[0]['id']}/reject")
    spend(acme, agent, 1)
    assert (waiting(acme), incidents(acme), acme.agent(agent)["status"]) == ([], [], "paused")

    acme.api.patch(f"/agents/{agent['id']}/budgets", budgetMonthlyCents=0)

    assert (acme.agent(agent)["status"], refusal(agent)) == ("idle", None)


def test_an_agent_stays_paused_while_any_of_its_limits_is_spent(acme):
    agent = acme.hire(budgetMonthlyCents=10)
    limit(acme, "agent", agent, 10, windowKind="lifetime")
    spend(acme, agent, 10)

    limit(acme, "agent", agent, 99)

    assert (acme.agent(agent)["status"], len(waiting(acme))) == ("paused", 1)


def test_lowering_a_limit_below_the_spend_stops_live_runs(acme):
    agent = acme.hire()
    run = cast.in_run(acme, agent)
    meter(run, micros=500_000)
    limit(acme, "agent", agent, 40, hardStopEnabled=False)
    assert not must_stop(run) and incidents(acme)[0]["thresholdType"] == "soft"

    limit(acme, "agent", agent, 40, hardStopEnabled=True)

    assert must_stop(run)


@pytest.mark.parametrize("kind", ["project", "issue"])
def test_a_projects_or_tasks_limit_holds_only_that_work(acme, kind):
    project = acme.api.post(f"{acme.path}/projects", name="Shop")
    agent = acme.hire()
    inside, outside = acme.task(agent, projectId=project["id"]), acme.task(agent)
    limit(acme, kind, {"project": project, "issue": inside}[kind], 10, windowKind="lifetime")
    roaming = cast.in_run(acme, agent)
    roaming.post(f"/issues/{inside['id']}/checkout", agentId=agent["id"], expectedStatuses=["todo"])

    meter(roaming, micros=100_000)

    assert must_stop(roaming) and refusal(agent, inside) and refusal(agent)
    assert refusal(agent, outside) is None
    paused = acme.api.get(f"/projects/{project['id']}")["pauseReason"]
    assert paused == ("budget" if kind == "project" else None)
    approve(acme)
    assert refusal(agent, inside) is None
    assert acme.api.get(f"/projects/{project['id']}")["pauseReason"] is None


def test_a_runtime_is_handed_what_the_tightest_limit_leaves(acme):
    agent = acme.hire(heartbeat={"maxDailyCostCents": 70}, budgetMonthlyCents=100)
    spend(acme, agent, 30)
    assert remaining_micros(*rows(agent)) == 400_000

    limit(acme, "company", acme.company, 25, windowKind="per_run")

    assert remaining_micros(*rows(agent)) == 250_000


@pytest.mark.parametrize(
    ("cap", "stops_the_run"),
    [({"maxDailyCostCents": 5}, True), ({"maxDailyTokens": 9}, True), ({"maxDailyRuns": 1}, False)],
)
def test_a_daily_cap_holds_until_midnight_and_asks_nobody(acme, cap, stops_the_run):
    agent = acme.hire(heartbeat=cap)
    assert refusal(agent) is None
    run = cast.in_run(acme, agent)

    meter(run, input_tokens=9, micros=50_000)

    assert (must_stop(run), waiting(acme)) == (stops_the_run, [])
    assert refusal(agent).until == midnight(today() + timedelta(days=1))
    with next_month():
        assert refusal(agent) is None


def test_an_agent_can_ask_for_more_budget_and_cannot_give_it_to_itself(acme, rival):
    agent = acme.hire(budgetMonthlyCents=100)
    api, path = acme.as_agent(agent), f"/agents/{agent['id']}"
    api.patch(path, 403, budgetMonthlyCents=0)
    api.patch(f"{path}/budgets", 403, budgetMonthlyCents=0)
    policy = {"scopeType": "agent", "scopeId": agent["id"], "amount": 0}
    api.post(f"{acme.path}/budgets/policies", 403, **policy)
    rival.api.post(f"{rival.path}/budgets/policies", 404, **policy)

    ask(acme, api, 50, type="budget_override_required")
    approve(acme)

    assert acme.agent(agent)["budgetMonthlyCents"] == 150


def test_a_tasks_limit_covers_its_sub_tasks_and_what_agents_spin_off(acme):
    agent = acme.hire()
    issue, unrelated = acme.task(agent), acme.task(agent)
    earlier = acme.task(parentId=issue["id"])
    limit(acme, "issue", issue, 10, windowKind="lifetime")
    later = acme.task(parentId=earlier["id"])
    spun_off = cast.in_run(acme, agent, issue).post(f"{acme.path}/issues", title="Same work")
    acme.api.patch(f"/issues/{later['id']}", parentId=None)

    for each, cents in [(earlier, 3), (later, 3), (unrelated, 50), (spun_off, 4)]:
        assert refusal(agent, issue) is None
        spend(acme, agent, cents, issueId=each["id"])

    assert all(refusal(agent, each) for each in (issue, earlier, later, spun_off))
    assert (refusal(agent, unrelated), len(waiting(acme))) == (None, 1)


def test_an_agent_cannot_take_work_out_of_a_limited_project(acme):
    project, other = (acme.api.post(f"{acme.path}/projects", name=name) for name in "ab")
    agent = acme.hire()
    issue = acme.task(agent, projectId=project["id"])
    limit(acme, "project", project, 10)
    run = cast.in_run(acme, agent, issue)

    run.patch(f"/issues/{issue['id']}", 403, projectId=None)
    run.post(f"{acme.path}/issues", 403, title="Elsewhere", projectId=other["id"])

    assert run.post(f"{acme.path}/issues", title="Nowhere")["projectId"] == project["id"]
    acme.api.patch(f"/issues/{issue['id']}", projectId=other["id"])
