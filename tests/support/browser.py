from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support.programs import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-quic"])
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, **options):
    """A test that expects a console error clears `page.problems`."""
    context = browser.new_context(**{"viewport": {"width": 1360, "height": 900}} | options)
    page = context.new_page()
    page.problems = problems = []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))

    def watch(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            problems.append(f"asked another host for {request.url}")

    page.on("request", watch)
    yield page
    context.close()
    assert problems == [], problems
