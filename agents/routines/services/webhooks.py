"""Calls from outside, which carry no token but the trigger's own proof."""

import hashlib
import hmac
import io
import time
from collections.abc import Mapping
from urllib.parse import parse_qsl

from agents.routines.models import Firing, Trigger
from agents.routines.services import firing
from agents.routines.services.starting import Occasion
from companies.base.api.wire import Json, JsonParser, check_storable
from companies.base.errors import Conflict, Invalid, Unauthenticated
from companies.base.signing import SIGNATURE_HEADER, TIMESTAMP_HEADER, signature
from companies.base.writes import writing
from companies.org.credentials import public_url

Signing = Trigger.Signing
Headers = Mapping[str, str]


def webhook_url(trigger: Trigger) -> str:
    return public_url(f"/api/routine-triggers/public/{trigger.public_id}/fire")


def webhook_fire(*, public_id: str, headers: Headers, body: bytes) -> Firing:
    triggers = Trigger.objects.select_related("routine__company")
    trigger = triggers.need(public_id=public_id)
    _proof(trigger, headers, body)  # before the lock, which a stranger must not be able to take
    payload = _payload(headers.get("Content-Type", ""), body)
    key = headers.get("Idempotency-Key", "").strip()
    if len(key) > 255 or not key.isprintable():
        raise Invalid("Idempotency-Key must be plain text of at most 255 characters.")
    with writing(trigger.company_id):
        trigger = triggers.need(pk=trigger.pk)
        routine, proof = trigger.routine, _proof(trigger, headers, body)
        firing.check_in_service(routine, trigger)
        occasion = Occasion(Firing.Source.WEBHOOK, trigger, payload=payload, key=key, proof=proof)
        if earlier := firing.earlier_firing(routine, occasion):
            return earlier
        if proof and trigger.firings.filter(proof=proof).exclude(proof="").exists():
            raise Conflict("This signed message was delivered before.", code="replay")
        return firing.fire(firing.author_of(routine), routine, occasion)


def _proof(trigger: Trigger, headers: Headers, body: bytes) -> str:
    """Refuses a wrong proof. Returns what a replay of a signed message would repeat."""
    if trigger.signing_mode == Signing.NONE:
        return ""
    if trigger.signing_mode == Signing.BEARER:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        _compare(f"{scheme.lower()} {token.strip()}", f"bearer {trigger.secret}", "Authorization")
        return ""
    if trigger.signing_mode == Signing.GITHUB:
        header, expected = "X-Hub-Signature-256", signature(trigger.secret, body)
    else:
        header, expected = (
            SIGNATURE_HEADER,
            signature(trigger.secret, body, _time(trigger, headers)),
        )
    _compare(headers.get(header, "").strip().lower(), expected, header)
    return hashlib.sha256(expected.encode()).hexdigest()


def _compare(given: str, expected: str, header: str) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise Unauthenticated(f"The {header} header is missing or wrong. Check the secret.")


def _time(trigger: Trigger, headers: Headers) -> str:
    stamp, window = headers.get(TIMESTAMP_HEADER, "").strip(), trigger.replay_window_sec or 0
    is_number = stamp.isascii() and stamp.isdecimal() and len(stamp) < 12
    if not is_number or abs(time.time() - int(stamp)) > window:
        raise Unauthenticated(
            f"{TIMESTAMP_HEADER} must be the time in Unix seconds, to within {window} seconds."
        )
    return stamp


def _payload(content_type: str, body: bytes) -> Json:
    kind = content_type.partition(";")[0].strip().lower()
    is_form = kind == "application/x-www-form-urlencoded"
    value: object
    # curl calls whatever it sends a form.
    if kind.endswith("json") or not body or (is_form and body.startswith(b"{")):
        value = JsonParser().parse(io.BytesIO(body))
    elif is_form:
        value = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    else:
        value = body.decode(errors="replace")
    check_storable(value, [])
    return value if isinstance(value, dict) else {"body": value}
