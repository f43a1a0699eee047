"""Each real program, through a real server and confined, against the mock model."""

import re
import shlex
import shutil
import time
from pathlib import Path

import psutil
import pytest

from companies.vault.concealment import RUN_TOKEN_START
from tests.runtimes.real.rigs import GATEWAYS, KEY, LOCAL, PING_SERVER
from tests.support.api import until

pytestmark = [pytest.mark.real_runtimes, pytest.mark.timeout(900)]

FINISH = (
    'curl -sS -o /dev/null -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" '
    '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json" '
    """-d '{"status":"done","comment":"Written."}'"""
)
ONE_CALL = {"inputTokens": 1000, "cachedInputTokens": 200, "outputTokens": 40}
# The mock's tokens at the price that genai-prices has for each rig's model.
ONE_CALL_USD = {"codex": 0.0063, "gemini": 0.00183, "hermes": 0.00242}
SONNET_USD = 0.0038475
EVERY = [*LOCAL, *GATEWAYS]


def each(names, *, but=()):
    chosen = [name for name in names if name not in but]
    return pytest.mark.parametrize("rig", chosen, indirect=True)


def ended(office, agent, number=1):
    run = office.nth_run(agent, number)
    return until(lambda: (row := office.run(run))["finishedAt"] and row, 150)


def succeeded(office, agent, number=1):
    run = ended(office, agent, number)
    assert (run["status"], run["error"]) == ("succeeded", None), office.log(run)[-3000:]
    return run


def price(rig):
    return ONE_CALL_USD.get(rig.name.partition("_")[0], SONNET_USD)


def assert_booked_what_the_mock_served(run, rig, calls):
    usage = run["usageJson"]
    assert len(rig.model.requests()) == calls
    assert {kind: usage[kind] for kind in ONE_CALL} == {k: n * calls for k, n in ONE_CALL.items()}
    assert usage["costUsd"] == pytest.approx(price(rig) * calls, abs=5e-6)


def finishing(rig):
    """A gateway's model reads the run's variables in its instructions. So does this script."""
    if rig.name in LOCAL:
        return {"shell": FINISH}
    told = f"grep -oE 'PAPERCLIP_[A-Z_]+=[A-Za-z0-9:/._-]+' {shlex.quote(str(rig.model.log))}"
    script = rig.folder / "finish.sh"
    script.write_text(f"export $({told})\n{FINISH}\n")
    return {"shell": f"sh {script}"}


@each(EVERY)
def test_it_finishes_a_task_then_resumes_and_books_only_its_own_tokens(office, rig, hire):
    rig.model.script(finishing(rig), {"say": "All done."})
    agent = hire(instructions="Always sign as Marigold.")
    issue = office.task(agent, title="Write the welcome card", description="環 " * 1000)

    first = succeeded(office, agent)

    assert office.issue(issue)["status"] == "done", office.log(first)[-3000:]
    assert first["resultJson"]["summary"] == "All done."
    assert_booked_what_the_mock_served(first, rig, calls=2)
    kinds = [e["eventType"] for e in office.api.get(f"/heartbeat-runs/{first['id']}/events")]
    told = [kind for kind in kinds if kind not in ("lifecycle", "notice")]
    assert told == ["tool_call", "tool_result", "message"]
    assert "Write the welcome card" in rig.model.requests()[0]
    assert "Always sign as Marigold." in rig.model.requests()[0]
    if rig.name == "droid_local":  # it resumes through Factory's own service
        return

    rig.model.script({"shell": "true"}, finishing(rig), {"say": "Warmer."})
    office.comment(issue, "Make it warmer.")
    second = succeeded(office, agent, 2)

    assert second["sessionIdBefore"] == first["sessionIdAfter"] is not None
    assert_booked_what_the_mock_served(second, rig, calls=3)
    for words in ("All done.", "Make it warmer.", "Always sign as Marigold."):
        assert words in rig.model.requests()[0]


@each(EVERY)
def test_it_is_stopped_at_its_budget_in_mid_run(office, rig, hire):
    rig.model.script({"shell": "echo again", "delay": 2})
    agent = hire(budgetMonthlyCents=1)
    office.task(agent)

    run = ended(office, agent)
    asked = len(rig.model.requests())
    time.sleep(4)

    assert (run["status"], run["errorCode"]) == ("cancelled", "budget_spent")
    assert 0.01 <= run["usageJson"]["costUsd"] <= 0.01 + 2 * price(rig)
    assert len(rig.model.requests()) == asked <= 0.01 / price(rig) + 3


@each(LOCAL)
def test_it_has_its_skills_and_both_kinds_of_mcp_server_and_leaves_no_token(
    office, server, rig, hire
):
    office.api.post(
        f"{office.path}/skills",
        name="Folding",
        description="Fold a paper crane.",
        markdown="Crease.",
    )
    finish = {"tool": "finish", "input": {"comment": "Folded."}}
    rig.model.script({"tool": "ping"}, finish, {"say": "Done."})
    own = PING_SERVER | {"env": {"WORD": "marigold"}}
    agent = hire({"mcpServers": {"own": own}}, desiredSkills=["folding"])
    issue = office.task(agent)

    run = succeeded(office, agent)

    first, *_, last = rig.model.requests()
    assert "Fold a paper crane." in first
    assert "pong-marigold" in last, office.log(run)[-3000:]
    assert office.issue(issue)["status"] == "done", office.log(run)[-3000:]
    until(lambda: not list((server.home / "tmp").iterdir()))
    for path in filter(Path.is_file, (server.home / "companies" / office.id).rglob("*")):
        assert not re.search(f"{KEY}|{RUN_TOKEN_START}".encode(), path.read_bytes()), path


@each(LOCAL, but=["droid_local"])
def test_a_lost_session_is_replaced_by_a_fresh_one(office, server, rig, hire):
    rig.model.script({"say": "Hello."})
    agent = hire()
    office.wake(agent)
    first = succeeded(office, agent)

    shutil.rmtree(server.home / "companies" / office.id / "agents" / agent["id"] / "home")
    office.wake(agent)

    assert ended(office, agent, 2)["errorCode"] == "session"
    assert succeeded(office, agent, 3)["sessionIdAfter"] not in (None, first["sessionIdAfter"])


@each(EVERY)
def test_cancelling_ends_its_shell_command_too(office, rig, hire):
    marker = f"sleep 3{time.time_ns() % 10**6}"

    def sleepers():
        found = psutil.process_iter(["cmdline"])
        return [p for p in found if " ".join(p.info["cmdline"] or []) == marker]

    rig.model.script({"shell": marker}, {"say": "Woke up."})
    agent = hire({"graceSec": 2})
    run = office.wake(agent)
    until(sleepers, 120)

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert ended(office, agent)["status"] == "cancelled"
    until(lambda: not sleepers())


@each(EVERY)
def test_the_set_up_test_passes_and_then_names_a_refused_key_as_a_run_does(office, rig, hire):
    path = f"{office.path}/adapters/{rig.name}/test-environment"
    rig.model.script({"say": "OK"})
    checks = office.api.post(path, adapterConfig=rig.config)["checks"]
    passed = [check["code"] for check in checks if check["level"] == "info"]
    assert passed == ["command", "login", "folder", "model"], checks

    rig.model.script({"status": 401})
    checks = office.api.post(path, adapterConfig=rig.config)["checks"]
    office.wake(agent := hire())

    assert [check["code"] for check in checks if check["level"] == "error"] == ["login"], checks
    assert ended(office, agent)["errorCode"] == "login"
