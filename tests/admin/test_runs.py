"""The run page's transcript and log."""

import re

from companies.base.admin.display import admin_url
from companies.base.writes import writing
from runs import logs
from runs.adapters.base import Entry
from runs.admin.transcript import EVENTS
from runs.events import add_entry
from tests.admin.support import Page


def record(run, entries=(), output=""):
    with writing(run.company_id):
        for entry in entries:
            add_entry(run, entry)
        logs.append(run, {"stdout": output})
        run.save()


def walk_back(tab, url, link):
    """The pages that `link` leads through, oldest first."""
    pages = [Page(tab, url)]
    while earlier := re.search(link, pages[0].html):
        pages.insert(0, Page(tab, url + earlier[1]))
    return pages


def test_a_tool_call_is_one_step_with_its_input_output_and_time(tab, things):
    call = Entry("tool_call", "Bash", {"id": "1", "input": {"command": "ls <dir>"}})
    result = Entry(
        "tool_result", "No such folder", {"id": "1", "isError": True, "durationMs": 1500}
    )
    record(things.run, [call, Entry("message", "Looking."), result, Entry("metric", "Loss")])

    text = Page(tab, admin_url(things.run)).text

    assert "Bashls <dir> Failed1.5 s Inputcommand: ls <dir> OutputNo such folder Looking." in text


def test_a_long_transcript_is_paged_without_gap_or_repeat(tab, things):
    count = 2 * EVENTS + 5
    record(things.run, [Entry("message", f"step {number}.") for number in range(count)])

    pages = walk_back(tab, admin_url(things.run), r'href="(\?until=\d+)"')

    shown = re.findall(r"step (\d+)\.", "".join(page.text for page in pages))
    assert shown == [str(number) for number in range(count)]


def test_a_long_log_is_paged_and_downloaded_without_gap_or_repeat(tab, things):
    output = "".join(f"{number} 茶\n" for number in range(40_000))
    record(things.run, output=output)

    pages = walk_back(tab, admin_url(things.run), r'href="(\?log=[1-9]\d*)')

    parts = (re.findall(r'data-end="\d+">([^<]*)', page.html) for page in pages)
    assert len(pages) > 2 and "".join(map("".join, parts)) == output
    assert tab.get(admin_url(things.run, "log")).getvalue().decode() == output
