import signal

import psutil
import pytest

from tests.support.api import until
from tests.support.office import FINISH, HOLD, Office, python, sh


def counting(stop_file):
    """Prints numbered lines, each with a model call, until told to stop."""
    return python(f"""
        n = 0
        while not Path("{stop_file}").exists():
            n += 1
            print("line", n); report("usage", model="m", outputTokens=1, costUsd=0.01)
            time.sleep(0.05)
        {FINISH}
        print("total", n)
        """)


def assert_whole(office, run):
    run = office.ended(run)
    *lines, total = [line for line in office.log(run).splitlines() if not line.startswith("{")]
    count = int(total.removeprefix("total "))
    assert run["status"] == "succeeded"
    assert lines == [f"line {n}" for n in range(1, count + 1)]
    assert run["usageJson"]["outputTokens"] == count
    assert run["usageJson"]["costUsd"] == pytest.approx(count / 100)


def test_a_run_survives_three_hard_kills_with_every_line_and_cost_once(new_server, tmp_path):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire(counting(tmp_path / "stop"))
    issue = office.task(agent)
    until(server.run_processes)

    for _ in range(3):
        server.kill()
        server.start()
        stored = office.nth_run(agent)["logBytes"]
        until(lambda: office.nth_run(agent)["logBytes"] > stored)  # noqa: B023
    (tmp_path / "stop").touch()

    (run,) = office.runs()
    assert_whole(office, run)
    assert (office.issue(issue)["status"], office.agent(agent)["status"]) == ("done", "idle")


def test_each_process_can_be_killed_alone_and_work_goes_on(new_server, tmp_path):
    server = new_server().start()
    office = Office(server.api)
    long_runner, quick = office.hire(counting(tmp_path / "stop")), office.hire(python(FINISH))
    office.task(long_runner)
    run = office.printed(office.nth_run(long_runner), "line 1")
    size = len(server.processes())
    # A connection that is kept open would die with the web process that has it.
    server.api.http.headers["Connection"] = "close"
    office.runs()

    for position in range(1, size):
        until(lambda: len(server.processes()) == size)
        victim = sorted(server.processes(), key=lambda process: process.create_time())[1]
        if position > size // 2:
            victim = [p for p in server.processes() if p.ppid() != server.process.pid][
                position % 4 + 1
            ]
        victim.kill()
        until(lambda: not victim.is_running())  # noqa: B023
        issue = office.task(quick)
        until(lambda: office.issue(issue)["status"] == "done")  # noqa: B023
    (tmp_path / "stop").touch()

    assert_whole(office, run)


def test_no_process_of_ours_outlives_the_launcher(new_server):
    server = new_server().start()
    cluster = until(lambda: [p for p in server.processes()[1:] if len(p.children()) == 4])[0]
    everyone = server.processes()

    cluster.kill()
    server.process.kill()

    _gone, alive = psutil.wait_procs(everyone, timeout=20)
    assert alive == []


def test_a_run_that_died_with_the_server_is_retried_once_and_not_held_against_the_agent(new_server):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire(sh(HOLD))
    office.task(agent)
    first = office.printed(office.nth_run(agent), "holding")

    server.kill()
    for process in server.run_processes():
        process.kill()
    server.start()

    retry = office.printed(office.nth_run(agent, 2), "holding")
    assert office.run(first)["errorCode"] == "process_lost"
    assert (office.agent(agent)["status"], office.actions("alert.raised")) == ("running", [])

    wrapper = next(p for p in server.run_processes(retry) if "paperclip-run" in p.cmdline())
    wrapper.kill()

    assert office.ended(retry)["errorCode"] == "process_lost"
    until(lambda: not server.run_processes())
    assert (len(office.runs()), len(office.actions("alert.raised"))) == (2, 1)


def test_what_happened_while_the_server_was_down_is_recorded_truly(new_server, tmp_path):
    server = new_server().start()
    office = Office(server.api)
    wait = f"echo holding; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo last; exit 4"
    exits = office.printed(office.wake(office.hire(sh(wait))), "holding")
    hangs = office.printed(office.wake(office.hire(sh(HOLD, timeoutSec=3))), "holding")

    server.kill()
    (tmp_path / "go").touch()
    server.start()

    assert (office.ended(exits)["exitCode"], office.log(exits)) == (4, "holding\nlast\n")
    assert office.ended(hangs)["status"] == "timed_out"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_shutting_down_stops_agents_and_the_next_start_resumes_their_work(new_server, number):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire(sh(f"trap '' TERM; {HOLD}", graceSec=1))
    paused = office.hire(sh(HOLD), {"enabled": True, "intervalSec": 1})
    office.api.post(f"/agents/{paused['id']}/pause")
    issue = office.task(agent)
    office.task(paused)
    first = office.printed(office.nth_run(agent), "holding")
    everyone = server.processes()

    assert server.stop(number) == 0

    until(lambda: not any(process.is_running() for process in everyone), 10)
    until(lambda: not server.run_processes(), 5)
    assert "Traceback" not in server.output.read_text()
    server.start()
    resumed = office.printed(office.nth_run(agent, 2), "holding")
    assert (office.run(first)["errorCode"], resumed["issueId"]) == ("shutdown", issue["id"])
    assert office.runs(paused) == []


def test_a_killed_forker_is_replaced_and_none_outlives_the_server(new_server):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire(python(FINISH))

    for _ in range(3):
        issue = office.task(agent)
        until(lambda: office.issue(issue)["status"] == "done")  # noqa: B023
        for forker in server.forkers():
            forker.kill()
    issue = office.task(agent)
    until(lambda: office.issue(issue)["status"] == "done")
    forkers = server.forkers()
    server.kill()

    assert forkers
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in forkers))
