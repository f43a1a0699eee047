"""Settings, the list of runtimes, and the set-up test with a stand-in for the program."""

import json
from importlib.metadata import EntryPoint
from uuid import UUID

import pytest

from companies.base.errors import Forbidden
from runs.adapters import registry
from runs.adapters.base import Adapter, Failure
from runs.adapters.commands import commented_json
from runs.adapters.gateways import address
from runs.adapters.host import login_file
from runs.engine.setup_check import check_setup, models_of
from tests.runtimes.captures import FOLDER
from tests.support import cast


@pytest.fixture(autouse=True)
def nobodys_login(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for adapter in registry.ADAPTERS.values():
        for name in (*adapter.host_variables, adapter.folder_variable):
            monkeypatch.delenv(name, raising=False)


@pytest.fixture
def program(tmp_path):
    def make(script):
        path = tmp_path / "program"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    return make


def printing(case):
    return f"cat '{FOLDER}/claude_local/{case}.stdout'"


def check(office, adapter_type="claude_local", api=None, stored=None, **config):
    actor = cast.actor(api or office.api)
    where = {"company_id": UUID(office.id), "adapter_type": adapter_type}
    return check_setup(actor=actor, config=config, stored=stored, **where)


@pytest.mark.parametrize(
    ("case", "config", "names"),
    [
        ("ok", {"command": "no-such-program", "cwd": "/no/such/folder"}, "command"),
        ("auth-failed", {"cwd": "/no/such/folder"}, "command login"),
        ("ok", {"cwd": "/no/such/folder"}, "command login folder"),
        ("rate-limited", {}, "command login folder model"),
    ],
)
def test_the_set_up_test_stops_at_the_first_step_that_fails(acme, program, case, config, names):
    steps = check(acme, **{"command": program(printing(case))} | config)

    assert [step.name for step in steps] == names.split()
    assert [step.ok for step in steps] == [True] * (len(steps) - 1) + [False]


def test_it_warns_when_an_api_key_would_be_billed_and_leaves_nothing(acme, program, settings):
    command = program(printing("ok"))

    assert not any(step.is_warning for step in check(acme, command=command))
    *steps, warning = check(acme, command=command, env={"ANTHROPIC_API_KEY": "dummy-key"})

    assert [step.ok for step in steps] == [True] * 4
    assert warning.is_warning and "ANTHROPIC_API_KEY is set" in warning.message
    assert list((settings.HOME / "jobs").iterdir()) == []


def test_it_runs_confined_and_shows_no_secret(acme, program, settings):
    command = program(f"echo $OUR_TOKEN $(ls '{settings.HOME}/keys' 2>&1) >&2; exit 1")

    message = check(acme, command=command, env={"OUR_TOKEN": "marker-secret"})[-1].message

    assert "Permission denied" in message and "marker-secret" not in message


def test_it_does_not_start_a_plain_command(acme, program, tmp_path):
    steps = check(acme, "process", command=program(f"touch '{tmp_path}/ran'"))

    assert [(step.name, step.ok) for step in steps] == [("command", True), ("folder", True)]
    assert not (tmp_path / "ran").exists()


def test_a_manager_may_test_stored_settings_and_no_others(acme, program):
    manager, config = cast.person("manager", acme, "manager"), {"command": program(printing("ok"))}

    assert all(step.ok for step in check(acme, api=manager, stored=config, **config))
    with pytest.raises(Forbidden):
        check(acme, api=manager, **config)


def test_models_come_from_the_program_or_else_are_the_usual_ones(acme, program):
    def models(adapter_type, script):
        where = {"company_id": UUID(acme.id), "adapter_type": adapter_type}
        return models_of(actor=cast.actor(acme.api), config={"command": program(script)}, **where)

    assert models("opencode_local", '[ "$*" = models ] && echo a/b c/d') == ["a/b", "c/d"]
    assert models("codex_local", "echo rubbish") == []
    assert "sonnet" in models("claude_local", "exit 1")


@pytest.mark.parametrize(
    ("adapter_type", "config"),
    [
        ("http", {"url": "ftp://example.com"}),
        ("http", {"url": "http://example.com:port"}),
        ("http", {"headers": {"A": "b\r\nC: d"}}),
        ("openclaw_gateway", {"url": "http://example.com"}),
        ("codex_local", {"mcpServers": {"own": {}}}),
        ("codex_local", {"mcpServers": {"paperclip": {"command": "x"}}}),
    ],
)
def test_a_wrong_setting_is_refused_by_name(acme, adapter_type, config):
    body = {"name": "Ada", "adapterType": adapter_type, "adapterConfig": config}

    refusal = acme.api.post(f"{acme.path}/agents", 400, **body)

    assert next(iter(config)) in json.dumps(refusal)


def test_tokens_go_unencrypted_only_to_this_machine_unless_the_operator_says_so():
    remote = {"url": "ws://gateway.example:18789"}

    with pytest.raises(Failure, match="unencrypted"):
        address(remote, "url")
    assert address(remote | {"dangerously_allow_insecure_remote_http": True}, "url")
    assert address({"url": "ws://[::1]:18789"}, "url")


def test_a_login_file_that_links_to_something_else_is_not_lent(tmp_path):
    (tmp_path / "dotfiles").mkdir()
    for name in ("auth.json", "private-key"):
        (tmp_path / "dotfiles" / name).write_text("{}")
    (tmp_path / "auth.json").symlink_to(tmp_path / "dotfiles/auth.json")
    (tmp_path / "creds.json").symlink_to(tmp_path / "dotfiles/private-key")

    assert login_file(tmp_path / "auth.json") == tmp_path / "dotfiles/auth.json"
    assert login_file(tmp_path / "creds.json") is None


def test_settings_files_may_have_comments():
    text = '{"url": "http://a/*b*/", // why\n "list": [1, /* two */],}'

    assert commented_json(text) == {"url": "http://a/*b*/", "list": [1]}


class Impostor(Adapter):
    name, label = "process", "Impostor"


def test_a_broken_plug_in_is_listed_and_stops_nothing(owner, monkeypatch):
    values = {"absent": "no_such_module:Adapter", "impostor": f"{__name__}:Impostor"}
    points = [EntryPoint(name, value, "paperclip.adapters") for name, value in values.items()]
    monkeypatch.setattr(registry, "entry_points", lambda group: points)
    monkeypatch.setattr(registry, "_broken", [])

    registry.load()

    listed = {each["type"]: each for each in owner.get("/adapters")}
    assert "no_such_module" in listed["absent"]["error"]
    assert "already named process" in listed["impostor"]["error"]
    assert listed["process"]["source"] == "builtin" and listed["process"]["programPresent"]
