"""The model agent: confined, under a real server, against a scripted provider."""

import json
import sys

import pytest

from tests.kit.support import KEY, PATIENCE, call, ended, entries, hire_model, results, say
from tests.support.api import until

pytestmark = pytest.mark.timeout(400)
once = pytest.mark.one_database
FINISH = (call("finish", comment="Done."), say("Finished."))
REPORT = "# Launch\n\nSell 茶 to “cafés” first."


@once
@pytest.mark.parametrize(
    ("protocol", "model", "cached"),
    [
        ("anthropic", "claude-sonnet-5-6", "cache_control"),
        ("openai", "gpt-6.1-terra", "prompt_cache"),
        ("google", "gemini-3.8-flash", None),
        ("compatible", "gpt-5", None),
    ],
)
def test_a_ceo_splits_a_goal_asks_to_hire_and_its_report_delivers_a_document(
    office, provider, protocol, model, cached
):
    api = office.api
    writing = provider(call("write_document", key="report", body=REPORT), *FINISH)
    runtime = {"adapterType": "model", "adapterConfig": writing.access(protocol, model)}
    profile = api.post("/runtime-profiles", name=f"{model} {office.id}", **runtime)
    hire = {"name": "Writer", "role": "general", "profileId": profile["id"]}
    leading = provider(
        call("api", method="POST", path="/companies/{company}/agent-hires", body=hire),
        say("I asked for a writer."),
        call("create_task", title="Write the launch report", assignee="Writer"),
        call("create_task", title="Choose a price"),
        *FINISH,
    )
    fields = {"role": "ceo", "permissions": {"canCreateAgents": True}}
    ceo = hire_model(office, leading, fields, **leading.access(protocol, model))
    hire["reportsTo"] = ceo["id"]
    goal = api.post(f"{office.path}/goals", title="Open a tea shop", level="company")
    plan = office.task(ceo, title="Plan the launch", goalId=goal["id"])

    first = ended(office, ceo)
    assert (first["status"], first["error"]) == ("succeeded", None), office.log(first)
    assert "Open a tea shop" in leading.heard(0) and (cached or "") in leading.heard(0)
    [request] = api.get(f"{office.path}/approvals")
    assert (request["type"], request["status"]) == ("hire_agent", "pending")
    api.post(f"/approvals/{request['id']}/approve")
    second = ended(office, ceo, 2)

    assert second["status"] == "succeeded", second["error"]
    assert second["sessionIdBefore"] == first["sessionIdAfter"]
    assert "I asked for a writer." in leading.heard(2)
    tasks = {each["title"]: each for each in api.get(f"{office.path}/issues", parentId=plan["id"])}
    assert tasks.keys() == {"Write the launch report", "Choose a price"}
    writer = office.agent({"id": tasks["Write the launch report"]["assigneeAgentId"]})
    assert (writer["name"], writer["reportsTo"]) == ("Writer", ceo["id"])
    delivery = ended(office, writer)
    task = office.issue(tasks["Write the launch report"])
    assert (delivery["status"], task["status"], task["goalId"]) == ("succeeded", "done", goal["id"])
    assert api.get(f"/issues/{task['id']}/documents/report")["body"] == REPORT
    used = delivery["usageJson"]
    assert (used["inputTokens"], used["cachedInputTokens"], used["outputTokens"]) == (
        3000,
        600,
        120,
    )
    assert used["costUsd"] > 0


TOOLS = '''
    @tool
    def convert(amount: float, currency: str = "EUR") -> dict:
        """Convert dollars.

        Args:
            amount: How many dollars.
        """
        progress("Looking up the rate")
        print("A stray print breaks nothing.")
        return {"amount": amount * 2, "currency": currency}

    @tool
    async def divide(by: int) -> float:
        return 1 / by
'''
MCP_SERVER = """
from mcp.server import MCPServer
server = MCPServer("stock")

@server.tool()
def count(item: str) -> str:
    return f"7 of {item}"

server.run()
"""


@once
def test_every_kind_of_tool_works_or_tells_the_model_why_not_and_is_audited(
    server, office, provider, site, source
):
    private = site(lambda call: b"Private.")
    gateway = site(lambda call: {"ok": True, "result": {"echo": call.json}})
    script = [
        (call("write_file", path="a/b.txt", content="tea"), "Wrote 3 bytes."),
        (call("shell", command="cat a/b.txt; env | grep -c dummy-key"), "!tea0\n\nExit code 1."),
        (call("shell", command=f"cat '{server.home}'/*.sqlite3 2>&-"), "!Exit code 1."),
        (call("shell", command="sleep 600"), "!shell took more than 8 seconds and was stopped."),
        (call("remember", key="tone", value="Plain."), "Kept."),
        (call("recall", key="tone"), "Plain."),
        (
            call("fetch_page", url=private.url),
            "!127.0.0.1 is not a public address, so it cannot be fetched.",
        ),
        (call("convert", amount=2), '{"amount":4.0,"currency":"EUR"}'),
        (call("convert"), "!amount: Missing required argument."),
        (call("divide", by=0), "!ZeroDivisionError: division by zero"),
        (call("stock_count", item="tins"), "7 of tins"),
        (call("openclaw_web_search", q="tea"), '{"echo":{"tool":"web_search","args":{"q":"tea"}}}'),
    ]
    model = provider(*(turn for turn, _result in script), say("That is all."))
    agent = hire_model(
        office,
        model,
        tools=["files", "shell", "memory", "web"],
        toolFiles=[source(TOOLS)],
        toolTimeout=8,
        mcpServers={"stock": {"command": sys.executable, "args": ["-c", MCP_SERVER]}},
        openclawUrl=gateway.url,
        openclawToken="gateway-token-123",
        openclawTools=["web_search"],
        debug=True,
    )

    office.wake(agent)
    run = ended(office, agent)

    assert results(office, run) == [result for _turn, result in script], office.log(run)
    assert (run["status"], run["resultJson"]["summary"]) == ("succeeded", "That is all.")
    assert "ZeroDivisionError: division by zero" in model.heard()
    assert private.calls == []
    assert gateway.calls[0].headers["Authorization"] == "Bearer gateway-token-123"
    offered = {each["function"]["name"]: each["function"] for each in model.requests[0]["tools"]}
    assert "finish" not in offered
    assert offered["convert"]["description"] == "Convert dollars."
    assert "Looking up the rate" in [e["message"] for e in entries(office, run, "tool_progress")]
    assert [e["message"] for e in entries(office, run, "log")] == ["Request", "Reply"] * 13
    audited = [row["details"] for row in office.actions("agent.tool_called")][::-1]
    assert [each["step"] for each in audited] == [str(step) for step in range(1, 13)]
    assert audited[3]["durationMs"] >= 8000 and audited[3]["isError"]
    assert (audited[5]["input"], audited[5]["output"]) == ('{"key":"tone"}', "Plain.")
    assert KEY.encode() not in server.stored_bytes()


def test_a_killed_run_resumes_without_repeating_a_finished_step(office, provider):
    model = provider(
        call("shell", command="echo paid >> ledger; echo First is done."),
        call("shell", command="echo sent >> ledger; kill -9 $PPID"),
        call("shell", command="cat ledger"),
        say("Finished."),
    )
    agent = hire_model(office, model, tools=["shell"])

    office.wake(agent)
    killed, resumed = ended(office, agent), ended(office, agent, 2)

    assert (killed["errorCode"], resumed["status"]) == ("process_lost", "succeeded")
    assert results(office, resumed) == ["paid\nsent\n"]
    assert len(model.requests) == 4
    assert "First is done." in model.heard(2) and "may or may not have" in model.heard(2)


@once
def test_a_tool_that_asks_first_ends_the_run_and_the_answer_resumes_it(office, provider):
    model = provider(
        call("write_file", path="order.txt", content="Ten tins"),
        call("write_file", path="order.txt", content="A thousand tins"),
        call("read_file", path="order.txt"),
        *FINISH,
    )
    agent = hire_model(office, model, askFirst=["write_file"])
    task = office.task(agent)
    cards = f"/issues/{task['id']}/interactions"

    def pending():
        [card] = [each for each in office.api.get(cards) if each["status"] == "pending"]
        return card

    asking = ended(office, agent)
    assert (asking["status"], results(office, asking)) == ("succeeded", [])
    assert "Ten tins" in pending()["payload"]["detailsMarkdown"]
    office.api.post(f"{cards}/{pending()['id']}/accept")
    assert results(office, ended(office, agent, 2)) == ["Wrote 8 bytes."]
    office.api.post(f"{cards}/{pending()['id']}/reject", reason="Too many.")
    last = ended(office, agent, 3)

    assert results(office, last)[0] == "Ten tins"
    assert "They said: Too many." in model.heard(2)
    assert (office.issue(task)["status"], len(office.runs(agent))) == ("done", 3)


def test_no_call_is_made_once_the_budget_is_spent(office, provider):
    model = provider(*(call("list_files", path="./" * count) for count in range(1, 100)))
    agent = hire_model(office, model, {"budgetMonthlyCents": 1}, tools=["files"])

    office.wake(agent)
    run = ended(office, agent)

    assert (run["status"], run["errorCode"]) == ("cancelled", "budget_spent")
    spent, calls = run["usageJson"]["costUsd"], len(model.requests)
    assert run["usageJson"]["inputTokens"] == 1000 * calls
    assert spent - spent / calls < 0.01 <= spent


@once
def test_a_run_stops_at_its_last_step_and_when_it_repeats_itself(office, provider):
    model = provider(call("list_files"))
    agent = hire_model(office, model, tools=["files"], maxSteps=2)

    office.wake(agent)
    assert ended(office, agent)["error"] == "The agent used all its 2 steps. Retry to go on."
    office.api.patch(f"/agents/{agent['id']}", adapterConfig={"maxSteps": 50})
    office.wake(agent)
    run = ended(office, agent, 2)

    assert "kept repeating the same call of list_files" in run["error"]
    assert (len(results(office, run)), len(model.requests)) == (3, 6)


@once
def test_a_long_conversation_is_summarised_and_the_summary_is_metered(office, provider):
    model = provider(
        call("shell", command="echo $((6 * 700))"), say("Done."), answers=["My notes."]
    )
    agent = hire_model(office, model, tools=["shell"], summariseAtTokens=1000)

    office.wake(agent)
    run = ended(office, agent)

    assert "4200" in model.heard(1)
    assert "My notes." in model.heard(2) and "6 * 700" not in model.heard(2)
    assert (run["status"], run["usageJson"]["inputTokens"]) == ("succeeded", 3000)


@once
def test_a_refused_key_fails_the_run_in_words_and_a_broken_reply_is_tried_again(
    office, provider, site
):
    refused = hire_model(office, provider({"status": 401}), tools=[])
    office.wake(refused)
    assert ended(office, refused)["errorCode"] == "login"

    headers = {"Content-Type": "text/event-stream", "Content-Length": 999}
    broken = site(lambda call: (b": a start\n\n", 200, headers))
    agent = hire_model(office, provider(), baseUrl=broken.url, tools=[])
    office.wake(agent)

    assert ended(office, agent)["errorCode"] == "transient"
    until(lambda: len(office.runs(agent)) == 2)


def streamed(delta, finish, **usage):
    """A reply in OpenAI's chat protocol, with what OpenRouter adds to it."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish, "native_finish_reason": finish}
    head = {"id": "a", "object": "chat.completion.chunk", "created": 1, "provider": "Anthropic"}
    usage |= {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    chunk = head | {"model": "anthropic/claude-sonnet-5.6", "choices": [choice], "usage": usage}
    text = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    return text.encode(), 200, {"Content-Type": "text/event-stream"}


@once
def test_openrouter_caches_and_bills_by_its_own_figure_and_an_overflow_is_summarised(
    office, provider, site
):
    def calling(index, name, arguments):
        return {
            "index": index,
            "id": f"c{index}",
            "function": {"name": name, "arguments": arguments},
        }

    calls = [calling(0, "list_files", "{}"), calling(1, "read_file", '{"path": "a')]
    overflow = {"message": "Maximum context length is 8192.", "code": "context_length_exceeded"}
    replies = [
        streamed({"tool_calls": calls}, "tool_calls", cost=0.25),
        ({"error": overflow}, 400, {}),
        streamed({"content": "My notes."}, "stop", cost=0.25),
        streamed({"content": "Done."}, "stop", cost=0.25),
    ]
    router = site(lambda call: replies.pop(0))
    access = {"provider": "openrouter", "model": "anthropic/claude-sonnet-5.6"}
    agent = hire_model(office, provider(), **access, baseUrl=router.url, tools=["files"])

    office.wake(agent)
    run = ended(office, agent)

    assert (run["error"], run["usageJson"]["costUsd"]) == (None, 0.75)
    heard = [json.dumps(each.json) for each in router.calls]
    assert "cache_control" in heard[0]
    assert "(empty)" in heard[1] and "not one whole JSON object" in heard[1]
    assert "My notes." in heard[3]


@once
def test_a_reply_that_is_under_way_when_its_run_is_stopped_is_billed(office, provider, site):
    begun, _status, headers = streamed({"reasoning_content": "Hmm.", "content": "Well"}, None)
    slow = site(
        lambda call: (begun.partition(b"data: [")[0], 200, headers | {"Content-Length": 999})
    )
    slow.holds = True
    agent = hire_model(office, provider(), baseUrl=slow.url, tools=[])
    run = office.wake(agent)
    until(lambda: entries(office, run, "thinking"), PATIENCE)

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert ended(office, agent)["usageJson"]["inputTokens"] == 10
