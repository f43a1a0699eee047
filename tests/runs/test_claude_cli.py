"""The real Claude Code CLI, confined, against the mock model."""

import json

import pytest

from tests.support.programs import runtime

FINISH = (
    'curl -sS -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" '
    '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json" '
    """-d '{"status":"done","comment":"Written."}'"""
)
ONE_CALL = {"inputTokens": 1000, "cachedInputTokens": 200, "outputTokens": 40}
ONE_CALL_USD = 0.0038475


@pytest.fixture
def claude(office, mock_model):
    def hire(turns, **fields):
        model = mock_model(turns)
        env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key-for-the-mock"}
        config = {"command": runtime("claude"), "model": "claude-sonnet-4-6", "env": env}
        return office.hire(config, adapterType="claude_local", **fields), model

    return hire


def assert_used(run, calls):
    usage = run["usageJson"]
    assert {kind: usage[kind] for kind in ONE_CALL} == {k: n * calls for k, n in ONE_CALL.items()}
    assert usage["costUsd"] == pytest.approx(ONE_CALL_USD * calls, abs=2e-6)


def test_claude_finishes_a_task_then_resumes_and_books_only_its_own_tokens(office, claude):
    turns = [{"shell": FINISH}, {"say": "All done."}] * 2
    agent, model = claude(turns, instructions="Always sign as Marigold.")
    issue = office.task(agent, title="Write the welcome card")

    first = office.ended(office.nth_run(agent))

    assert (first["status"], first["error"]) == ("succeeded", None)
    assert office.issue(issue)["status"] == "done"
    assert first["resultJson"]["summary"] == "All done."
    assert_used(first, calls=2)
    kinds = [
        event["eventType"] for event in office.api.get(f"/heartbeat-runs/{first['id']}/events")
    ]
    assert kinds == ["lifecycle", "tool_call", "tool_result", "message", "lifecycle"]
    asked = model.log.read_text()
    assert "Write the welcome card" in asked and "Always sign as Marigold." in asked

    office.comment(issue, "Make it warmer.")
    second = office.ended(office.nth_run(agent, 2))

    assert second["sessionIdBefore"] == first["sessionIdAfter"] is not None
    assert_used(second, calls=2)
    last_request = json.dumps(json.loads(model.log.read_text().splitlines()[-1])["body"])
    assert "All done." in last_request and "Make it warmer." in last_request


def test_a_reset_session_is_not_resumed(office, claude):
    agent, _model = claude([{"say": "Hello."}])
    first = office.ended(office.wake(agent))

    office.api.post(f"/agents/{agent['id']}/runtime-state/reset-session")
    second = office.ended(office.wake(agent))

    assert second["sessionIdBefore"] is None
    assert second["sessionIdAfter"] not in (None, first["sessionIdAfter"])


def test_a_wrong_key_is_named_and_never_retried(office, claude):
    agent, _model = claude([{"status": 401}])

    run = office.ended(office.wake(agent))

    assert (run["status"], run["errorCode"]) == ("failed", "login")
    assert run["error"].startswith("Claude Code is not signed in on this machine")
    assert office.agent(agent)["status"] == "error"
    assert len(office.runs(agent)) == 1
