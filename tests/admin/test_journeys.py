"""A manager's day, in real Chromium on a real server."""

import pytest
from playwright.sync_api import expect

from tests.admin.browsing import button, is_accessible, listening, visit
from tests.admin.support import QUESTION
from tests.support.api import until
from tests.support.issues import at
from tests.support.office import FINISH, HOLD, python, sh

pytestmark = pytest.mark.one_database

PHONE = {"width": 390, "height": 844}
ASKS_THEN_FINISHES = f"""
if api.get(task + "/interactions"):
    {FINISH}
else:
    payload = {{"questions": [{QUESTION}]}}
    api.post(task + "/interactions", kind="ask_user_questions", payload=payload)
"""
# Prints a numbered batch for each message on its task, so that the test sets the pace.
PRINTS_BATCHES = """
import time
printed = 0
for batch, size in enumerate([100, 100, 100, 199_700]):
    while len(api.get(task + "/comments")) < batch:
        time.sleep(0.1)
    print("\\n".join(f"line {printed + n}" for n in range(size)))
    printed += size
api.patch(task, status="done")
"""


def task_page(site, task):
    return f"{site}issues/issue/{task['id']}/change/"


def test_home_keeps_up_and_is_cleared_in_place(site, office, page, tmp_path):
    visit(page, site)
    expect(page.locator("#no-agents")).to_be_visible()
    needs = page.locator("#needs-you")

    asked = office.task(office.hire(python(ASKS_THEN_FINISHES)))
    own_words = needs.get_by_label("Or answer in your own words")
    own_words.fill("Half a thou")
    flaky = office.hire(sh("[ -e fixed ] || exit 3; exec sleep 120", cwd=str(tmp_path)), name="Bo")
    office.task(flaky)
    expect(needs).to_contain_text("A run failed")
    expect(own_words).to_have_value("Half a thou")
    expect(own_words).to_be_focused()
    expect(page.locator(".chart")).to_have_count(3)
    assert is_accessible(page)

    own_words.clear()
    needs.get_by_label("First Flush").check()
    button(needs, "Send answer").click()
    (tmp_path / "fixed").touch()
    button(needs, "Retry").click()

    expect(needs).to_contain_text("Nothing needs you")
    expect(page.locator("#working")).to_contain_text("Bo")
    expect(page.locator(f"#task-{asked['id']}").get_by_label("Done")).to_be_visible()

    page.once("dialog", lambda confirmation: confirmation.accept())
    button(page, "Stop all agents").click()
    expect(page.locator("#stopped")).to_contain_text("This company is stopped")
    until(lambda: office.runs(flaky)[1]["status"] == "cancelled")


def test_a_conversation_with_a_working_agent(site, office, page):
    agent = office.hire(sh(HOLD), name="Ada")
    office.hire(name="Bruno")
    task = office.task(agent)
    visit(page, task_page(site, task))
    message, thread = page.get_by_role("textbox", name="Message"), page.locator("#thread")
    expect(page.locator("#live-run")).to_contain_text("Ada is working")

    message.press_sequentially("Ask @bru")
    expect(page.get_by_role("listbox")).to_have_text("Bruno")
    assert is_accessible(page)
    message.press("Enter")
    office.comment(task, "**Meanwhile** <img src=x onerror=alert(1)>")
    expect(thread).to_contain_text("Meanwhile <img")
    expect(message).to_have_value("Ask @Bruno ")
    page.reload()
    expect(message).to_have_value("Ask @Bruno ")

    message.fill("Change of plan")
    file = {"name": "plan.txt", "mimeType": "text/plain", "buffer": b"Plan B"}
    page.get_by_label("Attach files").set_input_files(file)
    expect(page.locator(".attach")).to_contain_text("plan.txt")
    button(page, "Interrupt with this message").click()
    expect(message).to_have_value("")
    expect(page.locator("#deliverables")).to_contain_text("plan.txt")
    assert office.ended(office.nth_run(agent))["errorCode"] == "interrupted"

    second = office.printed(office.nth_run(agent, 2), "holding")
    page.locator(f"#live-run form[action*='{second['id']}'] button").click()
    expect(page.locator("#why")).to_contain_text("A person stopped this run.")
    page.get_by_label("Priority").select_option("high")
    until(lambda: office.issue(task)["priority"] == "high")
    page.set_viewport_size(PHONE)
    assert is_accessible(page)


def test_tasks_are_moved_on_the_board_and_in_bulk(site, office, page):
    first, second = office.task(title="Brew tea"), office.task(title="Wash cups")
    visit(page, f"{site}issues/issue/board/")
    assert is_accessible(page)

    def card(task, lane):
        return page.locator(f"#lane-{lane} #card-{task['id']}")

    card(first, "todo").drag_to(page.locator("#lane-done"))
    until(lambda: office.issue(first)["status"] == "done")
    card(second, "todo").press("Shift+ArrowRight")
    expect(page.locator("#toasts")).to_contain_text("needs someone assigned")
    expect(card(second, "todo")).to_be_focused()
    page.keyboard.press("Shift+ArrowLeft")
    until(lambda: office.issue(second)["status"] == "backlog")
    office.api.patch(at(first), status="todo")
    expect(card(first, "todo")).to_be_visible()

    page.get_by_role("link", name="List").click()
    page.wait_for_selector("#changelist")
    listening(page)
    page.locator("thead input").check()
    page.get_by_label("Action", exact=True).select_option(label="Mark as done")
    assert is_accessible(page)
    button(page, "Apply").click()
    expect(page.get_by_text("2 were changed.")).to_be_visible()

    listening(page)
    page.keyboard.press("/")
    page.keyboard.type("cups")
    expect(page.locator("#found")).to_contain_text("Wash cups")
    assert is_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Title").fill("Dry cups")
    office.api.patch(at(second), title="Rinse cups")
    button(page, "Save").click()
    expect(page.get_by_text("Someone changed this")).to_be_visible()
    expect(page.get_by_label("Title")).to_have_value("Dry cups")
    assert is_accessible(page)


def test_a_log_streams_across_a_lost_connection_and_stays_small(site, office, page):
    agent = office.hire(python(PRINTS_BATCHES))
    task = office.task(agent)
    run = office.printed(office.nth_run(agent), "line 99")
    page.add_init_script("""
        const Real = WebSocket;
        window.WebSocket = function (url) {
          return window.isCut ? { set onclose(close) { setTimeout(close, 0, {}); } } : (window.socket = new Real(url));
        };
    """)  # noqa: E501
    visit(page, f"{site}runs/run/{run['id']}/change/")
    log = page.locator("#log")

    def numbers():
        return [int(line[5:]) for line in log.text_content().split("\n")[1:-1]]

    office.comment(task, "Next")
    expect(log).to_contain_text("line 199")
    page.evaluate("window.isCut = true; socket.close()")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    office.comment(task, "Next")
    office.printed(run, "line 299")
    page.evaluate("window.isCut = false")
    expect(log).to_contain_text("line 299")
    assert numbers() == list(range(1, 300))

    office.comment(task, "Next")
    expect(log).to_contain_text("line 199999")
    shown = numbers()
    assert shown == list(range(shown[0], 200_000)) and len(shown) < 15_000
    expect(page.locator("#run-status")).to_have_text("Succeeded")
    page.get_by_role("link", name="Earlier output").click()
    expect(log).to_contain_text(f"line {shown[0] - 3}\n")


def test_the_other_pages_fit_a_phone(site, office, page):
    task = office.task(title="A title that is too long for a phone, " + "W" * 80)
    table = "| A | B |\n|---|---|\n| " + "wide " * 40 + "| " + "x" * 90 + " |"
    document = office.api.put(at(task, "/documents/plan"), format="markdown", body=table)
    run = office.ended(office.wake(office.hire(sh("echo broken >&2; exit 3"))))
    page.set_viewport_size(PHONE)

    for path in [
        "issues/issue/",
        "issues/document/",
        f"issues/document/{document['id']}/change/",
        "runs/run/",
        f"runs/run/{run['id']}/change/",
        f"org/company/{office.id}/change/",
    ]:
        page.goto(site + path)
        assert is_accessible(page)

    button(page, "Menu").click()
    page.get_by_role("link", name="Home").click()
    expect(page.locator("#needs-you")).to_be_visible()
    assert is_accessible(page)
