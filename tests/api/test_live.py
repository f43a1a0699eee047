import json
import subprocess
from contextlib import contextmanager

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support import cast
from tests.support.office import HOLD, Office, sh
from tests.support.programs import program


def socket(server, office, token, query=""):
    url = f"{server.url.replace('http', 'ws')}/api{office.path}/events/ws{query}"
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return connect(url, additional_headers=headers, proxy=None, open_timeout=30)


def frames_until_idle(events):
    frames = [json.loads(events.recv(30))]
    while (frames[-1]["type"], frames[-1]["payload"].get("status")) != ("agent.status", "idle"):
        frames.append(json.loads(events.recv(30)))
    return frames


def test_a_run_is_told_in_every_kind_of_event_and_can_be_replayed(server, office):
    agent = office.hire(sh("echo hello"))
    token = office.as_agent(agent).token
    with socket(server, office, token) as events:
        run = office.wake(agent)
        frames = frames_until_idle(events)

    fields = {
        "activity.logged": "actorType actorId action entityType entityId agentId runId details",
        "heartbeat.run.queued": "runId agentId",
        "heartbeat.run.status": "runId agentId status error",
        "heartbeat.run.log": "runId agentId ts stream chunk",
        "heartbeat.run.event": "runId seq eventType message",
        "agent.status": "agentId status",
    }
    assert {frame["type"] for frame in frames} >= fields.keys()
    for frame in frames:
        assert frame.keys() == {"id", "companyId", "type", "createdAt", "payload"}
        assert frame["payload"].keys() >= set(fields.get(frame["type"], "").split())
        assert frame["payload"].get("runId") in (None, run["id"])
    with socket(server, office, None, f"?token={token}&after={frames[0]['id']}") as events:
        assert frames_until_idle(events) == frames[1:]


def test_a_socket_refuses_strangers(server, office):
    other = Office(server.api, "Other")
    for token in (None, other.as_agent(other.hire()).token):
        with pytest.raises(InvalidStatus, match="403"):
            socket(server, office, token)


@contextmanager
def log_stream(api, run, **headers):
    """Yields the reply, and its events as dictionaries. A comment has the key ""."""

    def events(lines):
        event = {}
        for line in lines:
            if line:
                name, _, event[name] = line.partition(": ")
            else:
                yield from [] if "retry" in event else [event]
                event = {}

    headers["Authorization"] = f"Bearer {api.token}"
    path = f"/api/heartbeat-runs/{run['id']}/log/stream"
    with api.http.stream("GET", path, headers=headers) as reply:
        yield reply, events(reply.iter_lines())


def test_a_log_streams_live_stays_open_and_ends_with_its_run(office):
    run = office.wake(office.hire(sh(HOLD)))
    with log_stream(office.api, run) as (reply, events):
        assert reply.headers["Content-Type"].startswith("text/event-stream")
        assert reply.headers["X-Accel-Buffering"] == "no"
        first = next(event for event in events if "data" in event)
        assert json.loads(first["data"])["chunk"] == "holding\n"
        assert next(events) == {"": "keep-alive"}

        office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

        last = list(events)[-1]
    assert (last["event"], json.loads(last["data"])["status"]) == ("end", "cancelled")


def test_a_stream_resumes_after_its_last_event(office):
    run = office.ended(office.wake(office.hire(sh("seq 1 120000; echo 完"))))
    with log_stream(office.api, run) as (_, events):
        whole = list(events)
    with log_stream(office.api, run, **{"Last-Event-ID": whole[3]["id"]}) as (_, events):
        assert list(events) == whole[4:]

    assert "".join(json.loads(event["data"])["chunk"] for event in whole[:-1]) == office.log(run)
    for wrong in ("7", "x", "9" * 30, "999999999"):
        with log_stream(office.api, run, **{"Last-Event-ID": wrong}) as (reply, _):
            assert reply.status_code == 400


def test_a_stream_ends_when_its_token_does(office):
    run, watcher = office.wake(office.hire(sh(HOLD))), office.hire()
    with log_stream(office.as_agent(watcher), run) as (_, events):
        next(event for event in events if "data" in event)
        office.api.post(f"/agents/{watcher['id']}/terminate")
        assert not [event for event in events if "data" in event]


@pytest.mark.one_database
def test_the_context_names_the_worktree_that_a_run_works_in(office, tmp_path):
    person = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init"], [*person, "commit", "--allow-empty", "-m", "Start"]):
        subprocess.run([program("git"), *words], cwd=tmp_path, check=True, capture_output=True)
    project = office.api.post(f"{office.path}/projects", name="A", workspace={"cwd": str(tmp_path)})
    agent, task = office.hire(sh("pwd; git branch --show-current; " + HOLD)), office.task()
    at = f"/issues/{task['id']}"
    office.api.patch(at, projectId=project["id"])
    assert office.api.get(f"{at}/heartbeat-context")["currentExecutionWorkspace"] is None

    office.api.patch(at, assigneeAgentId=agent["id"])

    log = office.log(office.printed(office.nth_run(agent), "holding"), "stdout")
    place = office.api.get(f"{at}/heartbeat-context")["currentExecutionWorkspace"]
    assert log.splitlines()[-3:-1] == [place["cwd"], place["branchName"]]


def test_a_wake_for_a_running_task_is_skipped_and_its_reason_kept_for_the_next_run(acme):
    agent = acme.hire()
    task = acme.task(agent)
    cast.in_run(acme, agent, task)
    about = {"payload": {"issueId": task["id"]}}
    assert acme.wake(agent, **about) == {"status": "skipped"}

    reply = acme.wake(agent, reason="New figures", **about)

    assert reply["status"] == "skipped"
    waiting = acme.run({"id": reply["followUpRunId"]})
    assert (waiting["status"], waiting["contextSnapshot"]["wakeReason"]) == (
        "queued",
        "New figures",
    )
