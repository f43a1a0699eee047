from tests.support import cast
from tests.support.api import until
from tests.support.office import HOLD, sh


def test_the_stop_switch_ends_runs_and_the_work_resumes_after_it(office):
    agent = office.hire(sh(HOLD))
    office.task(agent)
    run = office.printed(office.nth_run(agent), "holding")

    assert office.api.post(f"{office.path}/pause")["status"] == "paused"

    assert office.ended(run)["errorCode"] == "company_stopped"
    office.api.post(f"/agents/{agent['id']}/wakeup", 409)
    office.api.post(f"{office.path}/resume")
    until(lambda: office.runs(agent)[-1]["status"] == "running")


def test_the_stop_switch_is_for_managers_and_does_not_revive_an_archive(acme):
    acme.as_agent(acme.hire()).post(f"{acme.path}/pause", 403)
    cast.person("manager", acme, "manager").post(f"{acme.path}/pause")
    acme.close()
    acme.api.post(f"{acme.path}/resume", 409)


def test_deleting_an_agent_or_a_project_keeps_the_tasks(acme):
    agent = acme.hire()
    path = f"/agents/{agent['id']}"
    goal = acme.api.post(f"{acme.path}/goals", title="Grow", ownerAgentId=agent["id"])
    project = acme.api.post(f"{acme.path}/projects", name="Site", goalId=goal["id"])
    task = acme.task(agent, projectId=project["id"], status="in_progress")
    own = acme.as_agent(agent)
    own.put("/agents/me/memory/a", value="b")
    own.patch(path, title="Writer")
    own.put(f"/issues/{task['id']}/documents/plan", format="markdown", body="Plan")
    own.post(f"{acme.path}/approvals", type="request_board_approval", payload={"title": "Go"})

    for each in (path, f"/projects/{project['id']}", f"/goals/{goal['id']}"):
        acme.api.delete(each)
        acme.api.get(each, 404)

    left = acme.issue(task)
    assert (left["status"], left["assigneeAgentId"], left["projectId"]) == ("todo", None, None)
    own.get("/agents/me", 401)


def test_a_running_agent_is_not_deleted(acme):
    agent = acme.hire()
    cast.in_run(acme, agent)
    assert "Pause it first" in acme.api.delete(f"/agents/{agent['id']}", 409)["error"]


def test_no_deletion_erases_spend(acme):
    agent, project = acme.hire(), acme.api.post(f"{acme.path}/projects", name="Site")
    goal = acme.api.post(f"{acme.path}/goals", title="Grow")
    cost = {"provider": "p", "model": "m", "costCents": 70, "occurredAt": agent["createdAt"]}
    links = {"agentId": agent["id"], "projectId": project["id"], "goalId": goal["id"]}
    acme.api.post(f"{acme.path}/cost-events", **links, **cost)

    assert "Terminate it" in acme.api.delete(f"/agents/{agent['id']}", 409)["error"]
    for path in (f"/projects/{project['id']}", f"/goals/{goal['id']}"):
        assert acme.api.send("DELETE", path).status_code in (200, 409)

    assert acme.api.get(f"{acme.path}/costs/summary")["spendCents"] == 70


def test_removing_a_candidate_withdraws_the_request_to_hire_it(acme):
    acme.api.patch(acme.path, requireBoardApprovalForNewAgents=True)
    for method, action in (("DELETE", ""), ("POST", "/terminate")):
        hire = acme.api.post(f"{acme.path}/agent-hires", name="Candidate")
        acme.api.call(method, f"/agents/{hire['agent']['id']}{action}")
        assert acme.api.get(f"/approvals/{hire['approval']['id']}")["status"] == "cancelled"
