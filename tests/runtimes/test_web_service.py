"""The `http` runtime, against a service of the test's own."""

import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.api import until
from tests.support.server import free_port


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # a WebSocket client takes no other

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.headers, body))
        status, answer = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.received, own.reply = [], (200, {})
        own.url = f"http://127.0.0.1:{own.server_port}/wake"
        threading.Thread(target=own.serve_forever, args=[0.02], daemon=True).start()
        yield own
        own.shutdown()


def wake(office, service, fields=None, **config):
    agent = office.hire({"url": service.url, **config}, adapterType="http", **fields or {})
    run = office.wake(agent)
    return run, json.loads(until(lambda: service.received)[0][1])


def test_the_request_is_signed_and_holds_no_api_token_unless_asked(office, server, service):
    service.reply = (200, {"summary": "Sent.", "usage": {"model": "m", "costUsd": 0.25}})
    settings = {"headers": {"X-Team": "blue"}, "payloadTemplate": {"queue": "a", "runId": "mine"}}

    run, sent = wake(office, service, signingSecret="our-shared-secret", **settings)

    run, (headers, body) = office.ended(run), service.received[0]
    signed = f"{headers['X-Paperclip-Timestamp']}.".encode() + body
    expected = hmac.new(b"our-shared-secret", signed, "sha256").hexdigest()
    assert (headers["X-Paperclip-Signature"], headers["X-Team"]) == (f"sha256={expected}", "blue")
    assert (sent["queue"], sent["runId"], sent["agentId"]) == ("a", run["id"], run["agentId"])
    assert "apiKey" not in sent
    assert (run["status"], run["resultJson"]["summary"]) == ("succeeded", "Sent.")
    assert run["usageJson"]["costUsd"] == 0.25
    until(lambda: b"our-shared-secret" not in server.stored_bytes())


def test_a_service_answers_202_works_through_the_api_and_reports_later(office, server, service):
    service.reply = (202, {})
    run, sent = wake(office, service, sendRunToken=True)
    path, theirs = (
        f"/heartbeat-runs/{run['id']}/result",
        office.api.using(sent["callback"]["token"]),
    )
    office.printed(run, "Waiting for its report")

    assert sent["callback"]["url"] == f"{server.url}/api{path}"
    assert office.api.using(sent["apiKey"]).get("/agents/me")["id"] == run["agentId"]
    theirs.get("/agents/me", 401)
    office.api.post(path, 401, status="succeeded")
    theirs.post(path, 400, status="succeeded", usage={"costUsd": -1})
    theirs.post(path, status="failed", error="Out of paper.", usage={"inputTokens": 9})

    run = office.ended(run)
    assert (run["status"], run["error"]) == ("failed", "Out of paper.")
    assert run["usageJson"]["inputTokens"] == 9
    theirs.post(path, 409, status="succeeded")


def test_a_service_that_reports_past_the_budget_is_told_to_stop(office, service):
    service.reply = (202, {})
    run, sent = wake(office, service, {"budgetMonthlyCents": 10})
    path, theirs = (
        f"/heartbeat-runs/{run['id']}/result",
        office.api.using(sent["callback"]["token"]),
    )

    theirs.post(path, status="running", usage={"costUsd": 0.11})

    assert office.ended(run)["errorCode"] == "budget_spent"
    theirs.get(path, 409)


@pytest.mark.parametrize(
    ("status", "code"), [(302, "exit_code"), (401, "login"), (500, "exit_code")]
)
def test_any_other_answer_fails_the_run_and_no_redirect_is_followed(office, service, status, code):
    service.reply = (status, {})

    run = office.ended(wake(office, service)[0])

    assert (run["status"], run["errorCode"]) == ("failed", code)
    assert f"answered {status}" in run["error"]
    assert len(service.received) == 1


def test_the_set_up_test_starts_no_work(office, service):
    path = f"{office.path}/adapters/http/test-environment"

    reached = office.api.post(path, adapterConfig={"url": service.url})
    closed = office.api.post(path, adapterConfig={"url": f"http://127.0.0.1:{free_port()}"})

    assert (reached["status"], service.received) == ("pass", [])
    assert "could not be reached" in closed["checks"][-1]["message"]


@pytest.mark.parametrize(
    ("adapter_type", "key", "scheme"),
    [("openclaw_gateway", "url", "ws"), ("hermes_gateway", "apiBaseUrl", "http")],
)
def test_a_gateway_cannot_send_its_tokens_on_elsewhere(office, service, adapter_type, key, scheme):
    service.reply = (307, {})
    agent = office.hire({key: service.url.replace("http", scheme)}, adapterType=adapter_type)

    run = office.ended(office.wake(agent))

    assert (run["status"], len(service.received)) == ("failed", 1)
    assert "Redirects are not followed" in run["error"]
