import pytest

from agents.issues.models import Issue
from agents.routines import tasks
from agents.wakes.models import Wake
from tests.support import cast
from tests.support.routines import RoutineUnderTest


def test_a_routine_with_no_agent_is_paused_until_it_has_one(acme):
    routine = RoutineUnderTest(acme, assigneeAgentId=None)
    assert routine.row["status"] == "paused"

    assert "Choose an agent" in routine.change(422, status="active")["error"]
    assert "Choose an agent" in routine.run(422)["error"]
    assert (
        routine.change(status="active", assigneeAgentId=routine.agent["id"])["status"] == "active"
    )


def test_a_run_makes_a_task_from_all_of_the_template(acme):
    project = acme.api.post(f"{acme.path}/projects", name="House")
    parent = acme.task()
    routine = RoutineUnderTest(
        acme,
        title="Sweep {{room}}",
        description="{{ times }} times, {{room}}{{note}}",
        variables=[
            {"name": "times", "type": "number", "defaultValue": 2},
            {"name": "note", "required": False},
        ],
        projectId=project["id"],
        parentIssueId=parent["id"],
        priority="high",
    )

    routine.run(variables={"room": "the\n{{times}} attic"})

    (task,) = routine.tasks()
    assert task["title"] == "Sweep the {{times}} attic"
    assert task["description"] == "2 times, the\n{{times}} attic"
    assert (task["projectId"], task["parentId"]) == (project["id"], parent["id"])
    assert (task["priority"], task["originKind"]) == ("high", "routine_execution")
    assert routine.read()["activeIssue"]["id"] == task["id"]


@pytest.mark.parametrize(
    "variable, given, cause",
    [
        ({}, {}, "needs a value"),
        ({}, {"x": "a", "y": "b"}, "“y” is not a blank"),
        ({}, {"x": ["a"]}, "takes one value"),
        ({"type": "number"}, {"x": "nan"}, "must be a number"),
        ({"type": "boolean"}, {"x": "maybe"}, "true or false"),
        ({"type": "date"}, {"x": "2027-02-30"}, "must be a date"),
        ({"type": "select", "options": ["a", "b"]}, {"x": "c"}, "one of: a, b"),
    ],
)
def test_a_wrong_value_is_refused_by_name(acme, variable, given, cause):
    routine = RoutineUnderTest(acme, variables=[{"name": "x"} | variable])

    assert cause in routine.run(422, variables=given)["error"]
    assert routine.history() == []


def test_a_schedule_needs_a_standard_value_for_every_blank(acme):
    blank = RoutineUnderTest(acme, title="Sweep {{room}}")
    assert (
        "“room” needs a standard" in blank.add("schedule", 422, cronExpression="0 9 * * *")["error"]
    )

    scheduled = RoutineUnderTest(acme)
    scheduled.schedule("0 9 * * *")
    scheduled.change(422, title="Sweep {{room}}")
    assert scheduled.read()["title"] == "Sweep"


@pytest.mark.parametrize(
    "policy, second",
    [
        ("coalesce_if_active", "coalesced"),
        ("skip_if_active", "skipped"),
        ("always_enqueue", "issue_created"),
    ],
)
@pytest.mark.parametrize("is_running", [False, True])
def test_the_same_work_while_the_first_waits_or_runs_follows_the_policy(
    acme, policy, second, is_running
):
    routine = RoutineUnderTest(acme, concurrencyPolicy=policy)
    first = routine.run()
    if is_running:
        cast.in_run(acme, routine.agent, {"id": first["linkedIssueId"]})

    again = routine.run()

    assert again["status"] == second
    assert (again["linkedIssueId"] == first["linkedIssueId"]) == (second != "issue_created")
    assert routine.run(payload={"other": "work"})["status"] == "issue_created"


@pytest.mark.parametrize("status, outcome", [("done", "completed"), ("cancelled", "failed")])
def test_a_closed_task_ends_its_run_and_makes_way_for_the_next(acme, status, outcome):
    routine = RoutineUnderTest(acme)
    acme.api.patch(f"/issues/{routine.run()['linkedIssueId']}", status=status)

    routine.run()

    assert [each["status"] for each in routine.history()] == [outcome, "issue_created"]


def test_a_repeated_key_gives_the_first_run_again(acme):
    routine = RoutineUnderTest(acme, concurrencyPolicy="always_enqueue")

    assert routine.run(idempotencyKey="k")["id"] == routine.run(idempotencyKey="k")["id"]
    assert len(routine.tasks()) == 1


def test_a_person_can_try_a_paused_routine_but_not_an_archived_one(acme):
    routine = RoutineUnderTest(acme, status="paused")
    trigger = routine.add("api")["trigger"]

    routine.run(409, source="api", triggerId=trigger["id"])
    assert routine.run()["source"] == "manual"
    routine.change(status="archived")
    routine.run(409)


def test_a_setting_of_another_kind_of_trigger_is_refused(acme):
    routine = RoutineUnderTest(acme)

    assert "no cronExpression" in routine.add("api", 400, cronExpression="0 9 * * *")["error"]
    assert "needs cronExpression" in routine.add("schedule", 400)["error"]


def test_another_company_finds_nothing_and_can_lend_nothing(acme, rival):
    routine = RoutineUnderTest(acme)
    trigger = f"/routine-triggers/{routine.add('webhook')['trigger']['id']}"

    for path in (routine.path, f"{routine.path}/runs"):
        rival.api.get(path, 404)
    for path in (f"{routine.path}/run", f"{routine.path}/triggers", f"{trigger}/rotate-secret"):
        rival.api.post(path, 404)
    rival.api.delete(trigger, 404)
    routine.change(404, assigneeAgentId=rival.hire()["id"])
    routine.run(404, triggerId=RoutineUnderTest(rival).add("api")["trigger"]["id"])


def test_a_viewer_changes_nothing_and_learns_no_webhook_address(acme):
    routine = RoutineUnderTest(acme)
    routine.add("webhook", signingMode="none")
    viewer = cast.person("viewer", acme, "viewer")

    viewer.post(f"{routine.path}/run", 403)
    viewer.patch(routine.path, 403, title="Mine")
    for reader in (viewer, acme.as_agent(routine.agent)):
        assert reader.get(routine.path)["triggers"][0]["publicId"] is None


@pytest.mark.parametrize("size", [1, 8])
def test_listing_more_routines_costs_no_more_queries(acme, size, django_assert_num_queries):
    agent = acme.hire()
    for _ in range(size):
        RoutineUnderTest(acme, agent).schedule("0 9 * * *")

    with django_assert_num_queries(3):  # token, routines, triggers
        assert len(acme.api.get(f"{acme.path}/routines")) == size


def test_a_company_with_routines_can_be_deleted(acme):
    routine = RoutineUnderTest(acme)
    routine.schedule("0 9 * * *")
    routine.run()

    acme.api.delete(acme.path)

    acme.api.get(routine.path, 404)


class TestRoutinesOfAgents:
    @pytest.fixture
    def own(self, acme, clock):
        agent = acme.hire()
        origin = acme.task(agent)
        by = cast.in_run(acme, agent, origin)
        routine = RoutineUnderTest(acme, agent, by, concurrencyPolicy="always_enqueue")
        routine.origin, routine.trigger = origin, routine.schedule("0 * * * *")["id"]
        return routine

    def pass_hours(self, routine, clock, hours):
        for _ in range(hours):
            clock.advance(hours=1)
            tasks.tick(routine.trigger)

    def test_its_tasks_descend_from_the_task_that_the_agent_was_on(self, own, clock):
        self.pass_hours(own, clock, 1)

        made = Issue.objects.get(pk=own.tasks()[0]["id"])
        assert (str(made.root_id), made.chain_depth) == (own.origin["id"], 1)
        assert Wake.objects.get(issue=made).requested_by == "agent"

    def test_it_pauses_at_the_loop_limit_and_only_a_person_resumes_it(self, acme, own, clock):
        acme.api.patch(acme.path, maxUnattendedWakes=3)

        self.pass_hours(own, clock, 5)
        assert (len(own.tasks()), own.read()["status"]) == (3, "paused")
        assert len(acme.actions("alert.raised")) == 1
        own.change(403, status="active")
        own.run(409)

        acme.api.patch(own.path, status="active")
        self.pass_hours(own, clock, 5)
        assert len(own.tasks()) == 6

    def test_catching_up_stops_at_the_loop_limit_too(self, acme, own, clock):
        own.change(catchUpPolicy="enqueue_missed_with_cap")
        clock.advance(hours=30)

        tasks.tick(own.trigger)

        assert len(own.tasks()) == 12

    def test_it_gives_work_to_others_only_while_its_author_may(self, acme, own, clock):
        own.change(assigneeAgentId=acme.hire()["id"])
        acme.api.patch(f"/agents/{own.agent['id']}/permissions", canAssignTasks=False)

        self.pass_hours(own, clock, 1)

        assert [each["status"] for each in own.history()] == ["failed"]

    def test_it_cannot_take_work_out_of_a_project_with_a_budget(self, acme, own, clock):
        limited, free = (acme.api.post(f"{acme.path}/projects", name=name) for name in "AB")
        budget = {"scopeType": "project", "scopeId": limited["id"], "amount": 100}
        acme.api.post(f"{acme.path}/budgets/policies", **budget)
        acme.api.patch(f"/issues/{own.origin['id']}", projectId=limited["id"])
        own.change(projectId=free["id"])

        self.pass_hours(own, clock, 1)

        assert [each["status"] for each in own.history()] == ["failed"]
        assert Issue.objects.count() == 1

    def test_an_agent_opens_no_door_to_the_outside(self, own, tmp_path):
        own.add("webhook", 403)
        own.add("file", 403, folder=str(tmp_path))

    def test_an_agent_may_run_a_persons_routine_as_itself_but_not_change_it(self, acme, own):
        theirs = RoutineUnderTest(acme, own.agent)
        trigger = theirs.schedule("0 9 * * *")
        theirs.api = own.api

        theirs.change(403, title="Mine")
        theirs.add("api", 403)
        own.api.delete(f"/routine-triggers/{trigger['id']}", 403)
        made = Issue.objects.get(pk=theirs.run()["linkedIssueId"])
        assert str(made.root_id) == own.origin["id"]
