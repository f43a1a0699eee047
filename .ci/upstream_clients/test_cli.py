import json
import shlex
import subprocess

import pytest

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def cli(programs, variables, tmp_path):
    """Runs a command and returns its JSON. Any that failed are reported together at the end."""
    failures = []

    def run(line, payload=None, flag="--payload-json", **more):
        arguments = shlex.split(line) + ([flag, json.dumps(payload)] if payload else [])
        done = subprocess.run(
            [programs / "paperclipai", *arguments, "--json"],
            env=variables | more,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            failures.append(f"{line}: {done.stderr[:400]}")
            return None
        return json.loads(done.stdout)

    yield run
    assert not failures, "\n".join(failures)


def test_issues_and_comments(cli, office, in_run):
    issue = cli(f"issue create -C {office.id} --title 'Plan the launch' --priority high")
    name = issue["identifier"]
    assert cli(f"issue update {name} --status todo --comment Ready")["status"] == "todo"
    comment = cli(f"issue comment {name} --body 你好 --resume")
    assert cli(f"issue comments {name} --order desc --limit 1")[0]["id"] == comment["id"]
    assert cli(f"issue comment:delete {name} {comment['id']}")["deletedAt"]
    assert cli(f"issue child:create {name}", {"title": "Part"})["parentId"] == issue["id"]
    assert [row["id"] for row in cli("issue list --status todo --match launch")] == [issue["id"]]
    assert cli(f"issue heartbeat-context {name}")["issue"]["id"] == issue["id"]
    claimed = cli(f"issue checkout {name} --agent-id {in_run['PAPERCLIP_AGENT_ID']}", **in_run)
    assert claimed["status"] == "in_progress"
    assert cli(f"issue release {name}", **in_run)["assigneeAgentId"] is None
    assert (
        cli(f"issue runs {in_run['PAPERCLIP_TASK_ID']}")[0]["runId"] == in_run["PAPERCLIP_RUN_ID"]
    )
    assert cli(f"issue get {name}")["title"] == "Plan the launch"
    cli(f"issue delete {name} --yes")


def test_documents_files_and_questions(cli, office, tmp_path):
    task = office.task()["id"]
    first = cli(f"issue document:put {task} plan --body One")["latestRevisionId"]
    cli(f"issue document:put {task} plan --body Two --base-revision-id {first} --title Plan")
    assert len(cli(f"issue document:revisions {task} plan")) == 2
    cli(f"issue document:restore {task} plan {first}")
    assert cli(f"issue document:get {task} plan")["body"] == "One"
    assert len(cli(f"issue documents {task} --include-system")) == 1
    (tmp_path / "in.txt").write_text("Attached")
    file = cli(f"issue attachment:upload {task} --file in.txt")
    cli(f"issue attachment:download {file['id']} --out out.txt")
    assert (tmp_path / "out.txt").read_text() == "Attached"
    cli(f"issue work-product:create {task}", {"type": "branch", "provider": "git", "title": "b"})
    cli("issue label:create --name Bug --color '#ff0000'")
    question = {"kind": "request_confirmation", "payload": {"version": 1, "prompt": "Go?"}}
    for action, status in (("accept", "accepted"), ("reject", "rejected"), ("cancel", "cancelled")):
        asked = cli(f"issue interaction:create {task}", question)
        assert cli(f"issue interaction:{action} {task} {asked['id']}")["status"] == status


def test_approvals(cli, office, in_run):
    create = f"approval create -C {office.id} --type request_board_approval"
    first, second = (cli(create, {"title": each}, "--payload", **in_run)["id"] for each in "AB")
    cli(f"issue approval:link {in_run['PAPERCLIP_TASK_ID']} {first}")
    cli(f"approval comment {first} --body Why?")
    cli(f"approval request-revision {first} --decision-note Cheaper")
    cli(f"approval resubmit {first}", {"title": "Cheaper"}, "--payload", **in_run)
    assert cli(f"approval approve {first} --decided-by-user-id board")["status"] == "approved"
    assert cli(f"approval reject {second}")["status"] == "rejected"
    assert [row["id"] for row in cli(f"approval list -C {office.id} --status approved")] == [first]


def test_agents_and_the_dashboard(cli, office, in_run):
    assert cli("agent me", **in_run)["id"] == in_run["PAPERCLIP_AGENT_ID"]
    assert cli("agent inbox", **in_run)[0]["id"] == in_run["PAPERCLIP_TASK_ID"]
    fields = {"adapterType": "process", "adapterConfig": {"command": "true"}}
    agent = cli("agent create", {"name": "Writer", "permissions": {}, **fields})["id"]
    assert cli("agent hire", {"name": "Editor", **fields})["agent"]["status"] == "idle"
    for title in ("First", "Second"):
        updated = cli(f"agent update {agent}", {"title": title})
    assert updated["adapterConfig"] == fields["adapterConfig"]
    oldest = cli(f"agent config-revisions {agent}")[-1]["id"]
    assert cli(f"agent config-revision:rollback {agent} {oldest}")["title"] == "First"
    cli(f"agent permissions:update {agent}", {"canCreateAgents": True, "canAssignTasks": True})
    office.api.post(f"{office.path}/skills", name="tidy")
    synced = cli(f"agent skills:sync {agent} --desired-skills tidy --mode add")
    assert synced["desiredSkills"] == ["tidy"]
    cli(f"agent instructions-file:put {agent} --path AGENTS.md --content Write.")
    office.ended(cli(f"agent wake writer -C {office.id} --reason Hello"))
    assert cli(f"agent runtime-state {agent}")["lastRunStatus"] == "succeeded"
    cli(f"agent runtime-state:reset-session {agent}")
    assert cli(f"agent pause {agent}")["status"] == "paused"
    assert cli(f"dashboard get -C {office.id}")["agents"]["paused"] == 1
    assert cli(f"agent resume {agent}")["status"] == "idle"
    assert cli(f"agent terminate {agent}")["status"] == "terminated"
    assert len(cli(f"agent list -C {office.id}")) == 2
    assert cli(f"activity list -C {office.id}")


def test_plans_routines_runs_and_money(cli, office):
    goal = cli(f"goal create -C {office.id} --title Grow")
    assert cli(f"project create -C {office.id} --name Site --goal-ids {goal['id']}")["goals"]
    agent = office.hire()["id"]
    routine = cli("routine create", {"title": "Sweep", "assigneeAgentId": agent})["id"]
    made = cli(f"routine trigger:create {routine}", {"kind": "webhook", "signingMode": "none"})
    fired = cli(f"routine trigger:fire {made['trigger']['publicId']}")
    assert cli(f"routine runs {routine}")[0]["id"] == fired["id"]
    cli(f"routine trigger:delete {made['trigger']['id']}")
    run = office.ended(office.nth_run({"id": agent}))
    assert run["id"] in [row["id"] for row in cli("run live --min-count 9")]
    assert cli(f"run events {run['id']}")
    cli("budget policy:upsert", {"scopeType": "agent", "scopeId": agent, "amount": 500})
    assert cli("budget overview")["policies"][0]["amount"] == 500
    assert cli("cost summary")["spendCents"] == 0
