"""Routines on a real server, with real agents, file events and a browser."""

import pytest

from tests.support.api import until
from tests.support.office import FINISH, Office, python
from tests.support.routines import RoutineUnderTest

MISS_FIVE_DAYS = """
from datetime import timedelta
from django.db.models import F
from agents.routines.models import Trigger
Trigger.objects.update(next_run_at=F("next_run_at") - timedelta(days=5))
"""
COUNTER = """
from pathlib import Path
from pydantic import BaseModel
from paperclip_kit import define_agent

class Request(BaseModel):
    text: str = ""
    files: list[Path] = []
    times: int

class Result(BaseModel):
    letters: int

@define_agent
def count(request: Request) -> Result:
    text = request.text + "".join(file.read_text() for file in request.files)
    return Result(letters=len(text) * request.times)
"""


def titles(routine):
    return [task["title"] for task in routine.tasks()]


def test_a_burst_of_files_is_one_task_and_the_agents_result_starts_no_other(office, tmp_path):
    agent = office.hire(python(f"Path({str(tmp_path)!r}, 'out.txt').write_text(task); {FINISH}"))
    routine = RoutineUnderTest(office, agent, title="{{files}}")
    routine.add("file", folder=str(tmp_path), agentWrites="anywhere")

    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(name)
    until(lambda: office.actions("routine.files_held"))
    (tmp_path / "d.txt").write_text("d")
    until(lambda: len(office.actions("routine.files_held")) == 2)

    assert titles(routine) == ["a.txt, b.txt, c.txt", "d.txt"]
    assert [run["status"] for run in office.runs(agent)] == ["succeeded"] * 2


def test_a_python_agent_gets_a_callers_input_and_a_folders_files(office, tmp_path):
    (tmp_path / "counter.py").write_text(COUNTER)
    (inbox := tmp_path / "inbox").mkdir()
    agent = office.hire({"file": str(tmp_path / "counter.py")}, adapterType="python")
    standard = [{"name": "times", "type": "number", "defaultValue": 2}]
    routine = RoutineUnderTest(office, agent, action="run_agent", variables=standard)
    routine.add("file", folder=str(inbox))

    def ended(count):
        rows = routine.history()
        return len(rows) == count and rows[-1]["status"] != "started" and rows[-1]

    def letters(count):
        run = office.run({"id": until(lambda: ended(count))["linkedRunId"]})
        return run["resultJson"]["output"]["letters"]

    routine.run(payload={"text": "abc", "times": 5})
    assert letters(1) == 15
    (inbox / "note.txt").write_text("four")
    assert letters(2) == 8
    routine.run(payload={"text": ["not", "text"]})
    assert until(lambda: ended(3))["status"] == "failed"
    assert office.api.get(f"{office.path}/issues") == []


def test_what_came_due_during_downtime_is_found_at_the_next_start(new_server, tmp_path):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire()
    office.api.post(f"/agents/{agent['id']}/pause")
    each = {"concurrencyPolicy": "always_enqueue"}
    skipping = RoutineUnderTest(office, agent, **each)
    catching = RoutineUnderTest(office, agent, catchUpPolicy="enqueue_missed_with_cap", **each)
    watching = RoutineUnderTest(office, agent, title="{{files}}")
    hour = (int(agent["createdAt"][11:13]) + 12) % 24
    for routine in (skipping, catching):
        routine.schedule(f"0 {hour} * * *")
    watching.add("file", folder=str(tmp_path))

    server.kill()
    server.shell(MISS_FIVE_DAYS)
    (tmp_path / "while-down.txt").write_text("text")
    server.start()

    until(lambda: skipping.history() and catching.history() and watching.history())
    assert [each["status"] for each in skipping.history()] == ["skipped"]
    assert len(catching.tasks()) == 5
    assert titles(watching) == ["while-down.txt"]


@pytest.mark.one_database
def test_a_manager_picks_a_schedule_in_words_and_sees_its_dates(office, server, page):
    agent = office.hire()
    page.goto(server.login_link())
    page.goto(f"{server.url}/admin/routines/routine/{RoutineUnderTest(office, agent).id}/change/")
    page.goto(f"{server.url}/admin/routines/routine/add/")
    page.get_by_label("Title").fill("Leap report")
    page.locator("#id_assignee_agent").select_option(label=agent["name"])
    page.get_by_label("Repeat").select_option(label="Every year")
    page.get_by_label("Month", exact=True).select_option(label="February")
    page.get_by_label("Day of the month").select_option("31")
    page.get_by_text("February has no day 31.").wait_for()

    page.get_by_label("Day of the month").select_option("29")
    page.get_by_text("On day 29 of February at 09:00").wait_for()
    assert page.locator(".dates li", has_text="29 Feb").count() == 5
    assert not page.get_by_label("Cron expression").is_visible()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run now").click()

    page.locator("#history").get_by_text("Leap report").wait_for()
    assert (
        office.api.get(f"{office.path}/routines")[0]["triggers"][0]["cronExpression"]
        == "0 9 29 2 *"
    )
