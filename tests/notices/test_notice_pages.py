import pytest

from companies.notices.models import Channel, Delivery
from tests.notices.post import ask, channel, deliver
from tests.support import cast
from tests.support.api import until
from tests.support.money import Desk
from tests.support.office import Office, sh

CHOICES = dict.fromkeys(["questions", "requests", "warnings", "failures", "finished"], "at_once")
CHOICES |= {"digest_at": "08:00", "timezone": "UTC"}


def test_the_address_and_secret_are_never_shown_again_and_survive_an_edit(acme, receiver):
    desk, address = Desk(acme.api), f"{receiver.url}/secret-path"
    form = CHOICES | {"name": "Ops", "address": address}

    shown = desk.post("/admin/notices/channel/add/?kind=webhook", form).content.decode()
    made = Channel.objects.get()
    assert made.secret in shown
    for path in ("", f"{made.pk}/change/", f"{made.pk}/edit/"):
        page = desk.read(f"notices/channel/{path}")
        assert "Ops" in page and "secret-path" not in page and made.secret not in page

    desk.post(
        f"/admin/notices/channel/{made.pk}/edit/", form | {"address": "", "finished": "never"}
    )
    after = Channel.objects.get()
    assert (after.address, after.secret, after.timing("finished")) == (
        address,
        made.secret,
        "never",
    )


def test_anyone_sets_up_their_own_mail_which_nobody_else_can_open(acme, mailbox):
    viewer, owner = Desk(cast.person("viewer", acme, "viewer")), Desk(acme.api)
    form = viewer.get("/admin/notices/channel/mine/")["Location"]

    viewer.post(form, CHOICES | {"address": "viewer@example.com"})
    ask(acme)
    deliver()

    assert mailbox.messages[0].recipients == ["viewer@example.com"]
    delivery = f"notices/delivery/{Delivery.objects.get().pk}/change/"
    assert "Buy a domain" in viewer.read(delivery) and "Sent" in viewer.read("notices/delivery/")
    assert owner.get(form).status_code == owner.get(f"/admin/{delivery}").status_code == 404


def test_only_the_operator_adds_a_channel_and_outsiders_find_none(acme, rival, receiver):
    made, manager = channel(acme, "webhook", receiver.url), Desk(cast.person("m", acme, "manager"))

    assert manager.get("/admin/notices/channel/add/?kind=chat").status_code == 403
    assert 'name="address"' not in manager.read(f"notices/channel/{made.pk}/edit/")
    assert Desk(rival.api).get(f"/admin/notices/channel/{made.pk}/change/").status_code == 404
    manager.post(f"/admin/notices/channel/{made.pk}/delete/", {"post": "yes"})
    assert not Channel.objects.exists()


@pytest.mark.one_database
def test_a_real_server_reaches_mail_and_a_webhook_while_another_endpoint_hangs(
    new_server, mailbox, receiver, page
):
    server = new_server(EMAIL_URL=f"smtp://127.0.0.1:{mailbox.port}").start()
    office = Office(server.api)
    page.goto(server.login_link())
    for path in ("/silent", "/secret-path"):
        page.goto(f"{server.url}/admin/notices/channel/add/?kind=webhook")
        page.get_by_label("Name").fill("Ops")
        page.get_by_label("Address").fill(receiver.url + path)
        page.get_by_role("button", name="Save").click()
        secret = page.locator("#secret").inner_text()
    page.goto(f"{server.url}/admin/notices/channel/mine/")
    page.get_by_label("Email address").fill("owner@example.com")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Send test").click()
    page.locator(".row", has_text="A test from Paperclip").get_by_text("Sent").wait_for()

    task = office.task(office.hire(sh("exit 3"), name="Ada"), title="Count")

    until(lambda: len(mailbox.messages) > 1 and len(receiver.calls) > 1)
    assert mailbox.messages[1]["Subject"] == f"Acme: A run failed: Ada, {task['identifier']} Count"
    assert {call.path for call in receiver.calls} == {"/silent", "/secret-path"}
    assert page.goto(receiver.calls[-1].json["notices"][0]["url"]).ok
    assert secret.encode() not in (stored := server.stored_bytes()) and b"secret-path" not in stored
