import pytest

from tests.support.api import until
from tests.support.claude_stub import claude_stub
from tests.support.office import FINISH, HOLD, python, sh


def alerts(office, kind):
    return [row for row in office.actions("alert.raised") if row["details"]["kind"] == kind]


def started(runs):
    return [run for run in runs if run["startedAt"]]


def test_an_agents_own_writes_never_wake_it(office, settle):
    agent = office.hire(
        python(f"""
        mention = f"@Narcissus [@Narcissus](agent://{{me}})"
        api.post(task + "/comments", body=mention)
        {FINISH}
        api.post(task + "/comments", body=mention)
        api.post(task + "/comments", body=mention, reopen=True)
        {FINISH}
        api.patch(task, reopen=True, comment=mention)
        api.patch(task, status="backlog")
        api.patch(task, status="todo", assigneeAgentId=me)
        api.post(f"/agents/{{me}}/wakeup", reason="again", payload={{"issueId": task[8:]}})
        {FINISH}
        for other in api.get(company + "/issues?status=done"):
            path = "/issues/" + other["id"]
            api.patch(path, assigneeAgentId=me, comment=mention)
            api.patch(path, reopen=True)
            api.post(path + "/comments", body=mention)
            api.patch(path, status="done")
        """),
        name="Narcissus",
    )
    office.task(status="done")
    issue = office.task(agent)
    office.nth_run(agent)
    assert [run["status"] for run in settle(office)] == ["succeeded"]

    office.comment(issue, "Once more, please.")

    office.nth_run(agent, 2)
    assert len(settle(office)) == 2


def test_a_sub_task_that_an_agent_gives_itself_wakes_it(office, settle):
    agent = office.hire(
        python(f"""
        if reason == "issue_assigned" and not api.get(task)["parentId"]:
            api.post(company + "/issues", title="Part", parentId=task[8:], assigneeAgentId=me)
        else:
            {FINISH}
        """)
    )
    issue = office.task(agent)

    until(lambda: office.issue(issue)["status"] == "done")

    reasons = [run["contextSnapshot"]["wakeReason"] for run in settle(office)]
    assert reasons == ["issue_assigned", "issue_assigned", "issue_children_completed"]


PASS_ON = {
    "mention": 'api.post(task + "/comments", body="Your turn, @" + os.environ["NEXT"])',
    "reassignment": """
        staff = {agent["name"]: agent["id"] for agent in api.get(company + "/agents")}
        api.patch(task, assigneeAgentId=staff[os.environ["NEXT"]])
        """,
}


@pytest.mark.parametrize(
    ("how", "ring"), [("mention", "AB"), ("mention", "ABC"), ("reassignment", "AB")]
)
def test_a_chain_of_agents_ends_tells_a_person_once_and_restarts_on_a_reply(
    office, settle, how, ring
):
    office.api.patch(office.path, maxUnattendedWakes=4)
    agents = [
        office.hire(python(PASS_ON[how], env={"NEXT": f"Ring{following}"}), name=f"Ring{name}")
        for name, following in zip(ring, ring[1:] + ring[0], strict=True)
    ]
    issue = office.task(agents[0] if how == "reassignment" else None)
    if how == "mention":
        office.comment(issue, "Begin, @RingA")

    runs = settle(office, held=1)

    assert len(started(runs)) == 4
    assert f"Reply on {issue['identifier']}" in runs[-1]["waitingReason"]
    assert len(alerts(office, "loop")) == 1

    office.comment(issue, "Go on.")
    until(lambda: len(started(office.runs())) == 8)


def test_the_limit_is_twelve_unless_changed(office):
    assert office.company["maxUnattendedWakes"] == 12


def test_inventing_new_tasks_does_not_reset_the_loop_breaker(office, settle):
    agent = office.hire(
        python(f"""
        api.post(company + "/issues", title=os.urandom(8).hex(), assigneeAgentId=me)
        {FINISH}
        """)
    )
    office.task(agent)

    runs = settle(office, held=1)

    assert len(started(runs)) == 9
    assert len(alerts(office, "loop")) == 1


def test_an_agent_cannot_wake_itself_for_ever(office, settle):
    office.api.patch(office.path, maxUnattendedWakes=3)
    agent = office.hire(python('api.post(f"/agents/{me}/wakeup", reason="again")'))
    office.wake(agent)

    assert len(started(settle(office, held=1))) == 4
    assert len(alerts(office, "loop")) == 1


def test_a_failure_that_cannot_mend_itself_gives_one_run_and_one_notice(
    server, office, tmp_path, settle
):
    stub = claude_stub(tmp_path, 'result("Credit balance is too low", 400); sys.exit(1)')
    agent = office.hire(**stub)
    office.task(agent)
    assert office.ended(office.nth_run(agent))["errorCode"] == "billing"

    server.shell("from runs.engine.tasks import sweep\nfor _ in range(100): sweep()")

    assert len(settle(office)) == 1
    assert len(office.api.get(f"{office.path}/issues")) == 1
    assert len(alerts(office, "run_failed")) == 1


def test_a_task_left_in_progress_gets_one_nudge_and_then_goes_to_a_person(office, settle):
    agent = office.hire(sh("true"))
    office.task(agent)

    until(lambda: alerts(office, "stalled"))

    reasons = [run["contextSnapshot"]["wakeReason"] for run in settle(office)]
    assert reasons == ["issue_assigned", "issue_left_unfinished"]


def test_nothing_follows_a_persons_stop(office, settle):
    agent = office.hire(sh(HOLD), {"enabled": True, "intervalSec": 1})
    issue = office.task(agent)
    run = office.printed(office.nth_run(agent), "holding")

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert [row["status"] for row in settle(office)] == ["cancelled"]
    assert office.issue(issue)["status"] == "in_progress"
    assert office.actions("alert.raised") == []
