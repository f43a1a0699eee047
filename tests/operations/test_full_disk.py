"""Small volumes of the test's own, filled to the brim. Mounting them needs root."""

import shutil
import subprocess
from contextlib import suppress

import pytest

from tests.support.api import until
from tests.support.office import FINISH, Office, python
from tests.support.programs import absent
from tests.support.server import POSTGRES


@pytest.fixture
def mount():
    mounted = []

    def small_volume(folder, megabytes):
        folder.mkdir(exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        if subprocess.run(command, capture_output=True).returncode:
            absent("this user cannot mount a small volume")
        mounted.append(folder)
        return folder

    yield small_volume
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
        while ballast.write(bytes(4096)):
            pass
    return folder / "ballast"


def test_a_full_backup_volume_raises_one_alert_that_clears_by_itself(mount, new_server, tmp_path):
    ballast = fill(mount(tmp_path / "backups", 4))
    server = new_server(PAPERCLIP_BACKUP_DIR=str(ballast.parent), PAPERCLIP_HOUSEKEEPING_SEC="1")
    office = Office(server.start().api)

    until(lambda: office.actions("alert.raised"))
    assert "No space left" in server.shell("print(Alert.objects.get().message)")

    ballast.unlink()
    until(lambda: server.shell("print(Alert.objects.filter(closed_at=None).count())") == "0")
    assert len(list(ballast.parent.iterdir())) == len(office.actions("alert.raised")) == 1


@pytest.mark.skipif(bool(POSTGRES), reason="PostgreSQL's disk is not ours to fill")
def test_a_full_disk_shows_as_that_loses_nothing_and_is_recovered_from(mount, migrated, new_server):
    server = new_server(empty=True)
    shutil.copytree(migrated.home, mount(server.home, 32), dirs_exist_ok=True)
    office = Office(server.start().api)
    agent = office.hire(python(FINISH))
    ballast, acknowledged = fill(server.home), []

    def write():
        body = {"title": f"Task {len(acknowledged)}", "description": "x" * 20_000}
        reply = office.api.send("POST", f"{office.path}/issues", json=body)
        acknowledged.extend([reply.json()["id"]] if reply.is_success else [])
        return not reply.is_success and reply

    refusal = until(write)
    assert refusal.status_code == 503 and "disk" in refusal.json()["error"]
    ballast.unlink()

    issue = office.task(agent)
    until(lambda: office.issue(issue)["status"] == "done")
    stored = {row["id"] for row in office.api.get(f"{office.path}/issues")}
    assert stored == {*acknowledged, issue["id"]}
