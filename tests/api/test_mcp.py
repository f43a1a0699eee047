import asyncio
import json
import re
import subprocess
import sys
from datetime import date, timedelta

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from paperclip_site.mcp.tools import toolbox
from runs.authentication import actor_of_token
from runs.engine.briefing import guide
from tests.support import cast
from tests.support.office import HOLD, sh

SOON = f"{date.today() + timedelta(days=2)}T09:00Z"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_finishes_a_task_in_one_call(server, office, mode):
    agent = office.hire(sh(HOLD))
    task = office.task(agent)
    run = office.printed(office.nth_run(agent), "holding")
    token = server.run_processes(run)[-1].environ()["PAPERCLIP_API_KEY"]

    async def session():
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{server.url}/api/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                listed = await client.list_tools()
                refused = await client.call_tool("finish", {"coment": "Done"})
                return listed, refused, await client.call_tool("finish", {"comment": "完成"})

    listed, refused, finished = asyncio.run(session())

    assert listed.tools[0].input_schema["required"] == ["comment"]
    assert refused.is_error and "Did you mean comment?" in refused.content[0].text
    assert finished.content[0].text == f"{task['identifier']} is done."
    (comment,) = office.api.get(f"/issues/{task['id']}/comments")
    assert (comment["body"], comment["createdByRunId"]) == ("完成", run["id"])


def test_mcp_needs_a_live_token_and_survives_nonsense(office):
    for token in (None, "pcp_unknown"):
        office.api.using(token).post("/mcp", 401)
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    for body in (b"{", b"\xff", b"[]", b"[" * 100_000, b"x" * (2**21 + 1)):
        assert office.api.send("POST", "/mcp", headers, content=body).is_client_error
    assert office.api.send("GET", "/mcp", headers).status_code == 405


def test_neither_the_sdk_nor_the_api_reference_is_loaded_at_start():
    program = """
import django, sys
django.setup()
import paperclip_site.asgi, paperclip_site.urls
print({"mcp", "paperclip_site.mcp.tools", "paperclip_site.openapi"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_guide_and_the_tools_together_stay_under_12_kb():
    assert len(guide().encode()) + len(json.dumps(toolbox.descriptions()).encode()) < 12_000


class Desk:
    """An agent in a run on its task, using the tools in this process."""

    def __init__(self, office):
        self.agent = office.hire(permissions={"canCreateAgents": True})
        self.task = office.task(self.agent)
        self.api = cast.in_run(office, self.agent, self.task)
        self.actor = actor_of_token(self.api.token, str(self.api.run_id))

    def use(self, tool, expect_error=False, /, **arguments):
        text, is_error = toolbox.use(self.actor, tool, arguments)
        assert is_error == expect_error, text
        return json.loads(text) if text[0] in "[{" else text


@pytest.fixture
def desk(acme):
    return Desk(acme)


def test_an_agent_delegates_by_name_and_waits(acme, desk):
    designer = acme.hire(name="Logo Designer")

    desk.use("create_task", title="Draw", assignee="Logo Designer", wait=True)
    desk.use("create_task", title="Elsewhere", parent="none", blockedBy=[desk.task["identifier"]])

    (child,) = desk.use("find_tasks", assignee="logo-designer")
    assert desk.use("read_task")["blockedBy"] == [
        {"identifier": child["identifier"], "status": "todo"}
    ]
    assert desk.use("read_task", task=child["identifier"])["parents"] == [desk.task["identifier"]]
    assert cast.wakes(designer) == ["issue_assigned"]
    (own,) = desk.use("find_tasks", assignee="me")
    assert own["identifier"] == desk.task["identifier"]
    (other,) = desk.use("find_tasks", q="Elsewhere")
    assert "parents" not in desk.use("read_task", task=other["identifier"])


def test_an_agent_asks_requests_and_blocks(acme, desk):
    desk.use("ask", question="Which colour?", options=["Red", "Blue"])
    desk.use("ask", question="What name?")
    desk.use("request_approval", title="Font", summary="For the logo", amountCents=1200)
    desk.use("update_task", status="blocked", waitingFor="Sign in", wakeAt=SOON)

    path = f"/issues/{desk.task['id']}"
    assert len(acme.api.get(f"{path}/interactions")) == 2
    assert [row["amountCents"] for row in acme.api.get(f"{path}/approvals")] == [1200]
    assert acme.issue(desk.task)["unblockDescriptor"]["action"] == "Sign in"


def test_documents_and_notes_go_round(desk):
    first = desk.use("write_document", key="plan", body="One")
    assert desk.use("write_document", True, key="plan", body="Two").startswith("409")
    desk.use("write_document", key="plan", body="Two", baseRevisionId=first["latestRevisionId"])
    assert desk.use("read_task", document="plan")["body"] == "Two"

    desk.use("remember", key="why? 100%", value="Because")
    assert desk.use("api", method="GET", path="/agents/me/memory")[0]["key"] == "why? 100%"
    desk.use("remember", key="why? 100%", value="")
    assert desk.api.get("/agents/me/memory") == []


def test_tools_obey_the_rules_of_the_api(acme, rival, desk):
    acme.api.post(f"{acme.path}/secrets", name="Key", value="sk-marker-1234")

    desk.use("comment", body="It is sk-marker-1234")
    foreign = desk.use("comment", True, body="Hello", task=rival.task()["id"])
    secrets = desk.use("api", True, method="GET", path="/companies/{company}/secrets")

    assert desk.use("read_task")["comments"][0]["body"] == "It is ***REDACTED***"
    assert (foreign[:3], secrets[:3]) == ("404", "403")
    assert [row["details"]["status"] for row in acme.actions("request.refused")] == [403, 404]


def test_the_escape_hatch_points_the_way(desk):
    assert "/comments" in desk.use("api", True, method="GET", path="/issues/{task}/coments")
    assert "curl" in desk.use("api", True, method="GET", path="/docs")
    assert desk.use("api", method="GET", path="/api/issues/{task}/comments?limit=1") == []
    assert "finish" in desk.use("finnish", True)


def test_every_call_in_the_guide_works(acme, desk):
    profile = acme.api.post("/runtime-profiles", name="Shell", adapterType="process")
    spare = acme.task()
    ids = {
        "TASK_ID": desk.task["id"],
        "AGENT_ID": acme.hire()["id"],
        "PROFILE_ID": profile["id"],
        "MY_ID": desk.agent["id"],
        "/ID/": f"/{spare['id']}/",
        "https://…": "https://example.com/pull/1",
        "2027-01-31T09:00:00Z": SOON,
    }
    places = {"T": f"/issues/{desk.task['id']}", "C": acme.path}
    text = re.sub("|".join(ids), lambda match: ids[match[0]], guide())
    writes = re.findall(r"(POST|PUT|PATCH) (\S+) `(.+?)`", text)
    reads = [("GET", path, "") for path in re.findall(r"Read: GET (.+)", text)[0].split(", ")]

    assert len(writes) > 8
    for method, path, body in writes + reads:
        path = re.sub("^[TC]", lambda match: places[match[0]], path)
        desk.api.call(method, path, content=body)
