"""The command line and a browser, against a real server."""

import pytest
from playwright.sync_api import expect

from agents.packages.files.containers import from_path
from tests.packages.support import BAKERY, listed, pointer, written
from tests.support.api import until
from tests.support.office import Office


def test_the_commands_import_and_export_and_the_server_fetches_skills(server, repository, tmp_path):
    pinned = repository.commit({"icing/SKILL.md": "Whisk."})
    skill = {"skills/icing/SKILL.md": pointer("icing", repository.url, pinned, "icing")}
    repository.commit({f"shop/{path}": it for path, it in (BAKERY | skill).items()})

    done = server.command("import", f"{repository.url}#main:shop", "--budget", "12.50")

    office = Office(server.api, existing={"id": done.stdout.splitlines()[-1]})
    assert "Needs OVEN_TOKEN (required): Bäcker" in done.stdout and "8 of 8 imported" in done.stderr
    assert listed(office, "agents")["Head"]["budgetMonthlyCents"] == 1250
    until(lambda: office.actions("skill.updated"))
    sheet = written(tmp_path, {"tasks.csv": "Title\nSweep"}) / "tasks.csv"
    server.command("import", sheet, "--company", office.id)
    server.command("export", office.id, tmp_path / "out")
    tree = from_path(tmp_path / "out")
    assert tree["skills/icing/SKILL.md"].endswith(b"\nWhisk.\n") and b"Sweep" in b"".join(
        tree.values()
    )
    refused = server.command("import", tmp_path / "absent", check=False)
    assert refused.returncode == 1 and "absent: This cannot be read" in refused.stderr
    office.close()


@pytest.mark.one_database
def test_a_manager_imports_a_folder_resumes_it_and_exports_it(server, office, page, tmp_path):
    expect.set_options(timeout=30_000)
    page.goto(server.login_link())
    page.goto(f"{server.url}/admin/packages/import/begin/")

    page.get_by_label("A folder").set_input_files(written(tmp_path / "bakery", BAKERY))
    expect(page.locator("#plan")).to_contain_text("OVEN_TOKEN")
    page.get_by_label("All agents run on").select_option(label="Scripted demo (no model)")
    expect(page.locator(".person", has_text="Bäcker")).to_contain_text("Scripted demo")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("button", name="Resume all").click()

    bakery = Office(
        server.api, existing={"id": page.locator("#page").get_attribute("data-company")}
    )
    assert bakery.ended(bakery.nth_run(listed(bakery, "agents")["Bäcker"]))["status"] == "succeeded"
    page.goto(f"{server.url}/admin/packages/import/export/")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "out.zip")
    assert from_path(tmp_path / "out.zip")["bakery/images/chart.png"] == BAKERY["images/chart.png"]
    bakery.close()
