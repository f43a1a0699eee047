"""What the journeys in real Chromium share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=40_000)


def is_accessible(page):
    """Fails on a serious finding of axe-core in either theme, or a page wider than its window."""
    for is_dark in (True, False):
        page.evaluate("dark => document.documentElement.classList.toggle('dark', dark)", is_dark)
        found = Axe().run(page).response["violations"]
        serious = [
            (rule["id"], node["html"][:200], node.get("failureSummary"))
            for rule in found
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"]
        ]
        assert serious == [], f"{page.url}, dark={is_dark}: {serious}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    return True


def visit(page, address):
    """Opens a page that updates itself, and waits until it hears the company's events."""
    page.goto(address)
    listening(page)


def listening(page):
    """Waits for the page's script, which a click or a key may otherwise outrun."""
    page.wait_for_selector("#page[data-connected=yes]")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
