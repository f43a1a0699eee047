import json

import pytest

from agents.approvals.models import Approval
from agents.staff.models import Agent
from agents.wakes.models import Wake
from companies.org.models import Member
from tests.support import cast
from tests.support.money import Desk, ask, spend, summary, waiting
from tests.support.office import sh


def reviewer(office, name="rita", most_cents=None):
    api = cast.person(name, office, "reviewer")
    limit = most_cents and most_cents * 10_000
    Member.objects.filter(user=api.user).update(approval_limit_micros=limit)
    return api


def act(api, approval, action, expect=None, **body):
    return api.post(f"/approvals/{approval['id']}/{action}", expect, **body)


def hire(office, api, expect=None, **fields):
    return api.post(f"{office.path}/agent-hires", expect, **{"name": "New"} | fields)


def boss(office, **fields):
    permissions = {"canCreateAgents": True} | fields.pop("permissions", {})
    return office.as_agent(office.hire(permissions=permissions, **fields))


@pytest.mark.parametrize(
    ("action", "status"),
    [
        ("approve", "approved"),
        ("reject", "rejected"),
        ("request-revision", "revision_requested"),
        ("withdraw", "cancelled"),
    ],
)
def test_every_outcome_wakes_the_requester_once_on_its_task(acme, action, status):
    agent = acme.hire()
    issue = acme.task(agent)
    approval = ask(acme, acme.as_agent(agent), issueIds=[issue["id"]])

    for _ in range(2):
        act(acme.api, approval, action, decisionNote="Because")

    (wake,) = Wake.objects.filter(reason=f"approval_{status}")
    assert (str(wake.issue_id), wake.context["issueIds"]) == (issue["id"], [issue["id"]])
    assert (wake.context["approvalStatus"], wake.context["decisionNote"]) == (status, "Because")


def test_approved_spend_is_booked_once_to_the_requester_and_its_task(acme):
    agent = acme.hire()
    issue = acme.task(agent)
    payload = {"title": "Ads", "amountUsd": 450.10}
    approval = ask(acme, acme.as_agent(agent), payload=payload, issueIds=[issue["id"]])
    assert (approval["amountCents"], summary(acme)["spendCents"]) == (45_010, 0)
    act(acme.api, approval, "approve", 422, amountCents=1)

    for _ in range(2):
        act(acme.api, approval, "approve")

    assert acme.agent(agent)["spentMonthlyCents"] == 45_010
    assert acme.api.get(f"/issues/{issue['id']}/cost-summary")["costCents"] == 45_010


@pytest.mark.parametrize("amount", [-1, "450", True, 1e300, [4]])
def test_an_amount_that_is_not_one_is_refused(acme, amount):
    assert "amountCents" in ask(acme, acme.api, None, 400, payload={"amountCents": amount})["error"]


def test_a_stale_page_approves_nothing_and_the_new_one_shows_both_versions(acme, owner):
    api, desk = acme.as_agent(acme.hire()), Desk(owner)
    first = ask(acme, api, 4500)
    assert "reason" in desk.decide(first, "revision_requested")["error"]
    desk.decide(first, "revision_requested", note="Which one?")
    act(acme.as_agent(acme.hire()), first, "resubmit", 403)
    second = act(api, first, "resubmit", payload={"title": "<b>tea</b>"}, amountCents=45_000)

    assert "changed after you opened it" in desk.decide(first, "approved")["error"]
    act(owner, first, "approve", 409, version=1)

    assert summary(acme)["spendCents"] == 0
    page = desk.read(f"approvals/approval/{first['id']}/change/")
    assert all(part in page for part in ("$45.00", "$450.00", "Which one?", "&lt;b&gt;tea"))
    desk.decide(second, "approved")
    assert summary(acme)["spendCents"] == 45_000


def test_a_reviewer_decides_up_to_a_limit_and_changes_no_agent(acme):
    rita, agent = reviewer(acme, most_cents=10_000), acme.hire(budgetMonthlyCents=100_000)
    api, path = acme.as_agent(agent), f"/agents/{agent['id']}"

    act(rita, ask(acme, api, 10_000), "approve")
    assert "$100.00" in act(rita, ask(acme, api, 10_001), "approve", 403)["error"]
    act(rita, hire(acme, boss(acme))["approval"], "approve", 403)
    for cents, status in [(110_001, 403), (0, 403), (110_000, 200), (50_000, 200)]:
        rita.patch(f"{path}/budgets", status, budgetMonthlyCents=cents)
    policy = {"scopeType": "agent", "scopeId": agent["id"], "amount": 50_000}
    rita.post(f"{acme.path}/budgets/policies", 403, hardStopEnabled=False, **policy)
    rita.patch(path, 403, title="Mine")
    rita.post(f"{path}/pause", 403)


def test_a_manager_or_viewer_cannot_raise_a_budget_through_its_request(acme):
    spend(acme, acme.hire(budgetMonthlyCents=5), 5)

    for role in ("manager", "viewer"):
        act(cast.person(role, acme, role), waiting(acme)[0], "approve", 403)


def test_nobody_decides_their_own_request_unless_nobody_else_could(acme, owner):
    reviewer(acme, most_cents=100)

    act(owner, ask(acme, owner, 101), "approve")
    in_agents_name = ask(acme, owner, 100, requestedByAgentId=acme.hire()["id"])

    assert "rita" in act(owner, in_agents_name, "approve", 403)["error"]


def test_the_true_asker_and_decider_are_recorded(acme, owner):
    api, rita = acme.as_agent(acme.hire()), reviewer(acme)
    ask(acme, api, None, 403, requestedByAgentId=acme.hire()["id"])
    approval = ask(acme, api)
    act(api, approval, "approve", 403)
    act(api.using(None), approval, "approve", 401)

    decided = act(rita, approval, "approve", decidedByUserId=owner.user.pk)

    assert decided["decidedByUserId"] == str(rita.user.pk)


def test_another_companys_request_is_as_good_as_missing(acme, rival):
    approval = ask(acme, acme.api, 5)
    spend(acme, acme.hire(budgetMonthlyCents=1), 1)
    incident = waiting(acme)[0]["payload"]["incidentId"]

    act(rival.api, approval, "approve", 404)
    rival.api.post(f"/issues/{rival.task()['id']}/approvals", 404, approvalId=approval["id"])
    rival.api.post(f"{rival.path}/budget-incidents/{incident}/resolve", 404, action="keep_paused")
    ask(rival, rival.api, None, 404, issueIds=[acme.task()["id"]])
    page = Desk(rival.api).get(f"/admin/approvals/approval/{approval['id']}/change/")

    assert page.status_code == 404


def test_a_hire_with_its_own_command_waits_for_the_operator_and_shows_no_secret(acme, owner):
    acme.api.patch(acme.path, agentsHireWithoutApproval=True)
    config = sh("touch marker", env={"API_KEY": "marker-secret-123"})
    partner = cast.person("partner", acme, "owner")
    partner.post(f"{acme.path}/agents", 403, name="Direct", adapterConfig=config)

    made = hire(acme, boss(acme), adapterConfig=config)

    page = Desk(owner).read(f"approvals/approval/{made['approval']['id']}/change/")
    assert "touch marker" in page
    assert "marker-secret" not in page + json.dumps([made, Approval.objects.get().payload])
    assert "operator" in partner.post(f"/agents/{made['agent']['id']}/approve", 403)["error"]
    assert owner.post(f"/agents/{made['agent']['id']}/approve")["status"] == "idle"
    assert waiting(acme) == []


def test_a_command_slipped_in_on_resubmission_needs_the_operator_too(acme):
    api, rita = boss(acme), reviewer(acme)
    approval = hire(acme, api, budgetMonthlyCents=900)["approval"]
    act(rita, approval, "request-revision")
    changes = {"budgetMonthlyCents": 400, "adapterConfig": sh("true")}

    revised = act(api, approval, "resubmit", payload=approval["payload"] | changes)

    assert (revised["version"], revised["amountCents"], revised["needsOperator"]) == (2, 400, True)
    act(rita, approval, "approve", 403)


def test_an_agent_gives_its_hire_nothing_that_it_lacks(acme):
    acme.api.patch(acme.path, agentsHireWithoutApproval=True)
    api = boss(acme, budgetMonthlyCents=100, permissions={"canAssignTasks": False})
    hire(acme, api, 403, permissions={"canAssignTasks": True})

    within, above, unbounded = (hire(acme, api, budgetMonthlyCents=c) for c in (60, 101, 0))
    again = hire(acme, api, budgetMonthlyCents=60)

    assert (within["approval"], within["agent"]["permissions"]["canAssignTasks"]) == (None, False)
    assert {each["agent"]["status"] for each in (above, unbounded, again)} == {"pending_approval"}


def test_when_hires_need_approval_every_door_waits(acme, owner):
    acme.api.patch(acme.path, requireBoardApprovalForNewAgents=True)
    owner.post(f"{acme.path}/agents", 409, name="Direct")
    made = hire(acme, owner)
    forged = ask(acme, owner, type="hire_agent", payload={"agentId": made["agent"]["id"]})

    act(owner, forged, "approve")
    assert [agent.status for agent in Agent.objects.all()] == ["pending_approval"]
    act(owner, made["approval"], "reject")

    assert acme.agent(made["agent"])["status"] == "terminated"


def test_a_hire_that_was_edited_after_the_page_was_read_is_not_approved(acme, owner):
    made = hire(acme, boss(acme), budgetMonthlyCents=100)
    owner.patch(
        f"/agents/{made['agent']['id']}/permissions", canCreateAgents=True, canAssignTasks=True
    )

    assert "changed" in Desk(owner).decide(made["approval"], "approved")["error"]
    assert waiting(acme)[0]["payload"]["permissions"]["canCreateAgents"]


@pytest.mark.parametrize("ending", [("POST", "/terminate"), ("DELETE", "")])
def test_a_pending_agent_that_goes_takes_its_request_along(acme, ending):
    made = hire(acme, boss(acme), budgetMonthlyCents=100)

    acme.api.call(ending[0], f"/agents/{made['agent']['id']}{ending[1]}", json={})

    assert acme.api.get(f"/approvals/{made['approval']['id']}")["status"] == "cancelled"
    assert Wake.objects.filter(reason="approval_cancelled").count() == 1
    assert "New" in Desk(acme.api).read(f"approvals/approval/{made['approval']['id']}/change/")


def test_a_managers_hire_above_their_personal_limit_waits(acme):
    max_ = cast.person("max", acme, "manager")
    Member.objects.filter(user=max_.user).update(approval_limit_micros=1_000_000)

    waits = [bool(hire(acme, max_, budgetMonthlyCents=c)["approval"]) for c in (100, 101, 0)]

    assert waits == [False, True, True]


def test_a_page_shows_all_that_a_request_says_and_no_key_passes_for_the_real_amount(acme, owner):
    desk, api = Desk(owner), acme.as_agent(acme.hire())

    def page(cents):
        made = ask(acme, api, cents, payload={"title": "Ads", "amount": "about 5 dollars"})
        return desk.read(f"approvals/approval/{made['id']}/change/")

    assert all(part in page(None) for part in ("about 5 dollars", "No money is booked"))
    assert all(part in page(45_000) for part in ("Amount*", "$450.00 is booked"))


def test_a_request_reads_in_words_however_it_is_nested(acme, owner):
    api = acme.as_agent(acme.hire(permissions={"canCreateAgents": True}))
    plan = {"steps": [{"dueDate": "May", "isRisky": True}]}
    timer = {"enabled": True, "intervalSec": 30, "skipTimerWhenNoActionableWork": False}
    hire = {"name": "Bo", "runtimeConfig": {"heartbeat": timer | {"maxDailyCostCents": 500}}}
    requests = [
        ask(acme, api, payload={"title": "Launch", "plan": plan}),
        api.post(f"{acme.path}/agent-hires", **hire)["approval"],
    ]

    said = {
        fact.label: fact.value
        for each in requests
        for fact in Desk(owner)
        .get(f"/admin/approvals/approval/{each['id']}/change/")
        .context["facts"]
    }

    assert said["Plan"] == "Steps:\n   • Due date: May\n      Is risky: Yes"
    assert said["When it works"] == "On a timer, 30 s apart, even with nothing to do"
    assert said["Most spend a day"] == "$5.00" and "Most runs a day" not in said
