"""The Chinese catalogue is whole, and a person's language reaches only that person."""

import gettext
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from django.utils import translation

from agents.staff.models import Agent
from companies.base.admin.display import admin_url
from companies.base.language import retold
from companies.notices.services import alert_raise
from tests.admin.support import press, signed_in
from tests.site.test_every_door import furnish, page_addresses, snapshot
from tests.support import cast
from tests.support.programs import program

pytestmark = pytest.mark.one_database
ROOT = Path(__file__).parents[2]
CATALOGUE = Path("locale/zh_Hans/LC_MESSAGES/django.po")
SOURCE = ["agents", "companies", "paperclip_kit", "paperclip_site", "runs", "templates", "locale"]
CHINESE = re.compile("[\u4e00-\u9fff]")
BLANKS_AND_TAGS = re.compile(r"%\(\w+\)[sd]|%[sd%]|\{\w+\}|</?\w+[^>]*>")
SAME_IN_BOTH = {"OpenClaw", "Paperclip", "Webhook"}


def messages(compiled):
    with compiled.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


@pytest.fixture
def chinese_tab(acme):
    acme.api.user.language = "zh-hans"
    acme.api.user.save()
    yield signed_in(acme.api)
    translation.deactivate()


def test_every_message_of_the_source_is_translated(tmp_path):
    msgcmp = program("msgcmp")
    for folder in SOURCE:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    extract = "import django.core.management as m; m.execute_from_command_line()"
    subprocess.run(
        [sys.executable, "-c", extract, "makemessages", "--all", "--keep-pot"],
        cwd=tmp_path,
        env={"PATH": str(Path(msgcmp).parent)},
        check=True,
    )

    # It fails on a message that is missing, empty or fuzzy.
    compare = [msgcmp, "--no-fuzzy-matching", ROOT / CATALOGUE, tmp_path / "locale/django.pot"]
    compared = subprocess.run(compare, capture_output=True, text=True)

    assert compared.returncode == 0, f"Run bin/translate, and fill in:\n{compared.stderr}"


def test_the_compiled_catalogue_is_up_to_date(tmp_path):
    fresh = tmp_path / "django.mo"
    subprocess.run([program("msgfmt"), "--check-format", "-o", fresh, ROOT / CATALOGUE], check=True)

    assert messages(fresh) == messages(ROOT / CATALOGUE.with_suffix(".mo"))


def test_a_translation_keeps_its_blanks_and_tags_and_is_not_a_copy():
    shipped = messages(ROOT / CATALOGUE.with_suffix(".mo"))
    del shipped[""]

    assert len(shipped) > 1000
    for key, chinese in shipped.items():
        # Plurals are filed under the singular, which may spell out its "one".
        english, optional = (key[0], {"%(count)s"}) if isinstance(key, tuple) else (key, set())
        differing = set(BLANKS_AND_TAGS.findall(english)) ^ set(BLANKS_AND_TAGS.findall(chinese))
        assert differing <= optional, english
        assert english != chinese or english in SAME_IN_BOTH


def test_a_person_who_chose_chinese_gets_a_chinese_home_page(acme, chinese_tab):
    stored = "Ada is running but has printed nothing for 15 minutes."
    alert_raise(company_id=acme.id, kind="run_silent", subject="Ada", message=stored)

    chinese = chinese_tab.get("/admin/").text
    english = signed_in(cast.person("colleague", acme, "manager")).get("/admin/").text

    assert 'lang="zh-hans"' in chinese and "待你处理" in chinese and "Needs you" not in chinese
    assert "Ada 仍在运行，但已有 15 分钟没有输出。" in chinese
    assert "Needs you" in english and stored in english and not CHINESE.search(english)


def test_every_page_opens_in_chinese(acme, chinese_tab):
    furnish(acme)

    replies = {url: chinese_tab.get(url) for url, _missing in page_addresses(acme.id)}

    assert [url for url, reply in replies.items() if reply.status_code >= 500] == []
    assert sum(reply.status_code == 200 for reply in replies.values()) > 50


@pytest.mark.parametrize(
    ("stored", "told"),
    [
        ("The task was cancelled.", "任务已取消。"),
        ("Pi reported an error. No such file.", "Pi 报告了一个错误。 No such file."),
        (
            "Work waits: the total budget of Done, $5, is spent. A budget reviewer can raise it.",
            "工作等待中：Done 的总预算（$5）已用完。预算审核人可以提高额度。",
        ),
        ("Run aborted by signal 9", "Run aborted by signal 9"),
        ("100%(s)s", "100%(s)s"),
        ("", ""),
    ],
)
def test_stored_sentences_are_retold_and_names_and_other_words_are_kept(stored, told):
    with translation.override("zh-hans"):
        assert retold(stored) == told
    assert retold(stored) == stored


def test_what_a_chinese_page_stores_for_agents_and_the_api_is_english(acme, chinese_tab):
    ids = furnish(acme)
    agent = Agent.objects.get(pk=ids["agent"])
    task, run = f"/admin/issues/issue/{ids['issue']}", f"/admin/runs/run/{ids['run']}"
    before = snapshot(acme.id)

    with translation.override("zh-hans"):
        acme.api.post(f"/routines/{ids['routine']}/run", payload={"order": 7})
        acme.api.patch(f"/agents/{agent.pk}/budgets", budgetMonthlyCents=50)
        acme.api.post(f"{acme.path}/agent-hires", name="Proxy")
    replies = [
        press(chinese_tab, admin_url(agent, "chat")),
        press(chinese_tab, f"{run}/stop/"),
        press(chinese_tab, f"{task}/review/", approve="1"),
        press(chinese_tab, admin_url(agent, "terminate")),
    ]

    stored = str(list(snapshot(acme.id).values()))
    assert CHINESE.search(str(replies)) and snapshot(acme.id) != before
    for words in ("The caller sent", "so work has stopped", "A person stopped", "Answer each"):
        assert words in stored
    assert re.findall(f".{{0,60}}{CHINESE.pattern}+", stored) == []


def test_the_api_answers_in_english_whatever_the_browser_asks_for(server):
    headers = {"Accept-Language": "zh-CN"}
    for _each_thread in range(10):
        page = httpx.get(f"{server.url}/admin/login/", headers=headers)
        refusal = httpx.get(
            f"{server.url}/api/issues/NONE-1",
            headers=headers | {"Authorization": f"Bearer {server.api.token}"},
        )
        assert "登录 Paperclip" in page.text
        assert refusal.json()["error"] == "Task not found. Check the id."
