"""Each real program, through a real server and confined, against the mock model."""

import re
import shlex
import shutil
import time

import httpx
import psutil
import pytest

from companies.vault.concealment import RUN_TOKEN_START
from tests.runtimes.real.rigs import (
    GATEWAY_KEY,
    GATEWAYS,
    KEY,
    LOCAL,
    PING_SERVER,
    SAVED_KEY,
    SAVED_LOGINS,
)
from tests.support.api import until

pytestmark = [pytest.mark.real_runtimes, pytest.mark.one_database, pytest.mark.timeout(900)]

FINISH = (
    'curl -sS -o /dev/null -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" '
    '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json" '
    """-d '{"status":"done","comment":"Written."}'"""
)
ONE_CALL = {"inputTokens": 1000, "cachedInputTokens": 200, "outputTokens": 40}
# The mock's tokens at the price that genai-prices has for each rig's model.
ONE_CALL_USD = {"codex": 0.0063, "gemini": 0.00183, "hermes": 0.00242}
SONNET_USD = 0.0038475
SKILL = {"name": "Folding", "description": "Fold a paper crane.", "markdown": "Crease."}
# These show the model an MCP tool once it has searched for it. Only Droid hides ours too.
SEARCHES = {
    "claude_local": "ping",
    "codex_local": "ping",
    "droid_local": "select:own___ping,paperclip___finish",
}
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


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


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
def test_it_finishes_a_task_then_resumes_and_books_only_its_own_tokens(office, server, rig, hire):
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

    probe = f"ls {shlex.quote(str(server.home / 'keys'))}"
    rig.model.script({"shell": probe}, finishing(rig), {"say": "Warmer."})
    office.comment(issue, "Make it warmer.")
    second = succeeded(office, agent, 2)

    assert second["sessionIdBefore"] == first["sessionIdAfter"] is not None
    assert_booked_what_the_mock_served(second, rig, calls=3)
    for words in ("All done.", "Make it warmer.", "Always sign as Marigold."):
        assert words in rig.model.requests()[0]
    assert ("keys': Permission denied" in rig.model.requests()[1]) == (rig.name in LOCAL)


@each(EVERY)
def test_it_is_stopped_at_its_budget_in_mid_run(office, rig, hire):
    rig.model.script(*({"shell": f"echo {number}", "delay": 2} for number in range(30)))
    agent = hire(budgetMonthlyCents=1)
    office.task(agent)

    run = ended(office, agent)
    asked = len(rig.model.requests())
    time.sleep(4)

    assert (run["status"], run["errorCode"]) == ("cancelled", "budget_spent")
    assert 0.01 <= run["usageJson"]["costUsd"] <= 0.01 + 2 * price(rig)
    assert len(rig.model.requests()) == asked <= 0.01 / price(rig) + 3


@each(["gemini_local"])
def test_giving_up_on_a_loop_is_a_failure(office, rig, hire):
    rig.model.script({"shell": "echo again"})
    office.wake(agent := hire())

    run = ended(office, agent)

    assert run["status"] == "failed" and "Loop detected" in run["error"]


@each(LOCAL)
def test_it_has_its_skills_and_both_kinds_of_mcp_server_and_leaves_no_token(
    office, server, rig, hire
):
    office.api.post(f"{office.path}/skills", **SKILL)
    theirs = files_in(rig.folder)
    finish = {"tool": "finish", "input": {"comment": "Folded."}}
    search = [{"search": SEARCHES[rig.name]}] if rig.name in SEARCHES else []
    rig.model.script(*search, {"tool": "ping"}, finish, {"say": "Done."})
    own = PING_SERVER | {"env": {"WORD": "marigold"}}
    agent = hire({"mcpServers": {"own": own}}, desiredSkills=["folding"])
    issue = office.task(agent)

    run = succeeded(office, agent)

    assert "Fold a paper crane." in rig.model.requests()[0]
    assert "pong-marigold" in rig.model.requests()[-1], office.log(run)[-3000:]
    assert office.issue(issue)["status"] == "done", office.log(run)[-3000:]
    until(lambda: not list((server.home / "tmp").iterdir()))
    for path, content in files_in(server.home / "companies" / office.id).items():
        assert not re.search(f"{KEY}|{RUN_TOKEN_START}".encode(), content), path
    assert files_in(rig.folder) == theirs


@each(GATEWAYS)
def test_a_gateway_is_told_its_skills(office, rig, hire):
    office.api.post(f"{office.path}/skills", **SKILL)
    rig.model.script({"say": "Hello."})
    office.wake(agent := hire(desiredSkills=["folding"]))

    succeeded(office, agent)

    assert "Crease." in rig.model.requests()[0]


@each(SAVED_LOGINS)
def test_it_signs_in_with_the_persons_saved_login(office, server, rig, tmp_path):
    rig.model.script({"say": "Hello."})
    config = rig.config | {"env": SAVED_LOGINS[rig.name](rig.model.url, tmp_path)}
    theirs = files_in(tmp_path)
    office.wake(agent := office.hire(config, adapterType=rig.name))

    succeeded(office, agent)

    assert rig.model.keys() == {SAVED_KEY}
    assert files_in(tmp_path) == theirs
    until(lambda: not list((server.home / "tmp").iterdir()))
    assert SAVED_KEY.encode() not in server.stored_bytes()


@each(["codex_local", "opencode_local", "pi_local"])
def test_it_lists_its_models(office, server, rig):
    source = f"""
from companies.org.credentials import actor_of
from companies.org.models import User
from runs.engine.setup_check import models_of
from uuid import UUID
actor, company = actor_of(User.objects.get()), UUID({office.id!r})
print(*models_of(actor=actor, company_id=company, adapter_type={rig.name!r}, config={rig.config!r}))
"""
    assert rig.config["model"] in server.shell(source).split()


@each(EVERY, but=["droid_local", "openclaw_gateway"])
def test_a_lost_session_is_replaced_by_a_fresh_one(office, server, rig, hire):
    rig.model.script({"say": "Hello."})
    agent = hire()
    office.wake(agent)
    first = succeeded(office, agent)

    if rig.name in LOCAL:
        shutil.rmtree(server.home / "companies" / office.id / "agents" / agent["id"] / "home")
    else:
        url = f"{rig.config['apiBaseUrl']}/api/sessions/{first['sessionIdAfter']}"
        key = {"Authorization": f"Bearer {GATEWAY_KEY}"}
        httpx.delete(url, headers=key, trust_env=False).raise_for_status()
    office.wake(agent)

    assert ended(office, agent, 2)["errorCode"] == "session"
    assert succeeded(office, agent, 3)["sessionIdAfter"] not in (None, first["sessionIdAfter"])


@each(EVERY)
def test_its_command_lines_tell_nothing_and_cancelling_ends_its_shell_too(
    office, server, rig, hire
):
    marker = f"sleep 3{time.time_ns() % 10**6}"

    def sleepers():
        found = psutil.process_iter(["cmdline"])
        return [p for p in found if " ".join(p.info["cmdline"] or []) == marker]

    rig.model.script({"shell": marker}, {"say": "Woke up."})
    agent = hire({"graceSec": 2}, instructions="Always sign as Marigold.")
    office.task(agent, title="Write the welcome card")
    run = office.nth_run(agent)
    until(sleepers, 120)
    lines = [process.as_dict(["cmdline"])["cmdline"] for process in server.run_processes(run)]
    private = f"Marigold|welcome card|{KEY}|{GATEWAY_KEY}|{RUN_TOKEN_START}"
    assert lines and not re.search(private, str(lines))

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert ended(office, agent)["status"] == "cancelled"
    until(lambda: not sleepers())


@each(EVERY)
def test_the_set_up_test_passes_and_then_names_a_refused_key_as_a_run_does(office, rig, hire):
    path = f"{office.path}/adapters/{rig.name}/test-environment"
    rig.model.script({"say": "OK"})
    if rig.name in GATEWAYS:  # on a busy machine, its first turn can outlast the set-up test
        office.wake(agent := hire())
        succeeded(office, agent)
    checks = office.api.post(path, adapterConfig=rig.config)["checks"]
    passed = [check["code"] for check in checks if check["level"] == "info"]
    assert passed == ["command", "login", "folder", "model"], checks

    rig.model.script({"status": 401})
    checks = office.api.post(path, adapterConfig=rig.config)["checks"]
    office.wake(agent := hire())

    assert [check["code"] for check in checks if check["level"] == "error"] == ["login"], checks
    assert ended(office, agent)["errorCode"] == "login"
    assert (office.agent(agent)["status"], len(office.runs(agent))) == ("error", 1)
