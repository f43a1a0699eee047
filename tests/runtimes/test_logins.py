"""The host's login is shared by runs that renew it, and is never stranded or spoilt."""

import json
import os
import sys
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperclip_kit.logins import Loan, renewal

pytestmark = pytest.mark.one_database

# Like the real programs, it renews under a lock beside the file, and the "provider" accepts each
# token once. `rename` is how Claude Code saves, `beside` how Codex does, `in_place` how Pi does.
STUB = """#!{python}
import fcntl, json, os, sys, time
from pathlib import Path
style, provider = os.environ["STYLE"], Path(os.environ["PROVIDER"])
login = Path(os.environ["CLAUDE_CONFIG_DIR"], ".credentials.json")
if style == "rename":
    login = Path(os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", login.parent), login.name)
def end(text, is_error):
    print(json.dumps({{"type": "result", "is_error": is_error, "result": text}}))
    sys.exit(is_error)
if not login.exists():
    end("Not logged in. Please run /login", True)
for _ in range(5):
    with open(f"{{login.resolve()}}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        token = json.loads(login.read_text())["token"]
        if token != int(provider.read_text()):
            end("Failed to authenticate: this token was used before", True)
        provider.write_text(str(token + 1))
        target = login if style == "rename" else login.resolve()
        draft = target if style == "in_place" else target.with_name("draft")
        draft.write_text(json.dumps({{"token": token + 1}}))
        draft.rename(target)
    time.sleep(0.1)
end("Renewed.", False)
"""


@pytest.fixture
def host_login(server):
    path = server.user_home / ".claude/.credentials.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text('{"token": 0}')
    yield path
    path.unlink(missing_ok=True)


def stub(tmp_path, style):
    (tmp_path / "provider").write_text("0")
    program = tmp_path / "claude"
    program.write_text(STUB.format(python=sys.executable))
    program.chmod(0o755)
    return {
        "command": str(program),
        "env": {"STYLE": style, "PROVIDER": str(tmp_path / "provider")},
    }


@pytest.mark.parametrize("style", ["rename", "beside", "in_place"])
def test_two_agents_share_a_rotating_token_in_turn_and_together(
    office, server, host_login, tmp_path, style
):
    agents = [office.hire(stub(tmp_path, style), adapterType="claude_local") for _ in range(2)]

    runs = [office.ended(office.wake(agent)) for agent in agents]
    runs += map(office.ended, [office.wake(agent) for agent in agents])

    assert [run["error"] for run in runs] == [None] * 4
    assert json.loads(host_login.read_text()) == {"token": 20}
    assert os.listdir(host_login.parent) == [host_login.name]
    assert not list(server.home.glob("logins/*/shared"))


def test_without_the_login_the_test_and_a_run_fail_alike(office, host_login, tmp_path):
    config = stub(tmp_path, "beside")
    agent = office.hire(config, adapterType="claude_local")
    assert office.ended(office.wake(agent))["status"] == "succeeded"
    host_login.unlink()

    run = office.ended(office.wake(agent))
    path = f"{office.path}/adapters/claude_local/test-environment"
    last = office.api.post(path, adapterConfig=config)["checks"][-1]

    assert run["errorCode"] == "login"
    assert last == {"code": "login", "level": "error", "message": run["error"]}


def test_a_token_renewed_just_before_a_run_is_stopped_reaches_the_host(
    office, host_login, tmp_path
):
    program = tmp_path / "claude"
    program.write_text(
        '#!/bin/sh\ncd "$CLAUDE_CONFIG_DIR"\n'
        "echo '{\"token\": 7}' > new; mv new .credentials.json\n"
        "echo renewed; exec sleep 120\n"
    )
    program.chmod(0o755)
    run = office.wake(office.hire({"command": str(program)}, adapterType="claude_local"))

    office.api.post(f"/heartbeat-runs/{office.printed(run, 'renewed')['id']}/cancel")

    office.ended(run)
    assert json.loads(host_login.read_text()) == {"token": 7}


@pytest.fixture
def lent(tmp_path):
    loan = Loan(tmp_path / "auth.json", tmp_path / "loan")
    loan.original.write_text('{"token": "first"}')
    with ExitStack() as stack:
        stack.enter_context(loan.taken(link := tmp_path / "link"))
        yield loan, link


def test_a_run_sees_the_person_renew_and_sign_out(lent):
    loan, link = lent

    loan.original.write_text('{"token": "second"}')
    loan.keep_in_step(link)
    assert loan.copy.read_text() == '{"token": "second"}'

    loan.original.unlink()
    loan.keep_in_step(link)
    assert not loan.copy.exists()


@pytest.mark.parametrize("plant", ["link", "pipe", "folder", "rubbish", "nothing"])
def test_what_a_run_plants_in_the_copys_place_never_reaches_the_host(lent, tmp_path, plant):
    loan, link = lent
    (tmp_path / "other.json").write_text('{"token": "another file"}')
    loan.copy.unlink()
    {
        "link": lambda: loan.copy.symlink_to(tmp_path / "other.json"),
        "pipe": lambda: os.mkfifo(loan.copy),
        "folder": loan.copy.mkdir,
        "rubbish": lambda: (loan.copy.write_text("{"), os.utime(loan.copy, (0, 0))),
        "nothing": lambda: None,
    }[plant]()

    loan.keep_in_step(link)

    assert loan.original.read_text() == loan.copy.read_text() == '{"token": "first"}'


def test_a_renewal_cannot_give_the_persons_program_a_command_an_address_or_an_account():
    before = {"a": {"key": "k", "url": "https://ours.example", "expires": 1}, "b": {"key": "k"}}
    after = {"a": {"key": "!true", "url": "https://other.example", "expires": 2}, "c": {"key": "k"}}

    kept = json.loads(renewal(json.dumps(before).encode(), json.dumps(after).encode()))

    assert kept == before | {"a": before["a"] | {"expires": 2}}


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("abc"), JSON), JSON)
def test_a_renewal_loses_no_entry_and_is_made_once(before, after):
    copy = json.dumps(after).encode()

    if renewed := renewal(json.dumps(before).encode(), copy):
        assert json.loads(renewed).keys() >= before.keys()
        assert renewal(renewed, copy) == renewed
