import pytest

from tests.support.api import until
from tests.support.office import FINISH, HOLD, python, sh

ENDINGS = ["success", "failure", "cancel", "reassignment", "kill"]


def end(how, server, office, run, issue, signal_file):
    if how in ("success", "failure"):
        signal_file.write_text("0" if how == "success" else "3")
    elif how == "cancel":
        office.api.post(f"/heartbeat-runs/{run['id']}/cancel")
    elif how == "reassignment":
        office.api.patch(f"/issues/{issue['id']}", assigneeAgentId=None, status="todo")
    elif how == "kill":
        for process in server.run_processes(run):
            process.kill()
        signal_file.write_text("0")


@pytest.mark.parametrize("how", ENDINGS)
def test_however_a_run_ends_its_lock_ends_and_whoever_waited_runs_once(
    server, office, tmp_path, settle, how
):
    code = tmp_path / "code"
    script = f'echo holding; until [ -s {code} ]; do sleep 0.1; done; exit "$(cat {code})"'
    holder = office.hire(sh(script))
    waiter = office.hire(sh("true"))
    issue = office.task(holder)
    run = office.printed(office.nth_run(holder), "holding")
    office.as_agent(holder, run).post(f"/issues/{issue['id']}/comments", body=f"@{waiter['name']}?")
    assert "Waiting for the run on" in until(lambda: office.nth_run(waiter)["waitingReason"])

    end(how, server, office, run, issue, code)

    assert office.ended(office.nth_run(waiter))["status"] == "succeeded"
    assert len(settle(office, waiter)) == 1
    assert office.issue(issue)["executionRunId"] is None

    office.api.patch(f"/agents/{waiter['id']}", adapterConfig=python(FINISH))
    office.api.patch(f"/issues/{issue['id']}", assigneeAgentId=waiter["id"])
    until(lambda: office.issue(issue)["status"] == "done")


def test_a_run_that_hands_its_task_on_and_lingers_is_stopped_as_a_success(office):
    finisher = office.hire(python(FINISH))
    agent = office.hire(
        python(f"api.patch(task, assigneeAgentId='{finisher['id']}'); time.sleep(120)")
    )
    issue = office.task(agent)

    run = office.ended(office.nth_run(agent))

    assert (run["status"], run["error"]) == ("succeeded", None)
    until(lambda: office.issue(issue)["status"] == "done")


def test_a_pause_stops_the_run_and_resuming_takes_the_work_up_again(office, settle):
    agent = office.hire(sh(f"cat; {HOLD}"))
    first, second = office.task(agent, priority="high"), office.task(agent, priority="low")
    run = office.printed(office.nth_run(agent), "holding")

    office.api.post(f"/agents/{agent['id']}/pause")

    assert office.ended(run)["errorCode"] == "agent_paused"
    office.comment(first, f"@{agent['name']} hello?")
    office.api.post(f"/agents/{agent['id']}/wakeup", 409)
    assert [row["id"] for row in settle(office) if row["startedAt"]] == [run["id"]]

    office.api.post(f"/agents/{agent['id']}/resume")

    live = lambda: {r["issueId"]: r for r in office.api.get(f"{office.path}/live-runs")}  # noqa: E731
    until(lambda: live().get(second["id"], {}).get("waitingReason"))
    resumed = office.printed(live()[first["id"]], "holding")
    assert "The agent was paused." in office.log(resumed) and "hello?" in office.log(resumed)
    assert live()[second["id"]]["status"] == "queued"


def test_stopping_the_company_stops_every_run_until_it_is_started_again(office, settle):
    agents = [office.hire(sh(HOLD)) for _ in range(2)]
    runs = [office.printed(office.wake(agent), "holding") for agent in agents]

    office.api.patch(office.path, status="paused")

    assert {office.ended(run)["errorCode"] for run in runs} == {"company_stopped"}
    assert len(settle(office)) == 2
    office.api.patch(office.path, status="active")
    for agent in agents:
        office.printed(office.nth_run(agent, 2), "holding")
