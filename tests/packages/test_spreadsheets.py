from dataclasses import replace

import pytest
from django.utils import timezone

from agents.issues.models import Issue
from agents.packages.files.tree import BadFile
from agents.packages.format.spreadsheet import MAX_TASKS, read_sheet
from agents.packages.importing.spreadsheet import sheet_import
from agents.packages.services import import_resume
from companies.org.models import Company
from tests.support import cast

CLEAN = """Title,Description,Assignee,Status,Priority,Project,Labels,Due,Cost
Bake buns,"Twelve, with ""seeds"";
no salt",Bäcker,To do,High,Spring,"food, early",2027-03-14,4.50
=Order flour,,owner,In progress,,spring,Food,2027-04-02,
Sweep,,Nobody,,Low,,,,
"""
HEADER, BODY = CLEAN.split("\n", 1)


def rows(text, order=""):
    content = text.encode() if isinstance(text, str) else text
    return [replace(row, line=0) for row in read_sheet("tasks.csv", content, order).rows]


def delimited(mark):
    inside = {", with": "\1", ", early": "\2"}
    text = CLEAN
    for words, hidden in inside.items():
        text = text.replace(words, hidden)
    text = text.replace(",", mark)
    for words, hidden in inside.items():
        text = text.replace(hidden, words)
    return text


def dated(first, second):
    return CLEAN.replace("2027-03-14", first).replace("2027-04-02", second)


SAVED = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "spaces after commas": delimited(", "),
    "a line that names the separator": "sep=;\n" + delimited(";"),
    "a title above": "Task,,,\nSpring plan, second draft\n\n" + CLEAN,
    "empty rows": f"\n{HEADER}\n,,,,,,,,\n\n{BODY}\n , ,\n",
    "copied from a chat": f"```csv\n{CLEAN}```\n",
    "wide letters": CLEAN.replace("High", "Ｈｉｇｈ"),
    "headings again": f"{CLEAN}{HEADER}\n",
    "other letter case": CLEAN.replace("Title,", " TITLE ,").replace("To do,High", "TODO,high"),
    "other words": CLEAN.replace("Title", "Task name").replace("To do", "Open"),
    "day first": dated("14.03.2027", "2.4.27"),
    "month first": dated("3/14/2027", "4/2/2027"),
    "months in words": dated("14-Mar-27", '"April 2nd, 2027"'),
    "year first": dated("2027/3/14 11:59 PM", "2027年4月2日"),
}  # fmt: skip


@pytest.mark.one_database
@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_means_the_same_however_it_was_saved(how):
    assert rows(SAVED[how]) == rows(CLEAN)


REFUSED = [
    ("What,Who\na,b", "tasks.csv: No column is headed Title"),
    ("", "No column is headed Title"),
    (HEADER, "no tasks under the headings"),
    (CLEAN + ",only words", "tasks.csv:6: This row has no title"),
    (CLEAN + "a,b,c,,,,,,,d", "tasks.csv:6: This row has more cells"),
    (CLEAN + 'a,"never closed\nb,c', "tasks.csv:6: .*quotation mark"),
    (CLEAN + "x" * 501, "tasks.csv:6: .*over 500 characters"),
    (CLEAN.replace("High", "P1"), "tasks.csv:2: “P1” is not known here. Use one of: Critical"),
    (dated("2027-02-30", ""), "tasks.csv:2: “2027-02-30” is not a date"),
    (dated("", "46460"), "tasks.csv:4: “46460” is not a date"),
    (dated("14/3/2027", "3/14/2027"), "tasks.csv:4: “3/14/2027” is not a date"),
    (dated("3/3/2027", "4/2/2027"), "tasks.csv:4: “4/2/2027” could have the day or the month"),
    (CLEAN.encode("cp1252"), "not UTF-8"),
    (b"PK\x03\x04rest", "This is a workbook"),
    ("Title\n" + "a\n" * (MAX_TASKS + 1), "Too many tasks"),
]


@pytest.mark.one_database
@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_sheet_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(BadFile, match=message):
        rows(text)


@pytest.mark.one_database
def test_one_column_may_hold_commas_and_an_unclear_date_follows_the_answer():
    assert [row.title for row in rows("Title\nSalt, pepper; oil")] == ["Salt, pepper; oil"]
    months = [rows(dated("1/2/2027", ""), it)[0].due.month for it in ("day-first", "month-first")]
    assert months == [2, 1]


def test_rows_become_tasks_that_start_when_told_and_are_not_doubled(acme):
    baker, actor = acme.hire(name="bäcker"), cast.actor(acme.api)
    acme.api.post(f"{acme.path}/secrets", name="recipe", value="no salt")
    work = {"actor": actor, "company": Company.objects.get()}

    with timezone.override("Asia/Tokyo"):
        record = sheet_import(sheet=read_sheet("tasks.csv", CLEAN.encode()), **work)

    buns, flour, sweep = Issue.objects.order_by("number")
    assert buns.description == 'Twelve, with "seeds";\n***REDACTED***\n\n- Cost: 4.50'
    assert (str(buns.assignee_agent_id), buns.status, buns.priority) == (
        baker["id"],
        "todo",
        "high",
    )
    assert buns.due_at.isoformat() == "2027-03-14T14:59:00+00:00"
    assert sorted(label["name"] for label in acme.issue({"id": buns.pk})["labels"]) == [
        "early",
        "food",
    ]
    assert (flour.project, flour.labels.get().name) == (buns.project, "food")
    assert (flour.title, flour.assignee_user) == ("=Order flour", acme.api.user)
    assert (sweep.status, sweep.description) == ("backlog", "- Assignee: Nobody")
    assert cast.wakes(baker) == []
    import_resume(actor=actor, record=record)
    assert cast.wakes(baker) == ["issue_assigned"]

    again = sheet_import(sheet=read_sheet("tasks.csv", (CLEAN + "New").encode()), **work)
    assert again.counts == {"tasks": 1}
    assert acme.task()["identifier"] == "ACM-5"
