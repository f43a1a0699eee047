"""Hires model and Python agents, and stands in for the services that they call."""

import json
import textwrap
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from tests.support.api import until
from tests.support.mock_model import MockModel
from tests.support.office import LIVE

KEY = "dummy-key-0123456789"
PATIENCE = 120
PRELUDE = """
import os, signal, time
from pathlib import Path
from pydantic import BaseModel, Field, SecretStr
from paperclip_kit import Refused, Run, ToolError, define_agent, progress, tool

class Nothing(BaseModel):
    pass

class Answer(BaseModel):
    value: object = None
"""


class Provider(MockModel):
    """`answers` are for requests that offer no tools. `requests` keeps every request's body."""

    def __init__(self, turns, answers=()):
        super().__init__(turns or [say("Unscripted.")])
        self.answers, self.requests = list(answers), []

    def next_turn(self, side_call):
        return (
            say(self.answers.pop(0)) if side_call and self.answers else super().next_turn(side_call)
        )

    def record(self, entry):
        self.requests.append(entry.get("body"))

    def heard(self, number=-1):
        return json.dumps(self.requests[number], ensure_ascii=False)

    def access(self, provider="compatible", model="gpt-5"):
        url = self.url + "/v1" * (provider in ("openai", "compatible"))
        return {"provider": provider, "model": model, "apiKey": KEY, "baseUrl": url}


class Site(ThreadingHTTPServer):
    """`answer(call)` gives the body, or the body and then a status and headers.

    With `holds` it keeps each connection open until the client leaves.
    """

    holds = False

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _SiteHandler)
        self.answer, self.calls = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"


class _SiteHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent, parts = self.rfile.read(int(self.headers["Content-Length"] or 0)), urlsplit(self.path)
        call = SimpleNamespace(method=self.command, path=parts.path, headers=self.headers)
        call.query, call.json = dict(parse_qsl(parts.query)), sent and json.loads(sent)
        self.server.calls.append(call)
        answer = self.server.answer(call)
        body, status, headers = answer if isinstance(answer, tuple) else (answer, 200, {})
        is_raw = isinstance(body, bytes)
        data = body if is_raw else json.dumps(body).encode()
        kind = "text/html" if is_raw else "application/json"
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        if self.server.holds:
            self.rfile.read(1)

    do_POST = do_GET

    def log_message(self, *args):
        pass


def say(text):
    return {"say": text}


def call(name, /, **given):
    return {"tool": name, "input": given}


def write_source(path, source):
    path.write_text(PRELUDE + textwrap.dedent(source))
    return str(path)


def hire_model(office, provider, fields=None, /, **config):
    return office.hire(provider.access() | config, adapterType="model", **fields or {})


def hire_function(office, file, fields=None, **config):
    return office.hire({"file": str(file)} | config, adapterType="python", **fields or {})


def trigger(office, agent, given=None, expect=None, **query):
    path = f"/agents/{agent['id']}/trigger"
    return office.api.call("POST", path, expect, json=given or {}, params=query)


def outcome(office, started, *, past=()):
    """The trigger's outcome, once it is neither live nor in a state of `past`."""

    def probe():
        now = office.api.get(f"/heartbeat-runs/{started['runId']}/outcome", wait=5)
        return now["status"] not in (*LIVE, *past) and now

    return until(probe, PATIENCE)


def perform(office, agent, given=None):
    return outcome(office, trigger(office, agent, given, 202))


def ended(office, agent, number=1):
    def probe():
        return [run for run in office.runs(agent)[number - 1 : number] if run["status"] not in LIVE]

    return office.run(until(probe, PATIENCE)[0])


def entries(office, run, kind):
    events = office.api.get(f"/heartbeat-runs/{run.get('runId') or run['id']}/events", limit=1000)
    return [event for event in events if event["eventType"] == kind]


def results(office, run):
    """Each tool call's output, with a ! in front if it failed."""
    found = entries(office, run, "tool_result")
    return ["!" * each["payload"]["isError"] + each["message"] for each in found]
