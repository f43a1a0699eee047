"""A company of its own for one test, driven through the API as its owner."""

import json
import sys
import textwrap
from itertools import count

from tests.support.api import until

LIVE = ("queued", "running")
PRELUDE = """
import json, os, signal, subprocess, sys, time
from pathlib import Path
from paperclip_kit.client import ApiError, Client
from paperclip_kit.report import report
api = Client()
me, company = os.environ["PAPERCLIP_AGENT_ID"], "/companies/" + os.environ["PAPERCLIP_COMPANY_ID"]
task = "/issues/" + os.environ.get("PAPERCLIP_TASK_ID", "")
reason = os.environ.get("PAPERCLIP_WAKE_REASON")
"""
FINISH = "api.patch(task, status='done', comment='Finished.')"
HOLD = "echo holding; exec sleep 120"

_numbers = count(1)


def sh(script, **config):
    return {"command": "/bin/sh", "args": ["-c", textwrap.dedent(script)], **config}


def python(source, **config):
    """A stub that has `api`, `me`, `company`, `task`, `reason` and `report` at hand."""
    program = PRELUDE + textwrap.dedent(source)
    return {"command": sys.executable, "args": ["-u", "-c", program], **config}


class Office:
    def __init__(self, api, name="Acme", existing=None):
        self.api = api
        self.company = existing or api.post("/companies", name=name)
        self.id = self.company["id"]
        self.path = f"/companies/{self.id}"

    def hire(self, config=None, heartbeat=None, **fields):
        body = {
            "name": f"Agent {next(_numbers)}",
            "adapterType": "process",
            "adapterConfig": config or sh("true"),
            "runtimeConfig": {"heartbeat": heartbeat or {}},
        }
        return self.api.post(f"{self.path}/agents", **body | fields)

    def task(self, agent=None, **fields):
        body = {"title": f"Task {next(_numbers)}", "status": "todo"}
        body |= {"assigneeAgentId": agent["id"]} if agent else {}
        return self.api.post(f"{self.path}/issues", **body | fields)

    def comment(self, issue, body, **fields):
        return self.api.post(f"/issues/{issue['id']}/comments", body=body, **fields)

    def issue(self, issue):
        return self.api.get(f"/issues/{issue['id']}")

    def agent(self, agent):
        return self.api.get(f"/agents/{agent['id']}")

    def as_agent(self, agent, run=None):
        key = self.api.post(f"/agents/{agent['id']}/keys", name="test")
        return self.api.using(key["token"], run and run["id"])

    def wake(self, agent, **fields):
        return self.api.post(f"/agents/{agent['id']}/wakeup", 202, **fields)

    def runs(self, agent=None):
        """Oldest first."""
        query = {"agentId": agent["id"]} if agent else {}
        return self.api.get(f"{self.path}/heartbeat-runs", limit=1000, **query)[::-1]

    def run(self, run):
        return self.api.get(f"/heartbeat-runs/{run['id']}")

    def nth_run(self, agent, number=1):
        return until(lambda: self.runs(agent)[number - 1 :])[0]

    def ended(self, run):
        return until(lambda: (row := self.run(run))["status"] not in LIVE and row)

    def printed(self, run, text):
        until(lambda: text in self.log(run))
        return run

    def log(self, run, stream=None):
        content, offset = "", 0
        while offset is not None:
            page = self.api.get(f"/heartbeat-runs/{run['id']}/log", offset=offset, limitBytes=2**22)
            content, offset = content + page["content"], page.get("nextOffset")
        lines = [json.loads(line) for line in content.split("\n") if line]
        return "".join(line["chunk"] for line in lines if stream in (None, line["stream"]))

    def actions(self, action):
        rows = self.api.get(f"{self.path}/activity", limit=500)
        return [row for row in rows if row["action"] == action]

    def close(self):
        self.api.post(f"{self.path}/archive")
