import os
import re
import socket
import sys

import httpx
import pytest

from paperclip_site import cli
from tests.support.api import until


def refusal(done):
    """The one sentence that a command which could not go on has printed."""
    assert done.returncode == 1 and "Traceback" not in done.stderr
    (sentence,) = done.stderr.splitlines()
    return sentence


def test_a_first_start_migrates_and_prints_a_link_that_signs_in_once(new_server):
    server = new_server(empty=True, LANG="", LC_ALL="POSIX")
    server.token = "not asked for"
    server.start()
    link = until(lambda: re.search(r"Sign in .*(http\S+)\n", server.output.read_text()))[1]

    first, second = (httpx.Client(trust_env=False, follow_redirects=True).get(link) for _ in "12")

    assert first.is_success and "login" not in first.url.path
    assert "login" in second.url.path and "paperclip login-link" in second.text


def test_token_and_login_link_print_nothing_else(server):
    token, link = server.command("token"), server.command("login-link")

    assert token.stderr == link.stderr == ""
    server.api.using(token.stdout.removesuffix("\n")).get("/companies")
    assert link.stdout.startswith(f"{server.url}/sign-in/") and link.stdout.count("\n") == 1


def test_a_busy_port_is_named_with_its_cure(new_server):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        done = new_server().command("start", "--port", port, check=False)

    assert f"Port {port} is in use" in refusal(done) and "--port" in done.stderr


def test_a_second_start_on_one_data_folder_says_where_the_first_is(server):
    assert server.url in refusal(server.command("start", "--port", "0", check=False))


def test_a_data_folder_that_cannot_be_written_is_named_with_its_cure(server, tmp_path):
    (tmp_path / "file").touch()

    done = server.command("start", check=False, PAPERCLIP_HOME=str(tmp_path / "file" / "data"))

    assert "cannot be written" in refusal(done) and "PAPERCLIP_HOME" in done.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PAPERCLIP_MAX_RUNS", "many"),
        ("PAPERCLIP_PUBLIC_URL", "example.com"),
        ("DATABASE_URL", "mysql://127.0.0.1/paperclip"),
    ],
)
def test_a_wrong_setting_is_named(server, name, value):
    assert name in refusal(server.command("token", check=False, **{name: value}))


def test_a_database_that_does_not_answer_is_named(new_server):
    server = new_server()
    url = f"postgres://127.0.0.1:{server.port}/paperclip"

    assert "DATABASE_URL" in refusal(
        server.command("start", "--port", 0, check=False, DATABASE_URL=url)
    )


def test_windows_is_told_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")

    with pytest.raises(SystemExit, match="WSL"):
        cli.main()


def test_only_the_owner_can_read_the_data_folder(server):
    for path in [server.home, *(server.home / "keys").iterdir()]:
        assert os.stat(path).st_mode & 0o077 == 0
