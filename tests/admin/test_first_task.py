"""From `paperclip start` to a finished task, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.admin.browsing import button, is_accessible, listening
from tests.support.api import until
from tests.support.office import Office, python

pytestmark = pytest.mark.one_database

# It goes on only once a person has written, so the page is sure to see it in mid-run.
WAITS_FOR_A_WORD = """
import time
api.post(task + "/checkout", agentId=me, expectedStatuses=["todo"])
print("first line")
while not api.get(task + "/comments"):
    time.sleep(0.1)
print("second line")
api.patch(task, status="done", comment="Finished.")
"""


def printed_link(server):
    return until(lambda: re.search(r"http://\S+/sign-in/\S+", server.output.read_text()))[0]


def write_task(page, title, agent):
    page.wait_for_selector("#needs-you")
    listening(page)
    page.get_by_role("link", name="New task").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Title").fill(title)
    dialog.get_by_label("Agent", exact=True).select_option(label=agent)
    assert is_accessible(page)
    button(dialog, "Create and start").click()
    expect(page.get_by_role("heading", name=title).first).to_be_visible()


def test_on_the_demo_a_manager_assigns_a_task_and_watches_it_finish(new_server, page):
    server = new_server().start("--demo")
    demo = Office(server.api, existing=server.api.get("/companies")[0])
    page.goto(printed_link(server))

    write_task(page, "Check the gift card’s wording", "Chen")

    expect(page.locator("#why")).to_contain_text("Finished")
    expect(page.locator("#thread")).to_contain_text("Scripted demo agent")
    expect(page.locator("#deliverables")).to_contain_text("Words per sentence")
    page.locator("#runs .rows a").first.click()
    expect(page.locator("#run-status")).to_have_text("Succeeded")
    expect(page.locator("#transcript")).to_contain_text("Take the task")
    assert is_accessible(page)

    agent = demo.hire(python(WAITS_FOR_A_WORD), name="Patience")
    page.get_by_role("link", name="Home").click()
    write_task(page, "Wait for my word", "Patience")
    page.get_by_role("link", name="Open the run").click()
    expect(page.locator("#log")).to_have_text("first line")
    expect(page.locator("#run-status")).to_have_text("Running")
    page.evaluate("window.isSamePage = true")

    demo.comment({"id": demo.nth_run(agent)["contextSnapshot"]["issueId"]}, "Go on")

    expect(page.locator("#log")).to_have_text("first line second line")
    expect(page.locator("#run-status")).to_have_text("Succeeded")
    assert page.evaluate("window.isSamePage")
    assert "Traceback" not in server.output.read_text()


def test_on_a_new_installation_set_up_leads_to_a_finished_task_with_no_key(new_server, page):
    server = new_server().start()
    page.goto(printed_link(server))
    expect(page.locator("#programs")).to_contain_text("Claude Code")
    page.get_by_label("Choose a password").fill("password")
    button(page, "Start").click()
    expect(page.get_by_text("too common")).to_be_visible()
    assert is_accessible(page)

    page.get_by_label("Company name").fill("Fernhill Bakery")
    page.get_by_label("What is it trying to achieve?").fill("Open a second shop")
    page.get_by_label("Agents run on").select_option("scripted")
    page.get_by_label("Choose a password").fill("rye and caraway")
    button(page, "Start").click()

    expect(page.locator("#why")).to_contain_text("Finished")
    page.locator(".sidebar .menu.up summary").click()
    button(page, "Dark").click()
    expect(page.locator("html")).to_have_class(re.compile("dark"))
    button(page, "Sign out").click()
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill("rye and caraway")
    assert is_accessible(page)
    button(page, "Sign in").click()
    expect(page.locator(".switcher summary")).to_have_text("Fernhill Bakery")
