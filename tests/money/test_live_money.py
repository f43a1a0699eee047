"""Limits and requests against a real server and real processes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.admin.browsing import is_accessible
from tests.support.api import until
from tests.support.money import ask, incidents, limit, spend, summary, waiting
from tests.support.office import FINISH, python, sh

# A model call costs $0.10 and takes a second. It counts that second from when the last call was
# booked, so that a loaded machine slows the stub as much as the supervisor.
SPENDER = """
def call():
    path = "/heartbeat-runs/" + os.environ["PAPERCLIP_RUN_ID"]
    before = api.get(path)["usageJson"]
    report("usage", model="m", inputTokens=10, costUsd=0.10)
    while api.get(path)["usageJson"] == before:
        time.sleep(0.05)
    time.sleep(1)
"""
FOR_EVER = python(SPENDER + "while True: call()")


def is_held(run):
    return "is spent" in (run.get("waitingReason") or "")


def held(office, agent):
    """The queued run that the gate has refused."""

    def probe():
        return [run for run in office.runs(agent) if is_held(run)]

    return until(probe)[0]


def started(office, agent=None):
    return [run for run in office.runs(agent) if run["startedAt"]]


def test_a_run_is_warned_about_then_stopped_in_flight_and_resumes_when_approved(server, office):
    resumed = f"if Path('began').exists(): {FINISH}; sys.exit()\nPath('began').touch()\n"
    agent = office.hire(python(SPENDER + resumed + "while True: call()"), budgetMonthlyCents=50)
    issue = office.task(agent)

    run = office.ended(office.nth_run(agent))

    assert (run["status"], run["errorCode"]) == ("cancelled", "budget_spent")
    assert run["usageJson"]["costUsd"] in (0.5, 0.6) and server.run_processes(run) == []
    assert len(office.actions("budget.soft_threshold_crossed")) == 1
    assert office.agent(agent)["pauseReason"] == "budget"
    (request,) = waiting(office)
    office.api.post(f"/approvals/{request['id']}/approve")
    until(lambda: office.issue(issue)["status"] == "done")


@pytest.mark.parametrize(
    ("model", "limits"),
    [
        ("claude-sonnet-4-5", {"budgetMonthlyCents": 100}),
        ("never-heard-of-it", {"budgetMonthlyCents": 100}),
        ("never-heard-of-it", {"heartbeat": {"maxDailyTokens": 1_000_000}}),
    ],
)
def test_usage_with_no_cost_is_never_free(office, model, limits):
    stub = python(f"report('usage', model={model!r}, inputTokens=5_000_000); time.sleep(60)")

    run = office.ended(office.wake(office.hire(stub, **limits)))

    usage = run["usageJson"]
    assert run["errorCode"] == "budget_spent"
    assert usage["costUsd"] >= 15 if usage["estimated"] else usage["unpriced"]
    assert usage["costUsd"] != 0


def test_ten_agents_woken_at_once_overshoot_by_at_most_a_call_each(office):
    agents = [office.hire(FOR_EVER) for _ in range(10)]
    office.api.patch(f"{office.path}/budgets", budgetMonthlyCents=10)

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(office.task, agents))
    (request,) = until(lambda: waiting(office))
    until(lambda: all(run["status"] not in ("queued", "running") for run in office.runs()))

    runs = started(office)
    assert 10 <= summary(office)["spendCents"] <= 10 + 10 * len(runs)
    assert all(run["startedAt"] <= request["createdAt"] for run in runs)


def test_a_limit_on_each_run_holds_the_task_instead_of_starting_it_over(office):
    agent = office.hire(FOR_EVER)
    limit(office, "agent", agent, 20, windowKind="per_run")
    office.task(agent)

    assert "one run" in held(office, agent)["waitingReason"]

    assert len(started(office)) == 1 and summary(office)["spendCents"] in (20, 30)
    office.api.post(f"/approvals/{waiting(office)[0]['id']}/approve", amountCents=20)
    assert office.ended(office.nth_run(agent, 2))["usageJson"]["costUsd"] in (0.4, 0.5)


def test_no_way_of_starting_gets_past_a_spent_budget(office):
    agent = office.hire(sh("true"), {"enabled": True, "intervalSec": 1}, budgetMonthlyCents=5)
    request = ask(office, office.as_agent(agent))
    spend(office, agent, 5)
    office.api.post(f"/agents/{agent['id']}/resume")

    office.task(agent)
    office.comment(office.task(), f"@{agent['name']} look")
    office.api.post(f"/approvals/{request['id']}/approve")
    office.api.post(f"/agents/{agent['id']}/wakeup", 409)

    until(lambda: sum(map(is_held, office.runs(agent))) == 3)
    resolve = f"{office.path}/budget-incidents/{incidents(office)[0]['id']}/resolve"
    assert started(office) == []
    office.api.post(resolve, action="raise_budget_and_resume", amount=500)
    until(lambda: len(started(office)) >= 3)


def test_the_requester_runs_with_the_outcome_in_its_variables(office):
    agent = office.hire(sh('echo "$PAPERCLIP_APPROVAL_STATUS $PAPERCLIP_LINKED_ISSUE_IDS"'))
    issue = office.task()
    request = ask(office, office.as_agent(agent), issueIds=[issue["id"]])

    office.api.post(f"/approvals/{request['id']}/reject")

    assert office.log(office.ended(office.nth_run(agent))) == f"rejected {issue['id']}\n"


def test_decisions_made_at_once_give_one_outcome(office):
    request = ask(office, office.api, 4500)

    def decide(action):
        return action, office.api.send("POST", f"/approvals/{request['id']}/{action}", json={})

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(decide, ["approve", "reject"] * 4))

    (winner,) = {action for action, reply in replies if reply.status_code == 200}
    assert sorted(reply.status_code for _action, reply in replies) == [200] * 4 + [422] * 4
    assert summary(office)["spendCents"] == (4500 if winner == "approve" else 0)
    assert len(office.actions("approval.approved") + office.actions("approval.rejected")) == 1


@pytest.mark.one_database
def test_a_reviewer_goes_from_sign_in_to_a_decided_request_in_three_clicks(server, office, page):
    request = ask(office, office.as_agent(office.hire(budgetMonthlyCents=100_000)), 45_000)
    server.shell(f"""
from companies.org.models import Member, User
rita = User.objects.create_user("rita", password="correct horse", is_staff=True)
Member.objects.create(company_id="{office.id}", user=rita, role="reviewer")
""")
    page.goto(server.url)
    page.fill("[name=username]", "rita")
    page.fill("[name=password]", "correct horse")

    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Buy a domain").first.click()
    page.get_by_text("If approved as asked, $550.00 is left.").wait_for()
    assert is_accessible(page)
    page.get_by_role("button", name="Approve").click()

    page.get_by_text("Approved: Buy a domain").wait_for()
    assert office.api.get(f"/approvals/{request['id']}")["status"] == "approved"
    assert summary(office)["spendCents"] == 45_000
