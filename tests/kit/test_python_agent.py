"""Python agents: confined, under a real server."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pydantic
import pytest

from tests.kit.support import (
    PATIENCE,
    ended,
    entries,
    hire_function,
    outcome,
    perform,
    results,
    trigger,
)
from tests.support.api import until

once = pytest.mark.one_database
DOUBLE = """
    class Numbers(BaseModel):
        number: int

    def guard(request):
        return "Thirteen is unlucky." if request.number == 13 else None

    @define_agent(guard=guard)
    def double(request: Numbers, run: Run) -> Answer:
        run.log.info("Doubling", number=request.number)
        return Answer(value=2 * request.number // bool(request.number))
"""
BOOKING = """
    def note(text):
        with open(Path(__file__).with_name("diary"), "a") as diary:
            print(text, file=diary)
        return text
"""


def diary(tmp_path):
    return (tmp_path / "diary").read_text().splitlines()


def test_each_trigger_is_a_run_of_its_own_and_its_caller_learns_how_it_ended(office, source):
    agent = hire_function(office, source(DOUBLE))

    started = [trigger(office, agent, {"number": number}, 202) for number in (4, 4, 13, 0)]
    waited = trigger(office, agent, {"number": 5}, 200, wait=PATIENCE, idempotencyKey="a")

    assert (waited["status"], waited["output"]) == ("succeeded", {"value": 10})
    first, second, refused, failed = (outcome(office, each) for each in started)
    assert first["output"] == second["output"] == {"value": 8}
    assert (refused["errorCode"], refused["error"]) == ("refused", "Thirteen is unlucky.")
    assert entries(office, refused, "log") == []
    assert failed["error"] == "ZeroDivisionError: integer division or modulo by zero"
    assert "in double" in office.log({"id": failed["runId"]})
    assert trigger(office, agent, {"number": 5}, idempotencyKey="a")["runId"] == waited["runId"]
    trigger(office, agent, {"number": 6}, 409, idempotencyKey="a")
    assert len(office.runs(agent)) == 5
    status = office.api.get(f"/agents/{agent['id']}/status")
    assert (status["running"], status["successRate"]) == (0, 0.75)
    assert status["lastCompleted"]["runId"] == waited["runId"] and status["averageDurationMs"] > 0


def test_output_comes_back_whole_or_the_run_says_why_not(office, source):
    file = source("""
    class Request(BaseModel):
        code: str

    CHOICES = {
        "long": ["茶\\u2028" * 100_000, list(range(50_000)), 2**63 - 1],
        "huge": [6.02e23],
        "heavy": "x" * 2**21,
    }

    @define_agent
    def give(request: Request) -> Answer:
        return Answer(value=CHOICES[request.code])
    """)
    agent = hire_function(office, file)

    long, huge, heavy = (perform(office, agent, {"code": c}) for c in ("long", "huge", "heavy"))

    assert long["output"] == {"value": ["茶\u2028" * 100_000, list(range(50_000)), 2**63 - 1]}
    assert "Return it as text" in huge["error"] and "larger than 2 MiB" in heavy["error"]


def test_an_agents_log_is_a_stream_that_a_client_can_rejoin(office, source):
    agent = hire_function(office, source(DOUBLE))

    def logged(count, **headers):
        headers["Authorization"] = f"Bearer {office.api.token}"
        found = []
        with office.api.http.stream("GET", f"/api/agents/{agent['id']}/logs", headers=headers) as r:
            assert r.headers["Content-Type"].startswith("text/event-stream")
            started = trigger(office, agent, {"number": count})
            for line in r.iter_lines():
                if line.startswith("data: ") and '"eventType":"log"' in line:
                    found.append(json.loads(line.removeprefix("data: ")))
                    if found[-1]["runId"] == started["runId"]:
                        return found

    [first] = logged(1)
    perform(office, agent, {"number": 2})
    later = logged(3, **{"Last-Event-ID": str(first["id"])})

    assert first["payload"] == {"number": 1, "runId": first["runId"], "agentId": agent["id"]}
    assert [each["payload"]["number"] for each in later] == [2, 3]


def test_a_killed_run_resumes_without_repeating_a_finished_step(office, source, tmp_path):
    file = source(
        BOOKING
        + """
    @define_agent
    def book(request: Nothing, run: Run) -> Answer:
        flight = run.step("flight", lambda: {"booked": note("flight"), "by": run.id})
        if flight["by"] == run.id:
            os.kill(os.getpid(), signal.SIGKILL)
        return Answer(value=[flight["booked"], run.step("hotel", lambda: note("hotel"))])
    """
    )
    agent = hire_function(office, file)

    started = trigger(office, agent)
    done = outcome(office, started)

    assert done["output"] == {"value": ["flight", "hotel"]}
    assert office.run({"id": started["runId"]})["errorCode"] == "process_lost"
    assert diary(tmp_path) == ["flight", "hotel"]
    perform(office, agent)
    assert diary(tmp_path) == ["flight", "hotel"] * 2


CANCELLED = {
    "sync": """
    @define_agent
    def book(request: Nothing, run: Run) -> Answer:
        run.step("flight", lambda: note("flight"), undo=lambda made: note(f"no {made}"))
        run.step("car", lambda: note("car"), undo=lambda made: 1 / 0)
        run.step("hotel", lambda: note("hotel"), undo=lambda made: run.memory.update(undid=made))
        run.step("taxi", lambda: note("taxi"), undo=lambda made: note(f"no {made}"))
        run.log.info("Holding")
        while True:
            try:
                time.sleep(600)
            except Exception:
                pass
    """,
    "async": """
    import asyncio

    @define_agent
    async def book(request: Nothing, run: Run) -> Answer:
        async def give_back(made):
            note(f"no {made}")

        await run.step("flight", lambda: note("flight"), undo=give_back)
        await run.step("car", lambda: note("car"), undo=lambda made: 1 / 0)
        await run.step("hotel", lambda: note("hotel"), lambda made: run.memory.update(undid=made))
        await run.step("taxi", lambda: asyncio.to_thread(note, "taxi"), undo=give_back)
        run.log.info("Holding")
        await asyncio.to_thread(time.sleep, 600)
    """,
}
CANCELLED["blocking"] = CANCELLED["async"].replace(
    "await asyncio.to_thread(time.sleep, 600)", "time.sleep(600)"
)


def holding(office, agent, number=1):
    run = office.nth_run(agent, number)
    until(lambda: entries(office, run, "log"), PATIENCE)
    return run


@pytest.mark.parametrize(
    "kind", ["sync", pytest.param("async", marks=once), pytest.param("blocking", marks=once)]
)
def test_a_pause_keeps_the_steps_and_cancelling_undoes_them_in_reverse(
    office, source, tmp_path, kind
):
    agent = hire_function(office, source(BOOKING + CANCELLED[kind]))
    started = trigger(office, agent)
    holding(office, agent)
    office.api.post(f"/agents/{agent['id']}/pause")
    assert ended(office, agent)["exitCode"] == 128 + signal.SIGTERM
    office.api.post(f"/agents/{agent['id']}/resume")

    run = holding(office, agent, 2)
    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert outcome(office, started)["status"] == "cancelled"
    assert diary(tmp_path) == ["flight", "car", "hotel", "taxi", "no taxi", "no flight"]
    assert "“car” could not be undone" in entries(office, run, "log")[-1]["message"]
    assert office.api.get(f"/agents/{agent['id']}/memory/undid")["value"] == "hotel"


def test_a_trigger_waits_for_a_person_and_one_yes_allows_one_call(office, source, tmp_path):
    file = source(
        BOOKING
        + """
    @tool(ask_first=True)
    def pay(cents: int) -> str:
        return note(f"paid {cents}")

    @define_agent
    def shop(request: Nothing, run: Run) -> Answer:
        run.step("order", lambda: note("ordered"))
        first = run.tool("pay", cents=5)
        try:
            return Answer(value=run.tool("pay", cents=5))
        except ToolError as error:
            return Answer(value=[first, str(error)])
    """
    )
    started = trigger(office, hire_function(office, file))

    def decide(verdict, **body):
        [request] = until(lambda: office.api.get(f"{office.path}/approvals", status="pending"), 90)
        assert '"cents": 5' in request["payload"]["summary"]
        office.api.post(f"/approvals/{request['id']}/{verdict}", **body)

    assert outcome(office, started)["status"] == "waiting"
    assert diary(tmp_path) == ["ordered"]
    decide("approve")
    decide("reject", decisionNote="Once is enough.")
    first, second = outcome(office, started, past=["waiting"])["output"]["value"]

    assert first == "paid 5" and second.endswith("They said: Once is enough.")
    assert diary(tmp_path) == ["ordered", "paid 5"]


def test_given_a_task_it_uses_the_task_api_and_our_tools_and_finishes_it(office, source):
    file = source("""
    class Settings(BaseModel):
        sign_off: str

    @define_agent
    def helper(request: Settings, run: Run) -> Answer:
        run.task.write_document("plan", "One")
        run.task.write_document("plan", run.task["title"])
        run.task.add_subtask("Later")
        run.step("tell", lambda: run.tool("comment", body=request.sign_off))
        return Answer(value=run.memory.setdefault("seen", {"tasks": [1]}) == run.memory["seen"])
    """)
    agent = hire_function(office, file, input={"sign_off": "Bye."})

    task = office.task(agent, title="Brew")
    run = ended(office, agent)

    assert (run["error"], results(office, run)) == (None, ["Posted."])
    assert office.issue(task)["status"] == "done"
    assert office.api.get(f"/issues/{task['id']}/documents/plan")["body"] == "Brew"
    said = {each["body"] for each in office.api.get(f"/issues/{task['id']}/comments")}
    assert said == {"Bye.", '```json\n{\n  "value": true\n}\n```'}
    [audited] = office.actions("agent.tool_called")
    assert (audited["details"]["name"], audited["details"]["step"]) == ("comment", "tell")


def test_a_secret_reaches_the_function_and_nothing_that_is_stored(server, office, source):
    file = source("""
    class Keys(BaseModel):
        picked: SecretStr
        fixed: SecretStr

    @define_agent
    def careless(request: Keys, run: Run) -> Answer:
        keys = [request.picked.get_secret_value(), request.fixed.get_secret_value()]
        run.log.info(keys[0], key=keys[1])
        run.tool("recall", key=keys[0])
        return Answer(value=[keys, [key[::-1] for key in keys]])
    """)
    values = ["picked-value-1234", "fixed-value-5678"]
    made = [office.api.post(f"{office.path}/secrets", name=v[:5], value=v) for v in values]
    picked, fixed = ({"type": "secret_ref", "secretId": each["id"]} for each in made)
    agent = hire_function(office, file, input={"fixed": fixed})

    done = perform(office, agent, {"picked": picked})

    assert done["output"]["value"][1] == [value[::-1] for value in values]
    stored = server.stored_bytes() + json.dumps([done, office.log({"id": done["runId"]})]).encode()
    assert not any(value.encode() in stored for value in values)


@once
def test_an_agent_may_have_its_own_python_and_is_told_what_that_lacks(office, source, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "own"], check=True)
    [packages] = (tmp_path / "own").glob("lib/*/site-packages")
    (packages / "only_here.py").write_text("WORD = 'mine'")
    file = source("""
    import importlib.util, only_here, neighbour

    @define_agent
    def tell(request: Nothing, run: Run) -> Answer:
        run.step("save", lambda: run.tool("write_file", path="a", content=only_here.WORD))
        has_django = bool(importlib.util.find_spec("django"))
        return Answer(value=[run.tool("read_file", path="a"), neighbour.WORD, has_django])
    """)
    (tmp_path / "neighbour.py").write_text("WORD = 'near'")
    agent = hire_function(office, file, interpreter=str(tmp_path / "own" / "bin" / "python"))
    assert "with pydantic 2 installed" in trigger(office, agent, {}, 422)["error"]

    for pattern in ("pydantic", "pydantic_core", "typing_*", "annotated_types"):
        for installed in Path(pydantic.__file__).parents[1].glob(pattern):
            (packages / installed.name).symlink_to(installed)
    Path(file).touch()

    assert perform(office, agent)["output"] == {"value": ["mine", "near", False]}


@once
def test_the_server_never_imports_the_file_and_sees_when_it_changes(server, office, source):
    told = """
    with open(Path(__file__).with_name("importers"), "a") as importers:
        print(os.getpid(), file=importers)
    """
    file = Path(source(told + DOUBLE))
    agent = hire_function(office, file)
    assert perform(office, agent, {"number": 1})["output"] == {"value": 2}

    saved_at = file.stat().st_mtime_ns
    source(told + DOUBLE.replace("number", "figure"))
    os.utime(file, ns=(saved_at, saved_at + 1000))

    assert perform(office, agent, {"figure": 2})["output"] == {"value": 4}
    importers = set(map(int, file.with_name("importers").read_text().split()))
    assert importers.isdisjoint(process.pid for process in server.processes())
