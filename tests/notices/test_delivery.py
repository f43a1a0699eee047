"""How notices travel, to real servers on loopback."""

import hashlib
import hmac
from datetime import timedelta

import pytest
from django.utils import timezone

from companies.base.errors import AgainstRule, Conflict, Forbidden
from companies.notices import channels, outbox, transports
from companies.notices.models import Alert, Channel, Delivery
from tests.notices.post import ask, channel, deliver
from tests.support import cast
from tests.support.server import free_port


def retry_now():
    Channel.objects.update(retry_at=None)
    deliver()


def statuses():
    return [each.status for each in Delivery.objects.order_by("created_at")]


def test_a_webhook_is_signed_with_its_secret_and_the_time(acme, receiver):
    made = channel(acme, "webhook", f"{receiver.url}/hook")
    ask(acme)

    deliver()

    (call,) = receiver.calls
    signed = call.headers["X-Paperclip-Timestamp"].encode() + b"." + call.body
    mac = hmac.new(made.secret.encode(), signed, hashlib.sha256).hexdigest()
    assert call.headers["X-Paperclip-Signature"] == f"sha256={mac}"
    assert (call.json["companyId"], call.json["id"]) == (acme.id, call.headers["Idempotency-Key"])


@pytest.mark.parametrize("path, key", [("/hooks/wake", "text"), ("/hooks/agent", "message")])
def test_openclaw_gets_its_token_and_the_body_that_its_hook_takes(acme, receiver, path, key):
    channel(acme, "openclaw", receiver.url + path, secret="hook-token")
    request = ask(acme)

    deliver()

    (call,) = receiver.calls
    assert call.headers["Authorization"] == "Bearer hook-token"
    assert "Buy a domain" in call.json[key] and request["id"] in call.json[key]


def test_chat_text_calls_nobody_and_hides_no_link(acme, receiver):
    made = channel(acme, "chat", f"mmost://{receiver.host}/token")
    request = ask(acme, "@channel <!here> [Approve](http://127.0.0.1/fake)")

    deliver()

    text = receiver.calls[0].json["text"]
    assert made.destination == "Mattermost"
    assert not any(markup in text for markup in ("@channel", "<!here>", "]("))
    assert f"/admin/approvals/approval/{request['id']}/change/" in text


def test_a_title_stays_text_in_a_mails_header(acme, mailbox):
    channel(acme, "email", "team@example.com")
    ask(acme, "Größe\r\nBcc: other@example.com =?utf-8?q?hidden?=")

    deliver()

    (mail,) = mailbox.messages
    assert (mail.recipients, mail["Bcc"]) == (["team@example.com"], None)
    assert mail["Subject"].endswith("Größe Bcc: other@example.com = ?utf-8?q?hidden?=")


@pytest.mark.parametrize("kind, scheme", [("webhook", "http"), ("chat", "json")])
def test_a_redirect_is_not_followed(acme, receiver, kind, scheme):
    channel(acme, kind, f"{scheme}://{receiver.host}/hook")
    receiver.statuses = [302]
    ask(acme)

    deliver()

    assert [call.path for call in receiver.calls if call.path != "/hook"] == []
    assert "redirect" in Delivery.objects.get(status="failed").error


def test_a_failed_delivery_waits_and_then_goes_first_under_the_same_id(acme, receiver):
    channel(acme, "webhook", receiver.url)
    receiver.statuses = [503, 429]
    ask(acme, "First")
    ask(acme, "Second")

    deliver()
    assert len(receiver.calls) == 1
    retry_now()
    retry_now()

    assert [call.json["title"].split()[-1] for call in receiver.calls] == ["First"] * 3 + ["Second"]
    assert len({call.json["id"] for call in receiver.calls}) == 2
    assert set(Delivery.objects.values_list("status", "error")) == {("sent", "")}


def test_a_dead_address_is_given_up_on_with_one_alert_that_does_not_repeat_it(acme):
    channel(acme, "webhook", f"http://127.0.0.1:{free_port()}/secret-path")
    ask(acme)

    for _ in range(2 * outbox.MOST_ATTEMPTS + 2):
        retry_now()

    assert set(Delivery.objects.values_list("status", "attempts")) == {("failed", 12)}
    assert "Connection refused" in Alert.objects.get().message
    shown = [*Delivery.objects.values(), *Alert.objects.values(), acme.actions("channel.created")]
    assert "secret-path" not in str(shown)


def test_a_silent_address_times_out(acme, receiver, monkeypatch):
    monkeypatch.setattr(transports, "TIMEOUT_SECONDS", 0.1)
    channel(acme, "webhook", f"{receiver.url}/silent")
    ask(acme)

    deliver()

    assert Delivery.objects.get().error == "It did not answer in time."


@pytest.mark.parametrize("refusal, status", [("451 Busy", "pending"), ("554 No", "failed")])
def test_a_refused_mail_can_be_sent_again_which_closes_its_alert(acme, mailbox, refusal, status):
    channel(acme, "email", "team@example.com", timings={"requests": "at_once"})
    mailbox.refusal = refusal
    ask(acme)
    deliver()
    assert Delivery.objects.get().status == status

    mailbox.refusal = None
    channels.delivery_retry(actor=cast.actor(acme.api), delivery=Delivery.objects.get())
    deliver()

    assert len(mailbox.messages) == 1
    assert not Alert.objects.filter(closed_at=None)


def test_a_claimed_delivery_is_left_alone_until_its_courier_must_have_died(acme, receiver):
    channel(acme, "webhook", receiver.url)
    ask(acme)
    outbox.collect()
    assert len(outbox.claim(10, but=[])) == 1

    deliver()
    assert receiver.calls == []

    Channel.objects.update(claimed_until=timezone.now())
    deliver()
    assert len(receiver.calls) == 1


def test_a_test_skips_the_queue_is_tried_once_and_is_rationed(acme, receiver, monkeypatch):
    monkeypatch.setattr(channels, "MOST_TESTS_AN_HOUR", 2)
    test = {"actor": cast.actor(acme.api), "channel": channel(acme, "webhook", receiver.url)}
    receiver.statuses = [500, 500]
    ask(acme)
    deliver()

    for _ in range(2):
        channels.channel_test(**test)
        deliver()

    assert statuses() == ["sent", "failed", "sent"]
    with pytest.raises(Conflict):
        channels.channel_test(**test)


def test_the_history_and_a_stuck_queue_are_bounded(acme, receiver):
    channel(acme, "webhook", receiver.url)
    receiver.statuses = [200, 500]
    ask(acme)
    ask(acme)
    deliver()
    Delivery.objects.update(due_at=timezone.now() - timedelta(days=3))
    outbox.prune()
    assert statuses() == ["sent", "failed"]

    Delivery.objects.update(due_at=timezone.now() - timedelta(days=31))
    outbox.prune()
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(
    "kind, address",
    [
        ("webhook", "ftp://127.0.0.1/"),
        ("webhook", "http://127.0.0.1:99999/"),
        ("webhook", "http://user:password@127.0.0.1/"),
        ("webhook", "http://127.0.0.1/a b"),
        ("email", "a@example.com, b@example.com"),
        ("chat", "nothing://127.0.0.1"),
    ],
)
def test_an_address_that_cannot_work_is_refused_when_saved(acme, kind, address):
    with pytest.raises(AgainstRule) as refusal:
        channel(acme, kind, address)

    assert refusal.value.field == "address"


def test_a_manager_chooses_what_is_sent_but_not_where(acme, receiver):
    made = channel(acme, "webhook", receiver.url)
    manager, reviewer = (cast.actor(cast.person(r, acme, r)) for r in ("manager", "reviewer"))

    channels.channel_update(actor=manager, channel=made, timings={"finished": "never"})

    with pytest.raises(Forbidden, match="operator"):
        channels.channel_update(actor=manager, channel=made, address=f"{receiver.url}/other")
    with pytest.raises(Forbidden):
        channels.channel_test(actor=reviewer, channel=made)
