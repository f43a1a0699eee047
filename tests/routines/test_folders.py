import os
import time
from pathlib import Path

import pytest
from django.conf import settings
from django.utils import timezone

from agents.issues.models import Issue
from agents.routines import folders
from agents.routines.models import Trigger
from agents.routines.selectors import writable_folders
from agents.routines.services import files
from companies.notices.models import Alert
from runs.models import Run
from tests.support import cast
from tests.support.office import sh
from tests.support.routines import RoutineUnderTest

TICK = 0.02  # file times come from a clock that moves in steps


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setattr(files, "SETTLE_SECONDS", 0)


class Inbox(RoutineUnderTest):
    def __init__(self, office, folder, agent=None, **settings):
        super().__init__(office, agent, title="Read {{files}}")
        self.folder = folder
        self.trigger = self.add("file", folder=str(folder), **settings)["trigger"]["id"]

    def put(self, *names, text="text"):
        time.sleep(TICK)
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def look(self):
        files.look(self.trigger)
        return [task["title"].removeprefix("Read ") for task in self.tasks()]

    def begin_work(self):
        cast.in_run(self.office, self.agent, self.tasks()[-1])

    def end_work(self):
        Run.objects.filter(status="running").update(status="succeeded", finished_at=timezone.now())
        Issue.objects.update(execution_run=None)


def test_what_was_there_at_set_up_starts_nothing_until_it_changes(acme, tmp_path):
    (tmp_path / "old.txt").write_text("old")
    inbox = Inbox(acme, tmp_path)
    assert inbox.look() == []

    inbox.put("old.txt", text="newer")

    assert inbox.look() == inbox.look() == ["old.txt"]
    assert str(tmp_path / "old.txt") in inbox.tasks()[0]["description"]


def test_hidden_built_and_half_written_files_and_links_do_not_count(acme, tmp_path):
    inbox = Inbox(acme, tmp_path)

    inbox.put(".env", ".git/HEAD", "a/node_modules/x.js", "dist/x.js", "~$a.docx", "a.pdf.part")
    (tmp_path / "link.txt").symlink_to(__file__)
    (tmp_path / "linked").symlink_to(Path(__file__).parent)

    assert inbox.look() == []


@pytest.mark.parametrize(
    "chosen, expected",
    [
        ({"patterns": ["*.pdf"]}, "A.PDF, in/b.pdf, in/deep/c.pdf"),
        ({"patterns": ["in/*.pdf"]}, "in/b.pdf"),
        ({"patterns": ["**/deep/*", "./*.txt"]}, "a.txt, in/deep/c.pdf"),
        ({"patterns": ["in/**"]}, "in/b.pdf, in/deep/c.pdf"),
        ({"ignored": ["deep/", "*.txt"]}, "A.PDF, in/b.pdf"),
        ({"depth": 0}, "A.PDF, a.txt"),
        ({"depth": 1}, "A.PDF, a.txt, in/b.pdf"),
    ],
)
def test_patterns_and_depth_choose_the_files(acme, tmp_path, chosen, expected):
    inbox = Inbox(acme, tmp_path, **chosen)

    inbox.put("A.PDF", "a.txt", "in/b.pdf", "in/deep/c.pdf")

    assert inbox.look() == [expected]


def test_an_editors_write_and_rename_is_one_change_and_a_deletion_none(acme, tmp_path):
    (tmp_path / "plan.md").write_text("first")
    (tmp_path / "gone.md").write_text("first")
    inbox = Inbox(acme, tmp_path)

    inbox.put("sedAbC123", text="second draft")
    (tmp_path / "sedAbC123").replace(tmp_path / "plan.md")
    (tmp_path / "gone.md").unlink()

    assert inbox.look() == ["plan.md"]


def test_files_wait_while_one_is_being_written_but_not_for_ever(acme, tmp_path, monkeypatch):
    inbox = Inbox(acme, tmp_path)
    inbox.put("a.txt", "growing.log")
    now, scan = time.time(), folders.Folder.scan
    monkeypatch.setattr(files, "SETTLE_SECONDS", 3000)
    monkeypatch.setattr(files, "LONGEST_BURST_SECONDS", 6000)

    for age, expected in [(0, []), (4000, []), (7000, ["a.txt"])]:
        aged = {"a.txt": folders.Stamp("1", now - age)}
        monkeypatch.setattr(folders.Folder, "scan", lambda self, aged=aged: scan(self) | aged)
        assert inbox.look() == expected


def test_a_large_burst_names_every_file_once(acme, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_CHARACTERS_OF_NAMES", 2000)
    inbox, names = Inbox(acme, tmp_path), [f"scan-{n:03}.pdf" for n in range(60)]

    inbox.put(*names)

    assert len(inbox.look()) > 1
    lines = "\n".join(task["description"] for task in inbox.tasks()).splitlines()
    assert sorted(Path(line).name for line in lines if line.startswith("/")) == names


def test_a_strange_name_stays_a_name(acme, tmp_path):
    inbox = Inbox(acme, tmp_path)

    inbox.put("a\n```b.txt", os.fsdecode(b"caf\xe9.txt"))

    assert inbox.look() == ["a\\n```b.txt, caf\\xe9.txt"]


@pytest.mark.parametrize("by_leave", [True, False])
def test_what_the_agent_writes_starts_nothing_and_is_not_lost(acme, tmp_path, by_leave):
    agent = acme.hire(sh("true", **{} if by_leave else {"cwd": str(tmp_path)}))
    inbox = Inbox(acme, tmp_path, agent, agentWrites="anywhere" if by_leave else "nothing")
    inbox.put("in.txt")
    inbox.look()

    inbox.begin_work()
    inbox.put("out.txt")
    assert inbox.look() == ["in.txt"]
    inbox.end_work()
    assert inbox.look() == inbox.look() == ["in.txt"]

    inbox.put("next.txt")
    assert inbox.look() == ["in.txt", "next.txt"]
    assert "out.txt" in inbox.tasks()[1]["description"]


def test_a_person_can_have_held_files_worked_on(acme, tmp_path):
    inbox = Inbox(acme, tmp_path, agentWrites="anywhere")
    inbox.put("in.txt")
    inbox.look()
    inbox.begin_work()
    inbox.put("mine.txt")
    inbox.end_work()
    inbox.look()

    files.held_files_start(actor=cast.actor(acme.api), trigger=Trigger.objects.get())

    assert inbox.look() == ["in.txt", "mine.txt"]


def test_with_a_results_folder_a_file_dropped_during_work_gets_its_task(acme, tmp_path):
    inbox = Inbox(acme, tmp_path, agentWrites="results")
    inbox.put("first.txt")
    inbox.look()
    inbox.begin_work()

    inbox.put("results/first.md", "second.txt")
    inbox.end_work()

    assert inbox.look() == ["first.txt", "second.txt"]
    run = Run.objects.get()
    assert writable_folders(run.pk, run.issue) == [tmp_path / "results"]


def test_an_agent_that_writes_without_leave_still_cannot_loop(acme, tmp_path):
    acme.api.patch(acme.path, maxUnattendedWakes=2)
    inbox = Inbox(acme, tmp_path)
    inbox.put("0.txt")
    inbox.look()

    for number in range(1, 6):
        inbox.begin_work()
        inbox.put(f"{number}.txt")
        inbox.end_work()
        made = inbox.look()

    assert made == ["0.txt", "1.txt", "2.txt"]
    assert Alert.objects.get(closed_at=None).kind == "loop"


def test_changes_wait_out_a_pause_and_an_agent_that_has_left(acme, tmp_path):
    inbox = Inbox(acme, tmp_path)
    inbox.change(status="paused")
    inbox.put("a.txt")
    assert inbox.look() == []

    inbox.change(status="active")
    acme.api.post(f"/agents/{inbox.agent['id']}/terminate")
    assert inbox.look() == inbox.look() == []
    assert len(inbox.history()) == 1

    inbox.change(assigneeAgentId=acme.hire()["id"])
    assert inbox.look() == ["a.txt"]


def test_a_folder_that_goes_missing_is_reported_and_its_return_starts_nothing(acme, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "old.txt").write_text("old")
    inbox = Inbox(acme, folder)

    folder.rename(tmp_path / "away")
    inbox.look()
    assert str(folder) in Alert.objects.get(closed_at=None).message

    (tmp_path / "away").rename(folder)
    assert inbox.look() == []
    assert not Alert.objects.filter(closed_at=None)


def test_only_the_operator_picks_a_folder_and_only_a_usable_one(acme, tmp_path, monkeypatch):
    inbox = Inbox(acme, tmp_path)
    manager = cast.person("manager", acme, "manager")

    manager.post(f"{inbox.path}/triggers", 403, kind="file", folder=str(tmp_path))
    manager.patch(f"/routine-triggers/{inbox.trigger}", 403, agentWrites="anywhere")
    manager.patch(f"/routine-triggers/{inbox.trigger}", enabled=False)
    assert "does not exist" in inbox.add("file", 422, folder="inbox")["error"]
    assert "own data" in inbox.add("file", 422, folder=str(settings.HOME / "keys"))["error"]
    monkeypatch.setattr(folders, "MOST_ENTRIES", 2)
    inbox.put("a", "b", "c")
    assert "holds over 2" in inbox.add("file", 422, folder=str(tmp_path))["error"]
