"""The people who run a company, in real Chromium."""

import csv
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.admin.browsing import button, is_accessible, visit
from tests.support.browser import watched_page
from tests.support.claude_stub import HELPERS
from tests.support.money import ask, spend

pytestmark = pytest.mark.one_database
PHONE = {"width": 390, "height": 800}


@pytest.fixture
def desk(server, office, page):
    """The operator's tab, in this test's company. It says yes to every "are you sure"."""
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.login_link())
    goal = office.api.post(f"{office.path}/goals", title="Sell more tea", level="company")
    visit(page, f"{server.url}/admin/planning/goal/{goal['id']}/change/")
    return page


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def go(page, *names):
    for name in names:
        link(page, name).first.click()
        page.wait_for_load_state()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    return True


def test_from_a_tested_profile_to_an_agent_that_is_run_taught_and_paused(desk, office, tmp_path):
    claude = tmp_path / "claude"  # a trial has no API, which the usual stub needs
    claude.write_text(f"#!{sys.executable}\nimport json, os, sys{HELPERS}call(); result('OK')")
    claude.chmod(0o755)
    go(desk, "Agents", "Hire an agent", "Set up another runtime")
    assert is_accessible(desk)
    desk.locator(".runtime", has_text="Claude Code").get_by_role("link").click()
    desk.get_by_label("Name", exact=True).fill(f"Claude for {office.id}")
    desk.get_by_label("Command", exact=True).fill(str(tmp_path / "nothing"))
    assert sees(desk, "nothing was not found")
    desk.get_by_label("Command", exact=True).fill(str(claude))
    desk.get_by_label("Environment variables").fill("ANTHROPIC_API_KEY=dummy-key-for-a-stub")
    with desk.expect_response("**models=1") as models:
        desk.get_by_label("Model", exact=True).focus()
    assert "<option" in models.value.text()
    button(desk, "Test set-up").click()
    expect(desk.locator("#setup-steps .notice", has_text="Model")).to_have_attribute(
        "data-tone", "green"
    )
    assert is_accessible(desk)
    button(desk, "Save").click()

    go(desk, "Agents", "Hire an agent")
    desk.get_by_label("Name", exact=True).fill("Ada")
    desk.get_by_label("Runs on", exact=True).select_option(label=f"Claude for {office.id}")
    desk.get_by_label("Monthly budget").fill("$1,200")
    desk.get_by_label("On a timer").check()
    expect(desk.get_by_label("Minutes between looks")).to_be_visible()
    desk.get_by_label("Cautious").check()
    expect(desk.get_by_label("Minutes between looks")).to_be_hidden()
    assert is_accessible(desk)
    button(desk, "Hire").click()
    assert sees(desk, "Runs only when you ask.") and sees(desk, "of $1,200.00")
    (ada,), address = office.api.get(f"{office.path}/agents"), desk.url

    def resumes():
        button(desk.locator("#buttons"), "Run now").click()
        desk.wait_for_url("**/runs/run/**")
        run = office.ended(office.runs(ada)[-1])
        visit(desk, address)
        return run["sessionIdBefore"] is not None

    assert [resumes(), resumes()] == [False, True]
    assert sees(desk, "over its last 2 runs") and is_accessible(desk)
    desk.get_by_label("More", exact=True).click()
    button(desk, "Start fresh").click()
    assert sees(desk, "starts a new conversation") and not resumes()

    go(desk, "Instructions and skills", "Edit")
    desk.get_by_label("Instructions", exact=True).fill("Sign as **Marigold**.")
    assert is_accessible(desk)
    button(desk, "Save").click()
    assert sees(desk, "Saved.") and not resumes()
    go(desk, "Settings history")
    assert sees(desk, "Marigold") and is_accessible(desk)
    button(desk, "Undo").click()
    assert sees(desk, "Rolled back") and not office.agent(ada)["instructions"]

    visit(desk, f"{address}?tab=memory")
    desk.get_by_label("About", exact=True).fill("Tone")
    desk.get_by_label("Note", exact=True).fill("Warm")
    button(desk, "Pause").click()
    assert sees(desk, "Ada is paused.")
    expect(button(desk.locator("#buttons"), "Resume")).to_be_visible()
    button(desk, "Save the note").click()
    desk.locator(".note").get_by_text("Edit").click()
    desk.get_by_label("Tone", exact=True).fill("Warm and plain")
    assert is_accessible(desk)
    button(desk, "Save").click()
    expect(desk.locator(".note > p")).to_have_text("Warm and plain")


def test_the_chart_of_170_agents_fits_a_screen_and_unfolds(desk, server, office):
    server.shell(f"""
from agents.staff.models import Agent
staff = []
for n in range(170):
    boss = staff[0 if n < 7 else n % 6 + 1 if n < 19 else n % 12 + 7] if n else None
    staff.append(Agent(company_id="{office.id}", name=f"Agent {{n}}", url_key=n, reports_to=boss))
Agent.objects.bulk_create(staff)
""")
    go(desk, "Agents")
    assert is_accessible(desk)
    visit(desk, f"{server.url}/admin/staff/agent/chart/")
    member = desk.locator(".person", has_text="Agent 168")

    assert desk.evaluate("document.documentElement.scrollHeight <= innerHeight")
    expect(member).to_be_hidden()
    desk.get_by_label("The team of Agent 7:").click()
    office.api.post(f"/agents/{member.get_attribute('id').removeprefix('person-')}/pause")

    expect(member.get_by_text("Paused")).to_be_visible()
    desk.set_viewport_size(PHONE)
    assert is_accessible(desk)


def test_an_owner_plans_keeps_a_secret_invites_a_reviewer_and_exports_the_trail(desk, browser):
    go(desk, "New sub-goal")
    desk.get_by_label("Title").fill("Win the spring")
    button(desk, "Save").click()
    assert sees(desk, "No project serves this goal yet.") and is_accessible(desk)
    go(desk, "New project")
    desk.get_by_label("Name").fill("Spring launch")
    button(desk, "Save").click()
    assert sees(desk, "It has no open task.") and sees(desk, "Win the spring")
    assert is_accessible(desk)

    go(desk, "Secrets", "New secret")
    desk.get_by_label("Name").fill("Shop key")
    desk.get_by_label("Value").fill("hush-shop-key")
    button(desk, "Save").click()
    go(desk, "Shop key")
    assert "hush-shop-key" not in desk.content() and is_accessible(desk)

    go(desk, "Members", "Invite a person")
    desk.get_by_label("Who it is for").fill("Noor")
    desk.get_by_label("May approve up to").fill("500")
    assert is_accessible(desk)
    button(desk, "Make the link").click()
    with watched_page(browser, viewport=PHONE) as phone:
        phone.goto(desk.locator("#link").inner_text())
        phone.get_by_label("Username").fill("noor")
        for name in ("password1", "password2"):
            phone.fill(f"[name={name}]", "correct horse battery")
        assert is_accessible(phone)
        button(phone, "Join").click()
        phone.wait_for_url("**/admin/")
    go(desk, "Done")
    desk.get_by_label("Member", exact=True).select_option(label="noor")
    button(desk, "Make an operator").click()
    expect(button(desk, "Step down")).to_be_visible()
    assert is_accessible(desk)
    button(desk, "Remove").click()
    assert sees(desk, "noor is no longer an operator.")

    go(desk, "Activity")
    assert is_accessible(desk)
    with desk.expect_download() as download:
        link(desk, "Export as CSV").click()
    lines = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert "noor joined as Budget reviewer" in [line["sentence"] for line in lines]


def test_budgets_are_set_and_spend_is_read_on_a_phone(desk, server, office):
    ada = office.hire(name="Ada", budgetMonthlyCents=1000)
    spend(office, ada, 900)
    ask(office, office.as_agent(ada), 45_000)
    desk.set_viewport_size(PHONE)
    for path in ("approvals/approval", "budgets/limit/spend", "account", "budgets/limit/table"):
        desk.goto(f"{server.url}/admin/{path}/")
        assert is_accessible(desk)

    desk.get_by_label("Ada, Agent").fill("1.200")
    button(desk, "Save budgets").click()
    assert sees(desk, "Do you mean $1.20 or $1200?")
    desk.get_by_label("Ada, Agent").fill("1.2k")
    button(desk, "Save budgets").click()

    expect(desk.get_by_label("Ada, Agent")).to_have_value("$1,200")
    assert office.agent(ada)["budgetMonthlyCents"] == 120_000
