import json

from websockets.sync.client import connect

from tests.support.api import until
from tests.support.office import FINISH, HOLD, Office, python, sh


def test_an_assigned_agent_wakes_works_through_the_api_and_leaves_a_record(office):
    agent = office.hire(
        python(f"""
        api.post(task + "/checkout", agentId=me, expectedStatuses=["todo"])
        api.post(task + "/comments", body="On it.")
        print("working"); print("careful", file=sys.stderr)
        report("usage", model="m", inputTokens=70, outputTokens=10, costUsd=0.25)
        report("session", id="talk-1")
        {FINISH}
        """)
    )
    issue = office.task(agent)

    run = office.ended(office.nth_run(agent))

    assert (run["status"], run["exitCode"], run["error"]) == ("succeeded", 0, None)
    assert (run["invocationSource"], run["contextSnapshot"]["issueId"]) == (
        "assignment",
        issue["id"],
    )
    assert run["stdoutExcerpt"].startswith("working\n") and run["stderrExcerpt"] == "careful\n"
    assert office.log(run, "stderr") == "careful\n"
    usage = run["usageJson"]
    assert (usage["inputTokens"], usage["outputTokens"], usage["costUsd"]) == (70, 10, 0.25)
    assert run["sessionIdAfter"] == "talk-1"
    done = office.issue(issue)
    assert (done["status"], done["executionRunId"], done["checkoutRunId"]) == ("done", None, None)
    assert office.agent(agent)["status"] == "idle"


def test_output_reaches_the_socket_while_the_run_is_live_and_can_be_replayed(server, office):
    url = f"ws://127.0.0.1:{server.port}/api{office.path}/events/ws?token={server.token}"

    def first_log_event(socket):
        frames = (json.loads(socket.recv(30)) for _ in range(50))
        return next(frame for frame in frames if frame["type"] == "heartbeat.run.log")

    with connect(url, proxy=None) as socket:
        run = office.wake(office.hire(sh(HOLD)))
        event = first_log_event(socket)

    assert office.run(run)["status"] == "running"
    assert (event["payload"]["runId"], event["payload"]["chunk"]) == (run["id"], "holding\n")
    with connect(f"{url}&after={event['id'] - 1}", proxy=None) as socket:
        assert json.loads(socket.recv(30)) == event


def test_the_prompt_carries_the_task_its_goals_and_the_comments(office):
    vision = office.api.post(f"{office.path}/goals", title="Be the best tea shop")
    goal = office.api.post(f"{office.path}/goals", title="Win subscribers", parentId=vision["id"])
    template = "Hello {{agent.name}} ({{agent.id}}), woken for {{context.wakeReason}}."
    agent = office.hire(sh("cat", promptTemplate=template), name="Ada")
    issue = office.task(title="Write the card", description="Fifty words.", goalId=goal["id"])
    office.comment(issue, "Keep it warm.")

    office.api.patch(f"/issues/{issue['id']}", assigneeAgentId=agent["id"])

    prompt = office.log(office.ended(office.nth_run(agent)))
    assert prompt.startswith(f"Hello Ada ({agent['id']}), woken for issue_assigned.")
    for part in ("Write the card", "Fifty words.", "Keep it warm.", "Win subscribers", "best tea"):
        assert part in prompt


def test_a_run_is_given_its_context_as_variables(office):
    agent = office.hire(python("print(json.dumps(dict(os.environ)))", env={"FLAVOUR": "mint"}))
    issue = office.task()
    comment = office.comment(issue, f"@{agent['name']} a view?")

    run = office.ended(office.nth_run(agent))

    env = json.loads(office.log(run))
    assert env["FLAVOUR"] == "mint"
    assert (env["PAPERCLIP_TASK_ID"], env["PAPERCLIP_RUN_ID"]) == (issue["id"], run["id"])
    assert env["PAPERCLIP_WAKE_REASON"] == "issue_comment_mentioned"
    assert env["PAPERCLIP_WAKE_COMMENT_ID"] == comment["id"]
    payload = json.loads(env["PAPERCLIP_WAKE_PAYLOAD_JSON"])
    assert [row["body"] for row in payload["comments"]] == [comment["body"]]


def test_a_run_token_dies_with_its_run(office, tmp_path):
    agent = office.hire(sh(f'printf %s "$PAPERCLIP_API_KEY" > {tmp_path}/token; {HOLD}'))
    run = office.printed(office.wake(agent), "holding")
    api = office.api.using((tmp_path / "token").read_text())
    assert api.get("/agents/me")["id"] == agent["id"]

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")
    office.ended(run)

    api.get("/agents/me", 401)


def test_a_missing_command_or_folder_fails_the_run_with_its_cure(office):
    no_command = office.ended(office.wake(office.hire({"command": "no-such-program"})))
    no_folder = office.ended(office.wake(office.hire(sh("true", cwd="/no/such/folder"))))

    assert (no_command["status"], no_command["errorCode"]) == ("failed", "missing_command")
    assert "no-such-program was not found. Install it" in no_command["error"]
    assert (no_folder["status"], no_folder["errorCode"]) == ("failed", "missing_folder")
    assert "/no/such/folder does not exist. Create it" in no_folder["error"]


def test_the_demo_company_gets_its_work_done_without_a_model(new_server):
    api = new_server().start("--demo").api
    (company,) = api.get("/companies")
    office = Office(api, existing=company)

    until(lambda: api.get(f"{office.path}/dashboard")["tasks"]["done"] == 6, 60)

    assert all("(scripted)" in agent["title"] for agent in api.get(f"{office.path}/agents"))
    assert {office.ended(run)["status"] for run in office.runs()} == {"succeeded"}
