import hashlib
import hmac

import pytest

from agents.routines.models import Trigger
from agents.routines.services import firing
from tests.support.routines import RoutineUnderTest, signed

BODY = b'{"event": "push"}'


def github(secret, body):
    mac = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return {"X-Hub-Signature-256": f"sha256={mac}"}


PROOFS = {
    "bearer": lambda secret, body: {"Authorization": f"Bearer {secret}"},
    "hmac_sha256": signed,
    "github_hmac": github,
    "none": lambda secret, body: {},
}
PROVEN = ["bearer", "hmac_sha256", "github_hmac"]


class Hook:
    def __init__(self, office, mode="none", **fields):
        self.routine = RoutineUnderTest(office, concurrencyPolicy="always_enqueue", **fields)
        made = self.routine.add("webhook", signingMode=mode)
        self.prove, self.secret = PROOFS[mode], made["secretMaterial"]["webhookSecret"]
        self.url = made["secretMaterial"]["webhookUrl"].partition("/api")[2]
        self.path = f"/routine-triggers/{made['trigger']['id']}"

    def fire(self, expect, body=BODY, proof=None, **headers):
        proof = self.prove(self.secret, body) if proof is None else proof
        headers = {"Content-Type": "application/json"} | proof | headers
        stranger = self.routine.api.using(None)
        return stranger.call("POST", self.url, expect, content=body, headers=headers)


@pytest.mark.parametrize("mode", PROOFS)
def test_a_call_with_its_proof_makes_a_task_that_shows_the_payload(acme, mode):
    hook = Hook(acme, mode)

    assert hook.fire(202)["source"] == "webhook"
    assert '"event": "push"' in hook.routine.tasks()[0]["description"]


@pytest.mark.parametrize("mode", PROVEN)
def test_a_missing_wrong_or_replaced_proof_starts_nothing(acme, mode):
    hook = Hook(acme, mode)

    hook.fire(401, proof={})
    hook.fire(401, proof=hook.prove("wrong", BODY))
    new = acme.api.post(f"{hook.path}/rotate-secret")["secretMaterial"]["webhookSecret"]
    hook.fire(401)

    assert hook.routine.history() == []
    hook.fire(202, proof=hook.prove(new, BODY))


@pytest.mark.parametrize("mode", ["hmac_sha256", "github_hmac"])
def test_a_signed_message_can_be_neither_changed_nor_replayed(acme, mode):
    hook = Hook(acme, mode)
    proof = hook.prove(hook.secret, BODY)
    hook.fire(401, b'{"event": "delete"}', proof)
    hook.fire(202, proof=proof)

    hook.fire(409, proof=proof)
    hook.fire(409, proof={name: value.upper() for name, value in proof.items()})
    hook.fire(409, proof=proof, **{"Idempotency-Key": "fresh"})

    assert len(hook.routine.tasks()) == 1


@pytest.mark.parametrize("age", [400, -400])
def test_a_time_outside_the_window_is_refused(acme, age):
    hook = Hook(acme, "hmac_sha256")

    assert "300 seconds" in hook.fire(401, proof=signed(hook.secret, BODY, age))["error"]
    acme.api.patch(hook.path, replayWindowSec=900)
    hook.fire(202, proof=signed(hook.secret, BODY, age))


@pytest.mark.parametrize("mode", PROOFS)
def test_a_retry_with_the_same_key_gets_the_same_run(acme, mode):
    hook, key = Hook(acme, mode), {"Idempotency-Key": "order-7"}

    assert hook.fire(202, **key)["id"] == hook.fire(202, **key)["id"]


def test_a_paused_switched_off_or_deleted_webhook_starts_nothing(acme):
    hook = Hook(acme, "github_hmac")
    hook.fire(202)

    hook.routine.change(status="paused")
    assert "paused" in hook.fire(409)["error"]
    hook.routine.change(status="active")
    acme.api.patch(hook.path, enabled=False)
    hook.fire(409, b"{}")
    acme.api.delete(hook.path, 204)
    hook.fire(404)


@pytest.mark.parametrize(
    "kind, body",
    [
        ("application/json", b'{"room": "attic", "other": 1}'),
        (
            "application/vnd.api+json; charset=utf-8",
            b'\xef\xbb\xbf{"variables": {"room": "attic"}}',
        ),
        ("application/x-www-form-urlencoded", b"room=attic"),
        ("application/x-www-form-urlencoded", b'{"room": "attic"}'),
    ],
)
def test_the_payload_fills_the_blanks_however_it_is_sent(acme, kind, body):
    hook = Hook(acme, title="Sweep {{room}}")

    hook.fire(202, body, **{"Content-Type": kind})

    assert hook.routine.tasks()[0]["title"] == "Sweep attic"


@pytest.mark.parametrize(
    "body, status",
    [(b"{", 400), (b'{"a": "\\u0000"}', 400), (b"[" * 99 + b"]" * 99, 400), (b" " * 2**22, 413)],
    ids=["broken", "nul", "deep", "large"],
)
def test_a_bad_body_is_refused(acme, body, status):
    hook = Hook(acme)

    hook.fire(status, body)

    assert hook.routine.history() == []


def test_a_payload_stays_inside_its_block_and_loses_known_secrets(acme):
    acme.api.post(f"{acme.path}/secrets", name="key", value="correct-horse")
    hook = Hook(acme)

    hook.fire(202, b"``` correct-horse", **{"Content-Type": "text/plain"})

    description = hook.routine.tasks()[0]["description"]
    assert description.endswith('````\n{\n  "body": "``` ***REDACTED***"\n}\n````')


def test_the_secret_is_stored_sealed_and_is_in_no_later_reply(acme):
    hook = Hook(acme, "bearer")
    replies = [hook.routine.read(), acme.api.get(f"{acme.path}/activity"), hook.fire(202)]

    assert hook.secret not in str(replies)
    assert not Trigger.objects.extra(where=["secret LIKE %s"], params=[f"%{hook.secret}%"])


def test_a_flood_of_calls_is_told_to_wait(acme, monkeypatch):
    monkeypatch.setattr(firing, "MOST_PER_MINUTE", 2)
    hook = Hook(acme)

    for status in (202, 202, 429):
        hook.fire(status)
