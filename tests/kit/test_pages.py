"""From a pasted key to a finished task, and from Run now to a table, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.admin.browsing import button, is_accessible, visit
from tests.kit.support import KEY, call, hire_function, say

pytestmark = [pytest.mark.one_database, pytest.mark.timeout(400)]

TASTING = '''
    from datetime import date
    from typing import Literal

    class Tasting(BaseModel):
        shop: str = Field(max_length=20, description="Where it takes place.")
        cups: int = Field(3, ge=1, le=10)
        kind: Literal["green", "black"] = "green"
        teas: list[str] = ["Sencha"]
        day: date | None = None
        is_blind: bool = False
        token: SecretStr

    class Score(BaseModel):
        tea: str
        points: float
        buy_again: bool

    class Verdict(BaseModel):
        token: dict[str, int]
        scores: list[Score]

    @define_agent
    def taste(request: Tasting, run: Run) -> Verdict:
        """Scores each tea, **cup by cup**."""
        for degrees in (95, 88, 83):
            run.metric("Temperature", degrees)
        run.metric("Cups", request.cups)
        run.log.info("Steeping", kind=request.kind)
        while not Path(__file__).with_name("go").exists():
            time.sleep(0.05)
        run.metric("Temperature", 79.5)
        scores = [Score(tea=tea, points=len(tea) / 2, buy_again=True) for tea in request.teas]
        length = len(request.token.get_secret_value())
        return Verdict(scores=scores, token={"length": length})
'''


def test_a_manager_pastes_a_key_and_runs_a_function_from_its_form(
    server, office, page, provider, source, tmp_path
):
    model = provider(call("finish", comment="The menu is written."), say("Finished."))
    office.api.post(f"{office.path}/secrets", name="Shop token", value="hush-hush-123")
    taster = hire_function(office, source(TASTING), {"name": "Taster"})
    page.goto(server.login_link())
    taster_page = f"{server.url}/admin/staff/agent/{taster['id']}/change/"
    page.goto(taster_page)

    page.goto(f"{server.url}/admin/staff/agent/add/")
    page.get_by_role("link", name="Connect a model with a key").click()
    page.get_by_label("Key", exact=True).fill(KEY)
    button(page, "Test and save").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the provider")
    page.get_by_label("Key", exact=True).fill(KEY)
    page.get_by_label("Model", exact=True).fill("tea-model")
    page.get_by_label("Address").fill(model.access()["baseUrl"])
    assert is_accessible(page)
    button(page, "Test and save").click(timeout=90_000)
    expect(page.locator("[name=profile] option:checked")).to_have_text("tea-model")
    page.locator("[name=name]").fill("Writer")
    page.locator("[name=name]").press("Enter")
    page.wait_for_url("**/change/")
    [writer] = [
        each for each in office.api.get(f"{office.path}/agents") if each["name"] == "Writer"
    ]
    office.task(writer, title="Write the menu")
    visit(page, f"{server.url}/admin/runs/run/{office.nth_run(writer)['id']}/change/")
    expect(page.locator("#run-status")).to_have_text("Succeeded", timeout=90_000)
    expect(page.locator("#transcript")).to_contain_text("The menu is written.")

    page.goto(taster_page)
    button(page.locator("header"), "Run now").click()
    page.get_by_label("Cups").fill("11")
    button(page, "Run now").click()
    expect(page.locator(".field-cups")).to_contain_text("maximum of 10")
    expect(page.locator(".field-shop")).to_contain_text("required")
    assert is_accessible(page)
    page.get_by_label("Cups").fill("4")
    page.get_by_label("Shop").fill("High Street")
    page.get_by_label("Teas").fill("Sencha\n<b>龙井</b>")
    page.get_by_label("Token").select_option(label="Shop token")
    button(page, "Run now").click()
    chart = page.locator("#run-output figure").filter(has_text="Temperature")
    expect(chart.locator("strong")).to_have_text("83")
    (tmp_path / "go").touch()

    expect(chart.locator("strong")).to_have_text("79.5")
    assert len(chart.locator("polyline").get_attribute("points").split()) == 4
    expect(page.get_by_role("row", name="Token › length")).to_contain_text("13")
    scores = page.get_by_role("table", name="Scores").get_by_role("cell")
    expect(scores).to_have_text(["Sencha", "3.0", "Yes", "<b>龙井</b>", "4.5", "Yes"])
    assert is_accessible(page)
