import gzip
import json
import logging
import queue
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone
from django_q.models import OrmQ

from companies.vault.concealment import known_values
from paperclip_site.operations.logs import JsonFormatter, start_sentry
from runs.models import Host
from tests.support import cast
from tests.support.server import POSTGRES


def findings(done):
    return [(line[:4].strip(), line.split()[1], line[19:]) for line in done.stdout.splitlines()]


def test_the_doctor_passes_a_running_installation_and_names_its_gaps(server):
    found = findings(server.command("doctor"))

    good = {name for level, name, _text in found if level == "ok"}
    assert {"database", "migrations", "engine", "disk", "confinement", "runtimes"} <= good
    assert ("warn", "mail", "No mail is sent, for notices or passwords. Set EMAIL_URL.") in found
    assert any("without a password" in text for *_, text in found) == bool(POSTGRES)


def test_the_doctor_fails_with_a_cure_for_what_is_broken(new_server):
    server = new_server()
    nobody = f"127.0.0.1:{server.port}"

    done = server.command(
        "doctor", check=False, EMAIL_URL=f"smtp://{nobody}", DATABASE_URL=f"postgres://{nobody}/x"
    )

    failed = {name: text for level, name, text in findings(done) if level == "FAIL"}
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert (
        failed["mail"].endswith("Check EMAIL_URL.") and "Check DATABASE_URL" in failed["database"]
    )


def test_health_fails_when_the_engine_is_stale(owner):
    assert owner.get("/health", 503)["error"] == "No machine is running agents."
    Host.objects.create(name="here")
    assert owner.get("/health")["status"] == "ok"

    OrmQ.objects.create(key="paperclip", payload="", lock=timezone.now() - timedelta(minutes=5))

    assert owner.get("/health", 503)["error"] == "Queued work is not being taken up."


def test_metrics_are_off_until_there_is_a_token_and_then_need_it(acme, client, settings):
    acme.wake(acme.hire())
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "scrape-me"

    assert client.get("/metrics", headers={"Authorization": "Bearer no"}).status_code == 401
    text = client.get("/metrics", headers={"Authorization": "Bearer scrape-me"}).text
    assert 'paperclip_runs{status="queued"} 1.0' in text
    assert 'paperclip_month_spend_dollars{company="ACM"} 0.0' in text


def test_the_rate_limit_counts_each_token_apart(acme, settings, monkeypatch):
    other = acme.as_agent(acme.hire())
    settings.RATE_LIMIT = 3
    monkeypatch.setattr("companies.activity.rate_limit.time.time", lambda: 60_020)

    replies = [acme.api.send("GET", acme.path) for _ in range(4)]

    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert replies[-1].headers["Retry-After"] == "40"
    other.get(acme.path)
    monkeypatch.setattr("companies.activity.rate_limit.time.time", lambda: 60_060)
    acme.api.get(acme.path)


@pytest.fixture
def leaky_error(acme):
    acme.api.post(f"{acme.path}/secrets", name="deploy", value="logged-horse-battery")
    known_values(acme.id)
    return ValueError(f"bad logged-horse-{'battery'} from {acme.api.token}")


def test_a_log_line_is_json_and_holds_no_secret(leaky_error):
    info = (ValueError, leaky_error, None)
    record = logging.LogRecord("runs", logging.ERROR, "", 0, "It said %s", (leaky_error,), info)

    line = json.loads(JsonFormatter().format(record))

    assert line["message"] == "It said bad ***REDACTED*** from ***REDACTED***"
    assert line["error"] == "ValueError: bad ***REDACTED*** from ***REDACTED***"


def test_an_error_reaches_sentry_without_its_secrets(leaky_error, settings):
    import sentry_sdk

    received = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.handle_request, daemon=True).start()
        settings.SENTRY_DSN = f"http://key@127.0.0.1:{receiver.server_port}/1"
        start_sentry()
        logging.getLogger("runs").error("It failed.", exc_info=leaky_error)
        report = gzip.decompress(received.get(timeout=30)).decode()
        sentry_sdk.get_client().close()
        sentry_sdk.get_global_scope().set_client(None)

    assert "bad ***REDACTED*** from ***REDACTED***" in report and "horse-battery" not in report


def test_only_the_operator_sees_the_hosts_with_their_load_and_runtimes(acme, client, settings):
    Host.objects.create(name=settings.HOST_NAME, max_runs=16, runtimes=["claude_local"])
    cast.in_run(acme, acme.hire())

    client.force_login(acme.api.user)
    page = client.get("/admin/runs/host/").text
    client.force_login(cast.person("manager", acme, "owner").user)

    assert "1 of 16 runs" in page and "Claude Code" in page
    assert client.get("/admin/runs/host/").status_code == 403


def test_the_deployment_check_is_clean_with_a_public_address(server):
    done = server.command(
        "check", "--deploy", "--fail-level", "WARNING", PAPERCLIP_PUBLIC_URL="https://p.example.com"
    )

    assert "no issues" in done.stdout
