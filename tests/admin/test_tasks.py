"""The task list, the form and the conversation."""

import re
from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from agents.issues.models import Attachment, Comment, Document, Issue
from agents.issues.services.attachments import MAX_BYTES
from companies.base.admin.display import admin_url
from paperclip_site.admin.tasks.conversation import COMMENTS, by_file
from paperclip_site.markdown import render
from tests.admin.support import Page, press
from tests.support import cast, money
from tests.support.issues import at, forget_wakes, gated, later, stage

LIST = "/admin/issues/issue/"


def url_of(task, view="change"):
    return admin_url(Issue(pk=task["id"]), view)


def test_the_dialog_makes_a_task_that_starts_and_comes_back_for_review(acme, owner, tab):
    agent = acme.hire()
    assert f'value="{agent["id"]}" selected' in Page(tab, f"{LIST}dialog/").html
    assert press(tab, f"{LIST}start/") == {"error": "Title: This field is required."}

    answer = press(tab, f"{LIST}start/", title="Go", assignee_agent=agent["id"], needs_review="on")

    issue = Issue.objects.get()
    assert answer == {"location": admin_url(issue)}
    assert cast.wakes(agent) == ["issue_assigned"]
    assert issue.stages[0]["participants"][0]["userId"] == str(owner.user.pk)


def test_saving_the_form_changes_only_what_was_edited(acme, owner, tab, things):
    task = acme.task(
        acme.hire(),
        description="  Indented\r\n\r\nand trailing  \n",
        priority="high",
        dueAt=later(days=3),
        billingCode="B-7",
        projectId=things.project.pk,
        goalId=things.goal.pk,
        parentId=things.issue.pk,
        labelIds=[things.label.pk],
        blockedByIssueIds=[acme.task()["id"]],
        **gated(stage(owner)),
    )
    form = Page(tab, url_of(task, "edit"))
    acme.api.patch(at(task), priority="low")
    before = acme.issue(task)

    assert form.save(title="Renamed") == {}

    changed = {name for name, value in acme.issue(task).items() if before[name] != value}
    assert changed - {"updatedAt", "lastActivityAt"} == {"title"}


def test_a_stale_tab_is_caught_and_keeps_what_was_typed(acme, tab):
    task = acme.task()
    first, second = (Page(tab, url_of(task, "edit")) for _ in range(2))
    first.save(title="First")

    errors = second.save(title="Second", description="Typed with care")

    assert "Someone changed this" in errors["title"][0]
    assert b"Typed with care" in second.reply.content
    assert acme.issue(task)["title"] == "First"


def test_a_refusal_of_the_service_is_shown_on_its_field(acme, tab):
    task = acme.task()

    errors = Page(tab, url_of(task, "edit")).save(status="in_progress")

    assert errors == {"status": ["A task in progress needs someone assigned to it."]}


def test_choosing_an_agent_takes_the_task_from_its_person(acme, owner, tab):
    agent, task = acme.hire(), acme.task(assigneeUserId=owner.user.pk)

    press(tab, url_of(task, "set"), assignee_agent=agent["id"])

    issue = acme.issue(task)
    assert (issue["assigneeAgentId"], issue["assigneeUserId"]) == (agent["id"], None)


def test_filters_narrow_the_list_and_the_board_alike(acme, tab):
    agent = acme.hire()
    acme.task(agent, title="Brew tea", priority="high")
    acme.task(title="Brew coffee", status="done")

    for view in (LIST, f"{LIST}board/"):
        for query in ("status=open", f"assignee_agent={agent['id']}", "q=tea", "priority=high"):
            text = Page(tab, f"{view}?{query}").text
            assert "Brew tea" in text and "Brew coffee" not in text, (view, query)


def test_a_bulk_action_reports_each_refusal_and_does_the_rest(acme, owner, tab):
    plain, gated_task = acme.task(), acme.task(acme.hire(), **gated(stage(owner)))
    gone = acme.hire(name="Gone")
    acme.api.post(f"/agents/{gone['id']}/terminate")
    chosen = {"_selected_action": [plain["id"], gated_task["id"]], "index": "0"}

    def apply(action, **fields):
        return tab.post(LIST, chosen | {"action": action} | fields, follow=True).content.decode()

    assert "2 were changed." in apply("set_high")
    assert apply("assign", agent=gone["id"]).count("Gone is not employed") == 2
    assert "Choose the agent" in apply("assign")
    assert {each.priority for each in Issue.objects.all()} == {"high"}


def test_deleting_works_or_says_why_not(acme, tab):
    agent = acme.hire()
    plain, costly = acme.task(), acme.task(agent)
    money.spend(acme, agent, 5, issueId=costly["id"])

    tab.post(url_of(plain, "delete"), {"post": "yes"})
    refused = tab.post(url_of(costly, "delete"), {"post": "yes"}, follow=True)

    assert b"has spend on record" in refused.content
    assert [str(issue.pk) for issue in Issue.objects.all()] == [costly["id"]]


def test_a_message_wakes_whom_it_names_and_hides_a_secret(acme, tab):
    named, task = acme.hire(name="李明"), acme.task()
    acme.api.post(f"{acme.path}/secrets", name="Key", value="hush-hush-value")

    press(tab, url_of(task, "comment"), body="@李明 use hush-hush-value")

    assert cast.wakes(named) == ["issue_comment_mentioned"]
    assert "hush-hush-value" not in Comment.objects.get().body


def test_the_first_message_starts_a_chat(acme, tab):
    agent = acme.hire(name="Ada")
    task = acme.task(agent, status="backlog")
    Issue.objects.update(origin_kind="chat")
    forget_wakes()
    assert "Write a message, and Ada answers here." in Page(tab, url_of(task)).text

    press(tab, url_of(task, "comment"), body="Hello")

    assert acme.issue(task)["status"] == "todo" and len(cast.wakes(agent)) == 1


def test_a_long_thread_is_paged_without_gap_or_repeat(acme, tab):
    task = acme.task()
    for number in range(COMMENTS + 3):
        acme.comment(task, f"note {number}.")

    pages = [Page(tab, f"{url_of(task)}?earlier={number}").text for number in (1, 0)]

    assert re.findall(r"note (\d+)\.", "".join(pages)) == [str(n) for n in range(COMMENTS + 3)]


def test_a_document_is_edited_and_an_earlier_revision_restored(tab, things):
    document, first = things.document, things.document.body
    assert Page(tab, admin_url(document, "edit")).save(body="Second") == {}
    assert tab.get(admin_url(document, "download")).content == b"Second"

    press(tab, admin_url(document, "restore"), revision=document.latest_revision_id)

    assert Document.objects.get().body == first


@pytest.mark.parametrize("kind", ["text/html", "image/svg+xml", "application/xhtml+xml"])
def test_an_upload_that_could_run_script_is_only_ever_saved(kind, acme, tab):
    task, content = acme.task(), b"<script>alert(1)</script>"
    press(tab, url_of(task, "comment"), files=SimpleUploadedFile("页面.svg", content, kind))

    reply = tab.get(admin_url(Attachment.objects.get(), "download"))

    assert reply.getvalue() == content
    assert reply["Content-Type"] == "application/octet-stream"
    assert reply["Content-Disposition"].startswith("attachment;")
    assert "sandbox" in reply["Content-Security-Policy"]
    assert "Attached: 页面.svg" in Page(tab, url_of(task)).text


def test_a_message_with_one_file_too_large_leaves_nothing_behind(acme, tab, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    files = [SimpleUploadedFile("a", b"a"), SimpleUploadedFile("b", b"b" * (MAX_BYTES + 1))]

    answer = press(tab, url_of(acme.task(), "comment"), body="Both", files=files)

    assert "over 10 MiB" in answer["error"]
    assert not Attachment.objects.exists() and not Comment.objects.exists()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_diff_loses_gits_headers_and_none_of_its_own_lines():
    header = ["diff --git a/a b.sql b/a b.sql", "index 1..2", "--- a/a b.sql", "+++ b/a b.sql"]
    hunk = ["@@ -1 +1 @@", "--- a comment", "+++ x"]

    assert by_file([*header, *hunk, *header]) == [("a b.sql", hunk), ("a b.sql", [])]


class Inert(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "img", "iframe", "style", "svg", "form", "input")
        for name, value in attributes:
            assert name in ("href", "rel", "class", "tabindex", "title", "start")
            assert not (name == "href" and re.match(r"\s*(javascript|data):", value, re.I))


PIECES = ["<script>", "<img src=x onerror=a>", "[a](", "![a](", "javascript:a", "data:text/html,a"]
PIECES += [
    ")",
    '"',
    "<",
    ">",
    "\n\n",
    "```",
    "https://a.example/",
    "@a",
    "ACM-1",
    "- [x] ",
    "&#x6a;",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_markdown_can_run_nothing_and_load_nothing(text):
    Inert().feed(render(text, "ACM"))


def test_markdown_links_tasks_and_draws_check_lists():
    html = render("- [x] ACM-4, UTF-8 and https://a.example/b.", "ACM")

    assert re.findall(r'href="(.*?)"', html) == [f"{LIST}ACM-4/change/", "https://a.example/b"]
    assert "☑" in html and "[x]" not in html
