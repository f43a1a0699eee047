import os
import threading
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from agents.budgets.models import CostEvent
from companies.activity.models import Activity
from companies.base.writes import writing
from paperclip_site.operations import automatic_backups
from runs import logs
from runs.models import LogChunk, Run
from tests.support.api import until
from tests.support.cast import in_run
from tests.support.office import FINISH, Office, python, sh
from tests.support.server import POSTGRES

FIXTURES = Path(__file__).with_name("releases")
COUNTS = """
from django.apps import apps
kept = [m for m in apps.get_models(include_auto_created=True) if m._meta.app_label != "django_q"]
print(sorted((m._meta.db_table, m._base_manager.count()) for m in kept))
"""


def furnish(office):
    """A secret, a bound agent that has run, a comment to search for, and an attachment."""
    secret = office.api.post(f"{office.path}/secrets", name="deploy", value="seventeen-letters")
    env = {"DEPLOY": {"type": "secret_ref", "secretId": secret["id"]}}
    source = f"""
        print(len(os.environ["DEPLOY"]), "létters")
        report("usage", model="m", outputTokens=5, costUsd=0.5)
        {FINISH}
    """
    agent = office.hire(python(source, env=env), name="Keeper")
    issue = office.task(agent, title="Keep this")
    office.ended(office.nth_run(agent))
    office.comment(office.task(), "A note about 茶叶 marmalade")
    upload = {"file": ("notes.bin", b"\0\xffbytes", "application/octet-stream")}
    office.api.call("POST", f"{office.path}/issues/{issue['id']}/attachments", files=upload)


def assert_furnished_and_working(api):
    (company,) = [row for row in api.get("/companies") if row["name"] == "Acme"]
    office = Office(api, existing=company)
    (agent,) = api.get(f"{office.path}/agents")
    (issue,) = api.get(f"{office.path}/issues", q="Keep this")
    (attachment,) = api.get(f"/issues/{issue['id']}/attachments")
    assert api.send("GET", f"/attachments/{attachment['id']}/content").content == b"\0\xffbytes"
    assert len(api.get(f"{office.path}/issues", q="marmalade")) == 1
    assert api.get(f"{office.path}/costs/summary")["spendCents"] == 50
    assert office.log(office.runs()[0]).startswith("17 létters")

    api.patch(f"/agents/{agent['id']}", adapterConfig=sh('printf %s "$DEPLOY" | wc -c'))
    assert office.log(office.ended(office.wake(agent))).strip() == "17"


def test_a_backup_restores_whole_on_either_database(new_server, tmp_path):
    source = new_server().start()
    furnish(Office(source.api))
    source.stop()
    done = source.command("backup", tmp_path / "first.zip")
    assert "records" in done.stderr and (tmp_path / "first.zip").stat().st_mode & 0o077 == 0
    # Through SQLite and back, so that on PostgreSQL both directions are crossed.
    between, target = new_server(empty=True, DATABASE_URL=""), new_server(empty=True)

    between.command("restore", tmp_path / "first.zip")
    between.command("backup", tmp_path / "second.zip")
    target.command("restore", tmp_path / "second.zip")

    assert target.shell(COUNTS) == source.shell(COUNTS)
    with zipfile.ZipFile(tmp_path / "first.zip") as bundle:
        assert not any(b"seventeen-letters" in bundle.read(name) for name in bundle.namelist())
    target.token = source.token
    assert_furnished_and_working(target.start().api)


@pytest.mark.parametrize("backup", sorted(FIXTURES.glob("*.zip")), ids=lambda path: path.stem)
def test_the_data_of_every_release_opens(new_server, backup):
    server = new_server(empty=True)

    server.command("restore", backup)

    assert_furnished_and_working(server.start().api)


def test_a_backup_taken_under_writes_is_of_one_moment(new_server, tmp_path):
    source = new_server().start()
    office, is_over = Office(source.api), threading.Event()

    def write():
        while not is_over.is_set():
            office.task()

    writer = threading.Thread(target=write)
    writer.start()
    source.command("backup", tmp_path / "live.zip")
    is_over.set()
    writer.join()
    target = new_server(empty=True)
    target.command("restore", tmp_path / "live.zip")

    counts = target.shell(
        "print(Issue.objects.count(), Company.objects.get().issue_counter,"
        " Activity.objects.filter(action='issue.created').count())"
    )
    assert len(set(counts.split())) == 1 and int(counts.split()[0]) > 0


def test_a_restore_overwrites_nothing_and_names_a_damaged_file(server, new_server, tmp_path):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    used, empty = new_server(), new_server(empty=True)
    used.command("backup", good)
    bad.write_bytes(good.read_bytes()[:-100])

    assert "already holds data" in used.command("restore", good, check=False).stderr
    assert "is damaged" in empty.command("restore", bad, check=False).stderr
    assert "No such file" in empty.command("restore", tmp_path / "none", check=False).stderr
    empty.command("restore", good)


def test_an_upgrade_is_backed_up_first_and_that_backup_restores(new_server):
    server = new_server()
    server.command("migrate", "axes", "zero")

    assert "Its backup is" in server.command("token").stderr

    (backup,) = (server.home / "backups").glob("before-upgrade-*.zip")
    target = new_server(empty=True)
    target.command("restore", backup)
    assert target.shell("print(AccessAttempt.objects.count(), User.objects.count())") == "0 1"


def test_a_database_from_a_newer_release_is_refused(new_server):
    server = new_server()
    server.shell(
        "from django.db import connection\n"
        "from django.db.migrations.recorder import MigrationRecorder\n"
        "MigrationRecorder(connection).record_applied('runs', '9999_from_the_future')"
    )

    assert "from a newer Paperclip" in server.command("start", "--port", 0, check=False).stderr
    assert "from a newer Paperclip" in server.command("doctor", check=False).stdout


def test_a_machine_with_other_keys_is_refused(new_server):
    server = new_server()
    (server.home / "keys" / "vault").unlink()

    assert "are not this database's" in server.command("token", check=False).stderr


def test_one_backup_is_taken_a_day_and_old_ones_are_pruned(new_server):
    server = new_server(PAPERCLIP_HOUSEKEEPING_SEC="1", PAPERCLIP_BACKUPS_KEPT="2")
    folder = server.home / "backups"
    folder.mkdir()
    for day in (1, 2, 3):
        (old := folder / f"daily-2020-01-0{day}T000000Z.zip").touch()
        os.utime(old, (0, 0))

    server.start()

    until(lambda: [p.name[:16] for p in sorted(folder.iterdir())][:1] == ["daily-2020-01-03"])
    (new,) = until(lambda: [path for path in folder.glob("*.zip") if "2020" not in path.name])
    assert zipfile.ZipFile(new).testzip() is None


def test_pruning_does_not_wait_for_a_backup_to_succeed(settings, tmp_path, monkeypatch):
    settings.BACKUP_DIR, settings.BACKUPS_KEPT = tmp_path, 1
    for name in ("daily-1.zip", "daily-2.zip", "daily-3.zip.unfinished"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    monkeypatch.setattr(
        automatic_backups, "back_up", lambda path: Path("/dev/full").write_text("x")
    )

    with pytest.raises(OSError, match="No space"):
        automatic_backups.take_daily_if_due()

    assert [path.name for path in tmp_path.iterdir()] == ["daily-2.zip"]


def test_retention_drops_old_logs_and_keeps_runs_spend_and_the_audit_trail(acme):
    agent = acme.hire()
    run = Run.objects.get(pk=in_run(acme, agent).run_id)
    for age in range(90):
        run.pk, run.log_bytes, run._state.adding = None, 0, True
        run.status, run.finished_at = "succeeded", timezone.now() - timedelta(days=age, hours=1)
        with writing(run.company_id):
            run.save()
            logs.append(run, {"stdout": "chatty " * 10_000})
            run.save()
    cost = {"provider": "p", "model": "m", "costCents": 5, "occurredAt": timezone.now()}
    acme.api.post(f"{acme.path}/cost-events", agentId=agent["id"], heartbeatRunId=run.pk, **cost)
    kept = (Run.objects.count(), CostEvent.objects.count(), Activity.objects.count())
    assert max(len(chunk.data) for chunk in LogChunk.objects.all()) < 1000

    logs.expire(before=timezone.now() - timedelta(days=30))

    assert LogChunk.objects.count() == 30
    assert (Run.objects.count(), CostEvent.objects.count(), Activity.objects.count()) == kept
    assert acme.log({"id": run.pk}) == ""


@pytest.mark.skipif(bool(POSTGRES), reason="the same on both databases")
@pytest.mark.one_database
def test_attachments_can_live_in_s3_and_are_backed_up_from_there(new_server, tmp_path):
    import boto3
    from moto.server import ThreadedMotoServer

    s3 = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    s3.start()
    endpoint = "http://{}:{}".format(*s3.get_host_and_port())
    bucket = boto3.resource(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    ).create_bucket(Bucket="files")
    login = {
        "AWS_ACCESS_KEY_ID": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    source = new_server(
        PAPERCLIP_S3_BUCKET="files", PAPERCLIP_S3_ENDPOINT=endpoint, **login
    ).start()
    furnish(Office(source.api))
    source.command("backup", tmp_path / "backup.zip")
    assert len(list(bucket.objects.all())) == 1 and not list((source.home / "files").iterdir())
    assert_furnished_and_working(source.api)
    s3.stop()

    target = new_server(empty=True)
    target.command("restore", tmp_path / "backup.zip")
    assert_furnished_and_working(target.start().api)
