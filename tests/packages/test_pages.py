import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.issues.models import Issue
from agents.packages.admin import progress
from agents.packages.models import Draft, Import
from agents.staff.models import Agent
from companies.base.admin.display import admin_url
from companies.base.models import new_id
from tests.admin.support import Page, press, signed_in
from tests.packages.support import BAKERY, extension, founded, listed, markdown, zipped
from tests.support import cast

PAGES = "/admin/packages/import"
SCRIPT = "<script>alert(1)</script>"


def uploaded(tab, files):
    return press(tab, f"{PAGES}/upload/", zip=SimpleUploadedFile("a.zip", zipped(files)))


def test_someone_with_no_company_imports_their_first_and_only_once(owner):
    tab = signed_in(owner)
    assert "A content team" in Page(tab, f"{PAGES}/begin/").text
    address = press(tab, f"{PAGES}/upload/", starter="content")["location"]
    assert "Fact checker" in Page(tab, address).text

    choices = {"target": "new", "name": "Mine", "strategy": "rename", "budget": "$20"}
    answers = [press(tab, address.replace("preview", "apply"), **choices) for _ in range(2)]

    record = Import.objects.get()
    assert answers == [{"location": admin_url(record)}] * 2
    assert tab.get(address).url == admin_url(record) and not Draft.objects.exists()
    assert "4 agents have nothing to run on" in Page(tab, admin_url(record)).text
    assert "error" in press(tab, admin_url(record, "resume"))
    resumed = press(tab, admin_url(record, "resume"), runtime="scripted")
    assert resumed == {"message": "4 agents were resumed."}
    agents = owner.get(f"/companies/{record.company_id}/agents")
    assert {(each["status"], each["budgetMonthlyCents"]) for each in agents} == {("idle", 2000)}


def test_a_preview_shows_a_packages_words_as_text_and_to_its_uploader_only(owner, rival):
    office, tab = founded(owner, BAKERY), signed_in(owner)
    config = {"command": SCRIPT, "apiKey": "hush-hush-key"}
    inputs = {"env": {"A": {"description": SCRIPT}}}
    files = BAKERY | {
        "COMPANY.md": markdown(name=SCRIPT, description=SCRIPT, goals=[SCRIPT]),
        "agents/x/AGENTS.md": markdown(name=SCRIPT, title=SCRIPT, reportsTo=f"{SCRIPT}s"),
        ".paperclip.yaml": extension(
            agents={"x": {"adapter": {"config": config}, "inputs": inputs}}
        ),
    }
    address = uploaded(tab, files)["location"]
    choices = {"target": office.id, "strategy": "rename"}

    page = Page(tab, f"{address}&target={office.id}&strategy=rename")

    assert f"command{SCRIPT}" in page.text and "Added beside ours, as Head 2" in page.text
    assert SCRIPT not in page.html and "hush-hush-key" not in page.html
    assert signed_in(rival.api).get(address).status_code == 404
    result = press(tab, address.replace("preview", "apply"), **choices)["location"]
    assert SCRIPT not in Page(tab, result).html + Page(tab, f"{PAGES}/").html


def test_a_bad_upload_says_why(owner):
    tab = signed_in(owner)

    assert uploaded(tab, {"../x": ""})["error"].startswith("../x: This path leads out")
    assert press(tab, f"{PAGES}/upload/") == {"error": "Choose a package first."}
    assert "error" in press(tab, f"{PAGES}/upload/", folder=SimpleUploadedFile("f", b"[1"))
    assert not Draft.objects.exists()


def test_the_operator_gives_a_needed_secret_to_all_who_declared_it(owner):
    office, tab = founded(owner, BAKERY), signed_in(owner)
    manager = signed_in(cast.person("manager", office, "manager"))
    assert "OVEN_TOKEN Required" in Page(manager, f"{PAGES}/").text

    assert "operator" in press(manager, f"{PAGES}/provide/", name="OVEN_TOKEN", value="x")["error"]
    press(tab, f"{PAGES}/provide/", name="OVEN_TOKEN", value="hot-hot-hot")

    bound = Agent.objects.get(name="Bäcker").adapter_config["env"]["OVEN_TOKEN"]
    assert bound["secretId"] == listed(office, "secrets")["OVEN_TOKEN"]["id"]
    assert "OVEN_TOKEN" not in Page(tab, f"{PAGES}/").text


def test_an_export_downloads_as_a_zip(owner):
    founded(owner, BAKERY)

    reply = signed_in(owner).post(f"{PAGES}/download/", {"parts": ["projects"]})

    assert 'filename="bakery.zip"' in reply["Content-Disposition"]
    assert set(zipfile.ZipFile(io.BytesIO(reply.getvalue())).namelist()) == {
        f"bakery/{path}" for path in (".paperclip.yaml", "COMPANY.md", "projects/spring/PROJECT.md")
    }


def test_a_sheet_with_unclear_dates_asks_before_it_imports(acme):
    tab, sheet = signed_in(acme.api), f"Title;Due\n{SCRIPT};1/2/2027".encode()
    answer = press(tab, f"{PAGES}/upload-sheet/", sheet=SimpleUploadedFile("tasks.csv", sheet))
    address, apply = answer["location"], answer["location"].replace("preview", "apply")

    assert "could have the day or the month first" in Page(tab, address).text
    assert "error" in press(tab, apply)
    page = Page(tab, f"{address}&date_order=day-first")
    assert "Feb. 1, 2027" in page.text and SCRIPT not in page.html and not Issue.objects.exists()
    assert (
        "Imported: 1 task." in Page(tab, press(tab, apply, date_order="day-first")["location"]).text
    )


@pytest.mark.parametrize("role", ["reviewer", "viewer"])
def test_those_who_do_not_manage_neither_import_nor_export(acme, role):
    tab = signed_in(cast.person(role, acme, role))

    for page in ("", "begin/", "spreadsheet/", "export/"):
        assert tab.get(f"{PAGES}/{page}").status_code == 403
    for button in ("upload/", "upload-sheet/", "download/"):
        assert tab.post(f"{PAGES}/{button}", {"starter": "content"}).status_code == 403


def test_an_import_under_way_tells_how_far_it_is(owner):
    tab, draft_id = signed_in(owner), new_id()

    with progress.reporting(draft_id) as report:
        report(3, 10)
        assert tab.get(f"{PAGES}/progress/?draft={draft_id}").json() == {"done": 3, "total": 10}
    assert tab.get(f"{PAGES}/progress/?draft={draft_id}").json() == {}
