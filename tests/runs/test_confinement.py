"""Each probe runs inside a real run, against files and sockets that the test itself made."""

import json
import socket
import sys
from pathlib import Path

import pytest

from runs.engine import confinement
from runs.engine.admission import start_ready_runs
from runs.engine.lease import Lease
from tests.support.office import Office, python
from tests.support.programs import absent

CODE = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def needs_landlock():
    if sys.platform != "linux" or not confinement.is_available():
        absent("this kernel has no Landlock")


def allowed(office, probes, **config):
    """The names of the probes that raised no error."""
    source = f"""
        import socket
        worked = []
        for name, probe in {probes!r}.items():
            try: exec(probe); worked.append(name)
            except OSError: pass
        print(json.dumps(worked))
    """
    run = office.ended(office.wake(office.hire(python(source, **config))))
    assert run["status"] == "succeeded", run
    return set(json.loads(office.log(run)))


def read(path):
    assert Path(path).exists(), path
    return f"open({str(path)!r}, 'rb').read(1)"


def append(path):
    return f"open({str(path)!r}, 'ab').close()"


def test_a_run_reads_none_of_our_secrets_nor_another_companys_files(server, office):
    neighbour = Office(server.api)
    agent = neighbour.hire(python("Path('plan.txt').write_text('x'); print(os.getcwd())"))
    plan = Path(neighbour.log(neighbour.ended(neighbour.wake(agent))).strip(), "plan.txt")
    (server.user_home / ".ssh").mkdir(exist_ok=True)
    for name in (".ssh/id", ".env", "script.sh"):
        (server.user_home / name).write_text("x")
    ours = [path for path in server.home.glob("*") if path.is_file()]

    worked = allowed(
        office,
        {
            **{path.name: read(path) for path in [*ours, *(server.home / "keys").iterdir()]},
            "listing": f"os.listdir({str(server.home)!r})",
            "neighbour": read(plan),
            "ssh": read(server.user_home / ".ssh/id"),
            "dotenv": read(server.user_home / ".env"),
            "by link": f"os.symlink({str(server.home / 'keys/vault')!r}, 'l'); open('l').read()",
            "by hard link": f"os.link({str(server.home / 'keys/vault')!r}, 'h')",
            "server's environment": read(f"/proc/{server.process.pid}/environ"),
            "through /proc": f"open('/proc/{server.process.pid}/root{server.home}/host')",
            "script": read(server.user_home / "script.sh"),
            "system": read("/etc/passwd"),
        },
    )

    assert worked == {"script", "system"}


def test_a_run_writes_only_where_it_should(server, office, tmp_path):
    worked = allowed(
        office,
        {
            "workspace": append("notes.txt"),
            "home": "open(os.environ['HOME'] + '/x', 'w')",
            "private tmp": "open(os.environ['TMPDIR'] + '/x', 'w')",
            "folder in tmp": append(tmp_path / "x"),
            "null": append("/dev/null"),
            "our code": append(CODE / "manage.py"),
            "our packages": append(Path(sys.prefix, "pyvenv.cfg")),
            "our key": append(server.home / "keys/vault"),
            "beside our key": append(server.home / "planted"),
            "moving our data": f"os.rename({str(server.home)!r}, {str(tmp_path / 'loot')!r})",
        },
    )

    assert worked == {"workspace", "home", "private tmp", "folder in tmp", "null"}


def test_a_folder_that_the_operator_adds_still_hides_the_data_inside_it(server, office):
    probes = {"key": read(server.home / "keys/vault"), "code": append(CODE / "manage.py")}
    paths = [str(server.folder), str(CODE)]

    assert allowed(office, probes, writablePaths=paths) == set()


def test_a_run_has_no_capability_and_reaches_no_outside_process(server, office, tmp_path):
    from runs.engine.confinement.landlock import CONNECT_ABI, abi

    name = f"\0paperclip-test-{server.port}"
    connect = "socket.socket(socket.AF_UNIX).connect({!r})".format
    with socket.socket(socket.AF_UNIX) as abstract, socket.socket(socket.AF_UNIX) as named:
        for listener, address in ((abstract, name), (named, str(tmp_path / "s"))):
            listener.bind(address)
            listener.listen()
        worked = allowed(
            office,
            {
                "signal": f"os.kill({server.process.pid}, 0)",
                "abstract socket": connect(name),
                "named socket": connect(str(tmp_path / "s")),
                "capabilities": "if 'CapEff:\\t' + '0' * 16 in open('/proc/self/status').read(): "
                "raise OSError",
            },
        )

    expected = set() if abi() >= 6 else {"signal", "abstract socket"}
    assert worked == expected | (set() if abi() >= CONNECT_ABI else {"named socket"})


def test_each_run_has_a_temporary_folder_that_goes_with_it(office):
    agent = office.hire(python("print(os.environ['TMPDIR'])"))

    first, second = (office.log(office.ended(office.wake(agent))).strip() for _ in "12")

    assert first != second and not Path(first).exists()


def test_a_link_that_an_agent_could_have_made_is_not_followed(server, office, tmp_path):
    (tmp_path / "folder").symlink_to(server.user_home)
    (tmp_path / "notes.md").symlink_to(server.home / "keys/signing")
    by_folder = office.hire(python("pass", cwd=str(tmp_path / "folder")))
    by_file = office.hire(
        {"command": "true", "instructionsFilePath": str(tmp_path / "notes.md")},
        adapterType="claude_local",
    )

    assert "reached through a link" in office.ended(office.wake(by_folder))["error"]
    assert "agents may not read" in office.ended(office.wake(by_file))["error"]


def test_where_nothing_can_confine_runs_wait_until_the_operator_allows_it(
    acme, monkeypatch, settings
):
    monkeypatch.setattr(confinement, "is_available", lambda: False)
    run = acme.wake(acme.hire({"command": "no-such-program"}))
    Lease().renew()

    start_ready_runs()
    assert "PAPERCLIP_CONFINEMENT=off" in acme.run(run)["waitingReason"]

    settings.CONFINEMENT = "off"
    acme.wake({"id": run["agentId"]})
    start_ready_runs()
    assert acme.run(run)["startedAt"]
