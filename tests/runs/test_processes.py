import psutil
import pytest

from tests.support.api import until
from tests.support.claude_stub import claude_stub
from tests.support.office import FINISH, HOLD, Office, python, sh

# Ignores SIGTERM, and leaves behind an orphan in a session of its own with an empty environment.
STUBBORN = """
    trap '' TERM
    (setsid env -i /bin/sleep 120 & echo $! > {pids}/orphan)
    echo $$ > {pids}/main
    echo holding
    until [ -e {pids}/go ]; do sleep 0.1; done
"""


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("cancel", "cancelled"),
        ("pause", "cancelled"),
        ("timeout", "timed_out"),
        ("exit", "succeeded"),
    ],
)
def test_no_process_outlives_its_run(server, office, tmp_path, how, status):
    config = sh(STUBBORN.format(pids=tmp_path), graceSec=1, timeoutSec=2 if how == "timeout" else 0)
    agent = office.hire(config)
    run = office.printed(office.wake(agent), "holding")
    pids = [int((tmp_path / name).read_text()) for name in ("orphan", "main")]

    if how == "cancel":
        office.api.post(f"/heartbeat-runs/{run['id']}/cancel")
    elif how == "pause":
        office.api.post(f"/agents/{agent['id']}/pause")
    elif how == "exit":
        (tmp_path / "go").touch()

    assert office.ended(run)["status"] == status
    until(lambda: not any(map(psutil.pid_exists, pids)) and not server.run_processes(run), 10)
    until(lambda: not list((server.home / "spools").glob(f"{run['id']}*")), 10)


def test_a_stopped_run_gets_its_grace_to_tidy_up(office):
    agent = office.hire(
        sh("trap 'sleep 0.5; echo tidied; exit 0' TERM; echo holding; sleep 120 & wait")
    )
    run = office.printed(office.wake(agent), "holding")

    office.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    assert office.ended(run)["status"] == "cancelled"
    assert "tidied" in office.log(run)


def test_a_cli_that_gives_its_result_and_hangs_is_ended_as_a_success(office, tmp_path):
    stub = claude_stub(tmp_path, "call(); result(); time.sleep(120)", timeoutSec=4)

    run = office.ended(office.wake(office.hire(**stub)))

    assert (run["status"], run["resultJson"]["summary"]) == ("succeeded", "Done.")


def test_a_run_that_never_prints_times_out_and_the_queue_moves_on(office):
    agent = office.hire(sh('[ "$PAPERCLIP_WAKE_REASON" = second ] || sleep 120', timeoutSec=2))
    first = office.wake(agent, reason="first")
    until(lambda: office.run(first)["startedAt"])
    second = office.wake(agent, reason="second")

    assert office.ended(first)["status"] == "timed_out"
    assert office.ended(second)["status"] == "succeeded"


@pytest.mark.parametrize(("given", "limit"), [(0, 4 * 3600), (90, 90), (-1, None)])
def test_a_confined_run_has_a_deadline_unless_it_opts_out(server, office, given, limit):
    run = office.ended(office.wake(office.hire(sh("true", timeoutSec=given))))

    query = f"print(Run.objects.get(pk='{run['id']}').terms['timeout_sec'])"
    assert server.shell(query) == str(limit)


def test_a_run_past_its_memory_limit_is_stopped_alone(office):
    bystander = office.printed(office.wake(office.hire(sh(HOLD))), "holding")
    greedy = office.hire(python("hoard = b'x' * 200_000_000; time.sleep(120)", memoryLimitMb=100))

    run = office.ended(office.wake(greedy))

    assert (run["status"], run["error"]) == (
        "failed",
        "The run used more than its 100 MB of memory.",
    )
    assert office.run(bystander)["status"] == "running"


def test_silence_is_shown_and_a_flood_is_stopped_at_the_log_limit(new_server):
    server = new_server(PAPERCLIP_RUN_SILENCE_SEC="1", PAPERCLIP_RUN_LOG_MB="2").start()
    office = Office(server.api)

    silent = office.wake(office.hire(sh("sleep 120")))
    flood = office.ended(office.wake(office.hire(sh("yes"))))

    assert flood["status"] == "failed"
    assert flood["error"] == "The run printed more than the log limit of 2 MB."
    assert 2**20 < len(office.log(flood)) <= 6 * 2**20
    until(
        lambda: silent["id"] in [row["details"]["runId"] for row in office.actions("alert.raised")]
    )


def test_runs_stay_under_the_cap_and_every_agent_gets_a_turn(new_server):
    office = Office(new_server(PAPERCLIP_MAX_RUNS="2").start().api)
    agents = [office.hire(python(FINISH)) for _ in range(5)]
    office.api.patch(office.path, status="paused")
    for agent in agents:
        for priority in ("low", "critical", "medium"):
            office.task(agent, priority=priority, title=priority, allowDuplicate=True)

    office.api.patch(office.path, status="active")
    until(lambda: office.api.get(f"{office.path}/dashboard")["tasks"]["done"] == 15, 90)

    runs = sorted((office.ended(run) for run in office.runs()), key=lambda run: run["startedAt"])
    for run in runs:
        live = [
            other for other in runs if other["startedAt"] <= run["startedAt"] < other["finishedAt"]
        ]
        assert len(live) <= 2
    assert len({run["agentId"] for run in runs[:7]}) == 5
    for agent in agents:
        own = [
            office.issue({"id": r["issueId"]})["title"] for r in runs if r["agentId"] == agent["id"]
        ]
        assert own == ["critical", "medium", "low"]
