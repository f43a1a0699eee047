"""A web node here and two workers in network namespaces of their own, on one PostgreSQL.

It makes its own bridge, links and database, and needs root.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.support.api import until
from tests.support.office import FINISH, HOLD, Office, python, sh
from tests.support.programs import absent, program
from tests.support.server import PAPERCLIP, POSTGRES, Server, free_port

pytestmark = [
    pytest.mark.skipif(not POSTGRES, reason="several hosts need PostgreSQL"),
    pytest.mark.timeout(400),
]
LEASE_SECONDS = "9"


def ip(*words):
    subprocess.run([program("ip", "/usr/sbin/ip"), *" ".join(words).split()], check=True)


class Database:
    def __init__(self, address):
        self.folder, self.port, self.address = Path(tempfile.mkdtemp()), free_port(), address
        shutil.chown(self.folder, "nobody")
        self._run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
        with (self.folder / "pg_hba.conf").open("a") as rules:
            rules.write(f"host all all {address}/24 trust\n")
        self.url = f"postgres://postgres@{address}:{self.port}/postgres"

    def _run(self, name, *arguments):
        command = [program(name), "-D", self.folder, *arguments]
        subprocess.run(command, user="nobody", cwd="/", stdout=subprocess.DEVNULL, check=True)

    def start(self):
        options = f"-p {self.port} -h {self.address} -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")


class Fleet:
    def __init__(self, folder):
        self.folder, self.tag = folder, f"pc{os.getpid() % 100_000}"
        self.net = f"10.231.{os.getpid() % 250}"
        self.workers = {}

    def build(self):
        ip(f"link add {self.tag} type bridge")
        ip(f"addr add {self.net}.1/24 dev {self.tag}")
        ip(f"link set {self.tag} up")
        self.database = Database(f"{self.net}.1")
        self.database.start()
        self.web = Server(self.folder, DATABASE_URL=self.database.url)
        self.web.url = f"http://{self.net}.1:{self.web.port}"
        self.web.token = self.web.command("token").stdout.strip()
        for number, name in enumerate("ab", 2):
            space = self.tag + name
            ip(f"netns add {space}")
            ip(f"link add {space} type veth peer name eth0 netns {space}")
            ip(f"link set {space} master {self.tag} up")
            ip(f"-n {space} addr add {self.net}.{number}/24 dev eth0")
            ip(f"-n {space} link set eth0 up")
            ip(f"-n {space} link set lo up")
            shutil.copytree(self.web.home / "keys", self.folder / name / "keys")
            self.start_worker(name)
        self.web.start("--host", f"{self.net}.1", "--web-only")
        until(lambda: self.web.shell("print(Host.objects.count())") == "2")

    def start_worker(self, name):
        own = {"PAPERCLIP_HOME": str(self.folder / name), "PAPERCLIP_HOST_NAME": name}
        own |= {"PAPERCLIP_MAX_RUNS": "2", "PAPERCLIP_LEASE_SEC": LEASE_SECONDS}
        inside = [program("ip", "/usr/sbin/ip"), "netns", "exec", self.tag + name]
        with (self.folder / f"{name}.txt").open("a") as output:
            self.workers[name] = subprocess.Popen(
                [*inside, PAPERCLIP, "worker", "--api-url", self.web.url],
                env=self.web.env | own,
                stdout=output,
                stderr=output,
            )

    def plug(self, name, state):
        ip(f"link set {self.tag}{name} {state}")

    def agent_processes(self, run):
        return [process for process in self.web.run_processes(run) if process.name() == "sleep"]

    def take_down(self):
        for name, worker in self.workers.items():
            worker.kill()
            worker.wait()
            ip(f"link delete {self.tag}{name}")
            ip(f"netns delete {self.tag}{name}")
        self.web.remove()
        self.database.stop()
        shutil.rmtree(self.database.folder)
        ip(f"link delete {self.tag}")


@pytest.fixture
def fleet(tmp_path_factory):
    if os.geteuid():
        absent("network namespaces need root")
    built = Fleet(tmp_path_factory.mktemp("fleet"))
    try:
        built.build()
        yield built
    finally:
        built.take_down()


def test_work_is_shared_out_once_and_logs_cancels_and_budgets_reach_across_hosts(fleet, tmp_path):
    office = Office(fleet.web.api)
    url = (
        f"{fleet.web.url.replace('http', 'ws')}/api{office.path}/events/ws?token={fleet.web.token}"
    )
    with connect(url, proxy=None) as socket:
        sleepers = [office.hire(sh(HOLD), budgetMonthlyCents=100) for _ in range(4)]
        runs, heard = [office.wake(agent) for agent in sleepers], set()
        while len(heard) < 4:
            event = json.loads(socket.recv(30))
            heard |= {event["payload"]["runId"]} if event["type"] == "heartbeat.run.log" else set()
    runs = sorted(map(office.run, runs), key=lambda run: run["host"])
    assert [run["host"] for run in runs] == ["a", "a", "b", "b"]

    for run in runs[::2]:
        office.api.post(f"/heartbeat-runs/{run['id']}/cancel")
    for run in runs[1::2]:
        cost = {"provider": "p", "model": "m", "costCents": 100, "occurredAt": run["startedAt"]}
        office.api.post(f"{office.path}/cost-events", agentId=run["agentId"], **cost)
    assert [office.ended(run)["errorCode"] for run in runs] == ["cancelled", "budget_spent"] * 2

    mark = f'open("{tmp_path}/starts", "a").write(task + "\\n"); {FINISH}'
    workers = [office.hire(python(mark)) for _ in range(6)]
    issues = [office.task(workers[number % 6]) for number in range(18)]
    until(lambda: office.api.get(f"{office.path}/dashboard")["tasks"]["done"] == 18, 120)
    assert sorted((tmp_path / "starts").read_text().split()) == sorted(
        f"/issues/{i['id']}" for i in issues
    )

    for issue in issues[:6]:
        office.comment(issue, "Once more.")
    for issue in issues[:6]:
        both = until(lambda: (r := office.api.get(f"/issues/{issue['id']}/runs"))[1:] and r)  # noqa: B023
        assert len({office.ended(run)["host"] for run in both}) == 1


def test_a_host_that_is_cut_off_or_dies_loses_its_work_and_a_database_restart_loses_none(
    fleet, tmp_path
):
    office = Office(fleet.web.api)
    agent = office.hire(
        sh(f'printf %s "$PAPERCLIP_API_KEY" > {tmp_path}/$PAPERCLIP_RUN_ID; {HOLD}')
    )
    office.task(agent)
    first = office.run(office.printed(office.nth_run(agent), "holding"))

    fleet.plug(first["host"], "down")

    second = office.run(office.printed(office.nth_run(agent, 2), "holding"))
    assert second["host"] != first["host"] and fleet.agent_processes(first) == []
    assert "stopped answering" in office.run(first)["error"]
    office.api.using((tmp_path / first["id"]).read_text()).get("/agents/me", 401)
    fleet.plug(first["host"], "up")
    office.api.post(f"/heartbeat-runs/{second['id']}/cancel")
    until(lambda: not fleet.web.run_processes(), 90)

    agent = office.hire(sh(HOLD))
    doomed = office.run(office.printed(office.wake(agent), "holding"))
    fleet.workers[doomed["host"]].kill()
    moved = office.run(office.printed(until(lambda: office.runs(agent)[1:], 90)[0], "holding"))
    assert moved["host"] != doomed["host"]
    fleet.start_worker(doomed["host"])
    until(lambda: not fleet.web.run_processes(doomed))
    office.api.post(f"/heartbeat-runs/{moved['id']}/cancel")

    kept = office.task(title="Acknowledged before the outage")
    fleet.database.stop()
    assert "database is not answering" in office.api.get("/health", 503)["error"]
    page = fleet.web.api.http.get("/admin/", cookies={"paperclip_session": "x" * 32})
    assert page.status_code == 503 and "database is not answering" in page.text
    fleet.database.start()

    assert office.issue(kept)["title"] == kept["title"]
    issue = office.task(office.hire(python(FINISH)))
    until(lambda: office.issue(issue)["status"] == "done", 90)
