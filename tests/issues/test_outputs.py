import hashlib

import pytest
from django.conf import settings

from agents.issues.services.attachments import MAX_BYTES
from tests.support import cast
from tests.support.issues import at, ids

SECRET = "marker-secret-value"
PRODUCT = {"type": "pull_request", "provider": "git", "title": "Fix"}


@pytest.fixture
def issue(acme):
    return acme.task()


@pytest.fixture
def upload(acme, issue):
    def upload(content, name="a.txt", kind="text/plain", expect=201, api=acme.api, **data):
        files = {"file": (name, content, kind)}
        path = acme.path + at(issue, "/attachments")
        return api.call("POST", path, expect, files=files, data=data)

    return upload


def download(api, attachment):
    return api.send("GET", attachment["contentPath"].removeprefix("/api"))


def stored_files(acme):
    return list((settings.MEDIA_ROOT / "attachments" / acme.id).glob("*"))


def test_a_document_keeps_its_revisions_and_refuses_a_stale_base(acme, owner, ada, issue):
    path, agent = at(issue, "/documents/plan"), acme.as_agent(ada)
    base = agent.put(path, 201, format="markdown", title="Plan", body="one")["latestRevisionId"]
    agent.put(path, 200, format="markdown", body="two", baseRevisionId=base)

    owner.put(path, 409, format="markdown", body="stale", baseRevisionId=base)
    owner.put(at(issue, "/documents/new"), 409, format="markdown", body="", baseRevisionId=base)
    owner.put(at(issue, "/documents/Bad.Key"), 400, format="markdown", body="")
    owner.post(f"{path}/revisions/{base}/restore")

    assert [row["body"] for row in owner.get(f"{path}/revisions")] == ["one", "two", "one"]
    whole = acme.issue(issue)
    assert (whole["planDocument"]["title"], whole["planDocument"]["body"]) == ("Plan", "one")
    assert [row["key"] for row in whole["documentSummaries"]] == ["plan"]
    agent.delete(path, 403)
    owner.delete(path)
    owner.get(path, 404)


@pytest.mark.parametrize("kind", ["text/html", "image/svg+xml", "application/xml", "nonsense"])
def test_an_attachment_cannot_run_script(owner, upload, kind):
    reply = download(owner, upload(b"<script>alert(1)</script>", "a.html", kind))

    assert reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"].startswith("attachment")
    assert "sandbox" in reply.headers["content-security-policy"]


def test_any_name_and_any_bytes_come_back_intact(owner, issue, upload):
    content = bytes(range(256))
    row = upload(content, "../../报告.png", "image/png")

    reply = download(owner, row)
    assert (row["originalFilename"], reply.content) == ("报告.png", content)
    assert reply.headers["content-disposition"].startswith("inline")
    assert ids(owner.get(at(issue, "/heartbeat-context"))["attachments"]) == [row["id"]]


def test_a_secret_is_masked_in_text_and_refused_in_other_files(acme, owner, upload):
    owner.post(f"{acme.path}/secrets", name="KEY", value=SECRET)

    row = upload(f"key={SECRET}\n".encode(), f"{SECRET}.env", "application/octet-stream")
    upload(f"\0{SECRET}".encode(), expect=422)

    (file,) = stored_files(acme)
    assert file.read_bytes() == b"key=***REDACTED***\n"
    assert row["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert SECRET not in row["originalFilename"]


def test_a_refused_upload_leaves_no_file(acme, owner, issue, upload):
    upload(b"", expect=422)
    upload(b"x" * (MAX_BYTES + 1), expect=422)
    upload(b"x", expect=404, issueCommentId=issue["id"])
    path = acme.path + at(issue, "/attachments")
    owner.call("POST", path, 400, files={"other": ("a", b"x")})
    owner.post(path, 415, file="x")

    assert stored_files(acme) == []
    assert upload(b"x" * MAX_BYTES)["byteSize"] == MAX_BYTES


def test_files_go_with_their_attachment_or_issue(
    acme, owner, ada, issue, upload, django_capture_on_commit_callbacks
):
    first, _second = upload(b"one"), upload(b"two")
    acme.as_agent(ada).delete(f"/attachments/{first['id']}", 403)

    for path, left in ((f"/attachments/{first['id']}", 1), (at(issue), 0)):
        with django_capture_on_commit_callbacks(execute=True):
            owner.delete(path)
        assert len(stored_files(acme)) == left


@pytest.mark.parametrize("url", ["javascript:alert(1)", "data:text/html,x", "//host", "http://"])
def test_a_work_product_links_only_to_the_web(owner, issue, url):
    row = owner.post(at(issue, "/work-products"), url="https://example.com/1", **PRODUCT)

    owner.post(at(issue, "/work-products"), 400, url=url, **PRODUCT)
    owner.patch(f"/work-products/{row['id']}", 400, url=url)


def test_each_type_has_one_primary_product(acme, owner, issue):
    first, second = (
        owner.post(at(issue, "/work-products"), isPrimary=True, **PRODUCT) for _ in range(2)
    )

    owner.patch(f"/work-products/{first['id']}", isPrimary=True)

    products = acme.issue(issue)["workProducts"]
    assert {row["id"]: row["isPrimary"] for row in products} == {
        first["id"]: True,
        second["id"]: False,
    }


def test_outsiders_find_nothing_and_viewers_change_nothing(acme, owner, rival, issue, upload):
    viewer = cast.person("viewer", acme, "viewer")
    attachment = upload(b"x")
    product = owner.post(at(issue, "/work-products"), **PRODUCT)
    label = owner.post(f"{acme.path}/labels", name="bug", color="#cc0000")
    owner.put(at(issue, "/documents/plan"), format="markdown", body="x")

    for path in (
        f"/attachments/{attachment['id']}",
        f"/work-products/{product['id']}",
        f"/labels/{label['id']}",
        at(issue, "/documents/plan"),
    ):
        rival.api.delete(path, 404)
        viewer.delete(path, 403)
    assert download(rival.api, attachment).status_code == 404
    assert download(viewer, attachment).content == b"x"
    files = {"file": ("a", b"x")}
    rival.api.call("POST", rival.path + at(issue, "/attachments"), 404, files=files)
