"""Kills Paperclip's processes at random while agents work, then checks that nothing was lost.

    .venv/bin/python -m benchmarks.chaos [--agents 20] [--tasks 500] [--seed 1]

It starts a server of its own, on PostgreSQL under bin/with-postgres, and gives up after 20 minutes.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.support.api import until
from tests.support.office import Office, sh
from tests.support.server import Server

TIME_LIMIT = 1200
CALLS_PER_TASK = 3
# The agent is patient with a server that is down, as a model using tools would be.
AGENT = """
    echo "$PAPERCLIP_TASK_ID" >> {folder}/$PAPERCLIP_RUN_ID
    for call in 1 2 3; do
        echo "step $call"
        echo '{{"paperclip": "usage", "model": "m", "outputTokens": 1, "costUsd": 0.01}}'
        sleep 0.4
    done
    curl -sS --fail --retry 120 --retry-delay 1 --retry-all-errors --max-time 20 -o /dev/null \\
        -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" -d '{{"status": "done"}}' \\
        -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json"
"""
AUDIT = """
import json
from django.db.models import Sum
from agents.budgets.models import CostEvent
from runs import logs
from runs.models import Run
costs = dict(CostEvent.objects.values_list("run_id").annotate(total=Sum("micros")))
print(json.dumps([
    {
        "id": str(run.pk),
        "status": run.status,
        "micros": costs.get(run.pk, 0),
        "steps": "".join(
            line["chunk"] for line in logs.lines(run.pk) if line["stream"] == "stdout"
        ).splitlines()[::2],
    }
    for run in Run.objects.all()
]))
"""


def persistently(call):
    deadline = time.monotonic() + 120
    while True:
        try:
            return call()
        except httpx.TransportError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def wreak_havoc(server, dice, is_over, kills):
    while not is_over.wait(dice.uniform(1, 4)):
        everyone = server.processes()
        victims = everyone if dice.random() < 0.2 else [dice.choice(everyone)]
        kills["all" if len(victims) > 1 else "one"] += 1
        for victim in victims:
            with suppress(psutil.Error):
                victim.kill()
        if everyone[0] in victims:
            server.process.wait()
            server.start()


def problems(server, office, marks, task_ids):
    runs = json.loads(server.shell(AUDIT))
    worked = {mark.name: mark.read_text().split() for mark in marks.iterdir()}
    times_done = Counter(task for tasks in worked.values() for task in tasks)
    whole = [f"step {call + 1}" for call in range(CALLS_PER_TASK)]
    checks = {
        "tasks lost": [task for task in task_ids if not times_done[task]],
        "tasks done twice": [task for task, times in times_done.items() if times > 1],
        "tasks not closed": office.api.get(f"{office.path}/issues", status="todo,in_progress"),
        "logs not whole": [run for run in runs if run["id"] in worked and run["steps"] != whole],
        "runs that failed": [
            run for run in runs if run["id"] in worked and run["status"] != "succeeded"
        ],
        "runs booked wrongly": [
            run for run in runs if run["micros"] != (run["id"] in worked) * CALLS_PER_TASK * 10_000
        ],
        "stray processes": server.run_processes(),
        "spools left": list((server.home / "spools").iterdir()),
    }
    spent = office.api.get(office.path)["spentMonthlyCents"]
    print(f"{len(runs)} runs, of which {len(worked)} started a process; {spent} cents booked")
    if spent != len(task_ids) * CALLS_PER_TASK:
        checks["ledger total"] = [spent]
    return {name: found for name, found in checks.items() if found}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as marks:
        server = Server(folder)
        try:
            found = run(server.start(), Path(marks), options)
        finally:
            server.remove()
    for name, rows in found.items():
        print(f"{name}: {len(rows)}, such as {rows[0]}")
    print("FAILED" if found else "Nothing was lost, repeated or left behind.")
    sys.exit(bool(found))


def run(server, marks, options):
    office = Office(server.api)
    agents = [office.hire(sh(AGENT.format(folder=marks))) for _ in range(options.agents)]
    is_over, kills = threading.Event(), Counter()
    killer = threading.Thread(
        target=wreak_havoc, args=(server, random.Random(options.seed), is_over, kills)
    )
    killer.start()
    started = time.monotonic()
    try:
        task_ids = []
        for number in range(options.tasks):
            fields = {"title": f"Task {number}", "idempotencyKey": str(number)}
            agent = agents[number % len(agents)]
            task_ids.append(persistently(lambda: office.task(agent, **fields))["id"])  # noqa: B023

        def is_finished():
            time.sleep(1)
            tasks = persistently(lambda: office.api.get(f"{office.path}/dashboard"))["tasks"]
            return tasks["done"] == options.tasks or time.monotonic() - started > TIME_LIMIT

        until(is_finished, TIME_LIMIT + 60)
    finally:
        is_over.set()
        killer.join()
    until(lambda: not persistently(lambda: office.api.get(f"{office.path}/live-runs")))
    time.sleep(6)  # one round of the supervisor's tidying
    took = time.monotonic() - started
    print(f"{took:.0f} s, with {kills['one']} kills of one process and {kills['all']} of all")
    return problems(server, office, marks, task_ids)


if __name__ == "__main__":
    main()
