"""Setting up where notices go."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.activity import audit, doorbell
from companies.activity.models import LiveEvent
from companies.base.api.wire import timestamp
from companies.base.errors import AgainstRule, Conflict, Forbidden
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.base.zones import check_zone
from companies.notices import outbox, transports
from companies.notices.models import Channel, Delivery, Timing, Topic
from companies.notices.news import page_url
from companies.notices.services import alerts_close
from companies.org.actor import Actor, Can, Role
from companies.org.credentials import new_token
from companies.org.models import Member

Kind = Channel.Kind
MOST_SHARED = 20
MOST_TESTS_AN_HOUR = 20
STANDARD_TIMINGS = dict.fromkeys(Topic.values, Timing.AT_ONCE) | {Topic.FINISHED: Timing.DIGEST}
# People start with what their role lets them act on.
_TOPICS_OF_ROLE = {Role.REVIEWER.value: [Topic.REQUESTS, Topic.WARNINGS], Role.VIEWER.value: []}


def channel_create(*, actor: Actor, company_id: UUID, kind: str, **values: Any) -> Channel:
    """A webhook that is given no `secret` gets one, for the caller to show once."""
    actor.require(Can.MANAGE, company_id)
    channel = Channel(company_id=company_id, kind=kind, timings=STANDARD_TIMINGS)
    if kind == Kind.WEBHOOK:
        values["secret"] = values.get("secret") or new_token()
    for name, value in _admit(actor, channel, {"address": "", "secret": ""} | values).items():
        setattr(channel, name, value)
    with writing(company_id):
        if Channel.objects.filter(company_id=company_id, member=None).count() >= MOST_SHARED:
            message = _("A company may have %(count)s channels. Delete one first.")
            raise AgainstRule(message % {"count": MOST_SHARED})
        channel.cursor = _present(company_id)
        channel.save(force_insert=True)
        audit.record(actor, "channel.created", channel, kind=kind)
        doorbell.ring(outbox.BELL)
    return channel


def channel_update(*, actor: Actor, channel: Channel, **changes: Any) -> Channel:
    require_say(actor, channel)
    changes = _admit(actor, channel, changes)
    with editing(actor, Can.VIEW_AS_PERSON, channel) as channel:
        if "timings" in changes:
            changes["timings"] = channel.timings | changes["timings"]
        is_resumed = changes.get("enabled") and not channel.enabled
        if is_resumed or not channel.recipient:
            channel.change(cursor=_present(channel.company_id))
        previous = channel.change(**changes)
        if previous and channel.member is None:
            audit.record_change(actor, "channel.updated", channel, previous)
        if previous.keys() & {"digest_at", "timezone"}:
            kept = channel.deliveries.filter(status=Delivery.Status.KEPT)
            kept.update(due_at=outbox.next_digest(channel))
        if previous.keys() & {"address", "secret", "enabled"}:
            channel.change(retry_at=None)
            alerts_close(channel.company_id, subject=str(channel.pk))
        doorbell.ring(outbox.BELL)
    return channel


def channel_delete(*, actor: Actor, channel: Channel) -> None:
    with editing(actor, Can.MANAGE, channel) as channel:
        if channel.member:
            raise AgainstRule(_("A person's own notices can be switched off, but not deleted."))
        delete_or_explain(channel)
        audit.record(actor, "channel.deleted", channel)
        alerts_close(channel.company_id, subject=str(channel.pk))


def channel_test(*, actor: Actor, channel: Channel) -> Delivery:
    require_say(actor, channel)
    with editing(actor, Can.VIEW_AS_PERSON, channel) as channel:
        now = timezone.now()
        if not channel.recipient:
            raise Conflict(_("Give an email address first."))
        tests = channel.deliveries.filter(is_test=True, created_at__gt=now - timedelta(hours=1))
        if tests.count() >= MOST_TESTS_AN_HOUR:
            raise Conflict(_("That is enough tests for one hour. Try again later."))
        notice = {
            "topic": "test",
            "event": "channel.tested",
            "title": _("A test from Paperclip"),
            "text": _("Notices reach you here."),
            "url": page_url("notices_channel_change", channel.pk),
            "entityType": "channel",
            "entityId": str(channel.pk),
            "createdAt": timestamp(now),
        }
        delivery = outbox.delivery_of(channel, notice, is_test=True)
        delivery.save(force_insert=True)
        doorbell.ring(outbox.BELL)
    return delivery


def delivery_retry(*, actor: Actor, delivery: Delivery) -> None:
    require_say(actor, delivery.channel)
    with editing(actor, Can.VIEW_AS_PERSON, delivery) as delivery:
        if delivery.is_test or not delivery.error:
            raise Conflict(_("Only a notice that did not arrive can be sent again."))
        delivery.change(status=Delivery.Status.PENDING, attempts=0, due_at=timezone.now())
        delivery.channel.change(retry_at=None)
        doorbell.ring(outbox.BELL)


def own_channel(member: Member) -> Channel:
    """A member's mailbox, made on first use."""
    topics = _TOPICS_OF_ROLE.get(member.role, Topic.values)
    with writing(member.company_id):
        return Channel.objects.get_or_create(
            company_id=member.company_id,
            member=member,
            defaults={
                "kind": Kind.EMAIL,
                "name": str(member)[:200],
                "timings": {topic: STANDARD_TIMINGS[topic] for topic in topics},
                "timezone": member.user.time_zone or timezone.get_current_timezone_name(),
                "cursor": _present(member.company_id),
            },
        )[0]


def enrol_members() -> None:
    """Whoever has an email address hears from the start, without having to ask."""
    if settings.EMAIL_IS_SET:
        unheard = Member.objects.filter(channel=None).exclude(user__email="")
        for member in unheard.select_related("user")[:100]:
            own_channel(member)


def has_say(actor: Actor, channel: Channel) -> bool:
    if channel.member:
        return channel.member.user_id == actor.user_id
    return actor.can(Can.MANAGE, channel.company_id)


def require_say(actor: Actor, channel: Channel) -> None:
    if not has_say(actor, channel):
        raise Forbidden(_("This channel is not yours to change. Ask a manager."))


def _present(company_id: UUID) -> int:
    return LiveEvent.objects.filter(company_id=company_id).aggregate(last=Max("pk"))["last"] or 0


def _admit(actor: Actor, channel: Channel, values: dict[str, Any]) -> dict[str, Any]:
    if "timezone" in values:
        check_zone(values["timezone"])
    if channel.member is None and values.keys() & {"address", "secret"}:
        actor.require_operator(_("where notices go"))
    if "secret" in values and channel.kind in (Kind.WEBHOOK, Kind.OPENCLAW):
        if not (values["secret"] and _is_plain(values["secret"])):
            raise AgainstRule(
                _("Give the secret in plain characters, without spaces."), field="secret"
            )
    elif "secret" in values:
        values = values | {"secret": None}
    if "address" in values:
        return values | {"destination": _destination(channel.kind, values["address"])}
    return values


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def _destination(kind: str, address: str) -> str:
    """Refuses an address that cannot work. Returns the part of it that is no secret."""
    if kind == Kind.CHAT:
        return transports.chat_service(address)
    try:
        if kind == Kind.EMAIL:
            validate_email(address)
            return address
        url = urlsplit(address)
        is_web = url.scheme in ("http", "https") and url.hostname and url.port != 0
        if is_web and _is_plain(address) and "@" not in url.netloc:
            return url.netloc[:300]
    except ValidationError:
        raise AgainstRule(_("Give one email address."), field="address") from None
    except ValueError:
        pass
    problem = _("Give an address that starts with https:// or http:// and holds no password.")
    raise AgainstRule(problem, field="address")
