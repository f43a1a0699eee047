"""From the audit trail to deliveries, and each delivery's turn. Nothing here touches the network.

Each channel reads its company's live events from a cursor, so the writes that make news pay
nothing for it. The cursor moves in the transaction that stores the deliveries.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import orjson
from django.conf import settings
from django.db.models import Case, Exists, Max, OuterRef, Q, QuerySet, When
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from companies.activity import live
from companies.activity.models import Activity, LiveEvent
from companies.base.api.wire import Json
from companies.base.writes import writing
from companies.notices.models import Alert, Channel, Delivery, Timing
from companies.notices.news import READERS, news_in
from companies.notices.services import alert_raise, alerts_close
from companies.notices.transports import Undelivered
from companies.vault.concealment import conceal

Status = Delivery.Status
BELL = "notices"
CHANNEL_PAGE = "admin:notices_channel_change"
BATCH = 500
MOST_LISTED = 100
# More than this many at once reach a person as one message.
BURST = 5
CLAIM = timedelta(seconds=90)
MOST_ATTEMPTS = 12
ATTEMPTS_BEFORE_ALERT = 4
LONGEST_PAUSE = timedelta(hours=1)
LONGEST_WAIT = timedelta(days=2)
KEEP_HISTORY = timedelta(days=30)


def listening() -> QuerySet[Channel]:
    is_present = Q(member=None) | Q(member__user__is_active=True)
    channels = Channel.objects.filter(is_present, enabled=True)
    return channels.exclude(address__isnull=True, member__user__email="")


def collect() -> bool:
    """Store a delivery for each piece of news since the cursors. True if there may be more."""
    unread = LiveEvent.objects.filter(company_id=OuterRef("company_id"), pk__gt=OuterRef("cursor"))
    by_company = defaultdict(list)
    for channel in listening().filter(Exists(unread)).select_related("member__user"):
        by_company[channel.company_id].append(channel)
    return any([_collect_for(company_id, each) for company_id, each in by_company.items()])


def _collect_for(company_id: UUID, channels: list[Channel]) -> bool:
    start = min(channel.cursor for channel in channels)
    events = LiveEvent.objects.filter(company_id=company_id, pk__gt=start)
    end = events.aggregate(last=Max("pk"))["last"] or start
    logged = events.filter(type="activity.logged", pk__lte=end).order_by("pk")
    batch = [(pk, orjson.loads(text)) for pk, text in logged.values_list("pk", "payload")[:BATCH]]
    end = batch[-1][0] if len(batch) == BATCH else end
    places = {UUID(line["id"]): pk for pk, line in batch if line["action"] in READERS}
    # A line that was posted through the API has no name, and details of its sender's choosing.
    ours = Activity.objects.filter(pk__in=places).exclude(entity_name="")
    lines = sorted(ours, key=lambda line: places[line.pk])
    fresh = {
        channel: _deliveries(channel, [line for line in lines if places[line.pk] > channel.cursor])
        for channel in channels
        if channel.cursor < end
    }
    with writing(company_id):
        for channel, deliveries in fresh.items():
            if Channel.objects.filter(pk=channel.pk, cursor=channel.cursor).update(cursor=end):
                Delivery.objects.bulk_create(deliveries)
    return len(batch) == BATCH


def _deliveries(channel: Channel, lines: list[Activity]) -> list[Delivery]:
    if channel.kind == Channel.Kind.EMAIL and not settings.EMAIL_IS_SET:
        return []
    reader = channel.member and str(channel.member.user_id)
    notices = []
    with in_language_of(channel):
        for line in lines:
            news = line.actor_id != reader and news_in(line)
            if not news or (reader and news.user_id not in (None, reader)):
                continue
            if channel.timing(news.topic) != Timing.NEVER:
                notices.append(news.as_notice(line))
    kept = {"status": Status.KEPT, "due_at": next_digest(channel)}
    return [
        delivery_of(channel, each, **kept if channel.timing(each["topic"]) == Timing.DIGEST else {})
        for each in conceal(channel.company_id, notices)
    ]


def in_language_of(channel: Channel) -> translation.override:
    return translation.override(
        (channel.member and channel.member.user.language) or settings.LANGUAGE_CODE
    )


def delivery_of(channel: Channel, notice: Json, **values: Any) -> Delivery:
    title = notice["title"][:500]
    return Delivery(
        company_id=channel.company_id, channel=channel, title=title, notices=[notice], **values
    )


def next_digest(channel: Channel) -> datetime:
    now, zone = timezone.now(), ZoneInfo(channel.timezone)
    days = (now.astimezone(zone).date() + timedelta(days=ahead) for ahead in range(3))
    moments = (datetime.combine(day, channel.digest_at, zone).astimezone(UTC) for day in days)
    return next(moment for moment in moments if moment > now)


def claim(most: int, *, but: list[UUID]) -> list[Delivery]:
    """The next delivery of each channel whose turn has come, now this caller's to settle."""
    now = timezone.now()
    due = Delivery.objects.filter(status__in=[Status.KEPT, Status.PENDING], due_at__lte=now)
    due = due.filter(channel=OuterRef("pk"))
    is_rested = Q(retry_at=None) | Q(retry_at__lte=now)
    has_turn = Q(Exists(due), is_rested, enabled=True) | Q(Exists(due.filter(is_test=True)))
    ready = Channel.objects.filter(has_turn, Q(claimed_until=None) | Q(claimed_until__lte=now))
    claimed = []
    for pk, company_id in list(ready.exclude(pk__in=but).values_list("pk", "company_id")[:most]):
        with writing(company_id):
            for channel in ready.filter(pk=pk).select_related("company", "member__user"):
                channel.change(claimed_until=now + CLAIM)
                delivery = _next_of(channel, now)
                delivery.change(attempts=delivery.attempts + 1)
                claimed.append(delivery)
    return claimed


def _next_of(channel: Channel, now: datetime) -> Delivery:
    due = channel.deliveries.filter(due_at__lte=now)
    untried = due.filter(status=Status.PENDING, attempts=0, is_test=False, notices__1__isnull=True)
    with in_language_of(channel):
        if channel.kind != Channel.Kind.WEBHOOK and (count := untried.count()) > BURST:
            _bundle(channel, untried, _("%(count)s notices") % {"count": count}, now)
        if count := (kept := due.filter(status=Status.KEPT)).count():
            title = ngettext("Daily digest: %s notice", "Daily digest: %s notices", count)
            _bundle(channel, kept, title % count, now)
    return due.filter(status=Status.PENDING).order_by("-is_test", "due_at", "pk")[0]


def _bundle(channel: Channel, parts: QuerySet[Delivery], title: str, now: datetime) -> None:
    """What needs a person comes before finished work, which is the first to be left out."""
    is_finished = Case(When(notices__0__topic="finished", then=1), default=0)
    first = parts.order_by(is_finished, "created_at").values_list("notices", flat=True)
    notices = [each[0] for each in first[:MOST_LISTED]]
    left_out = parts.delete()[0] - len(notices)
    channel.deliveries.create(
        company_id=channel.company_id, title=title, notices=notices, left_out=left_out, due_at=now
    )


def settle(delivery: Delivery, problem: Undelivered | None) -> None:
    with writing(delivery.company_id):
        channel = Channel.objects.filter(pk=delivery.channel_id).first()
        if channel is None:
            return
        channel.change(claimed_until=None)
        outcome = _sent(channel) if problem is None else _failed(channel, delivery, problem)
        Delivery.objects.filter(pk=delivery.pk).update(updated_at=timezone.now(), **outcome)
        live.publish(channel.company_id, "notice.attempted", {})


def _sent(channel: Channel) -> Json:
    channel.change(retry_at=None)
    alerts_close(channel.company_id, kind=Alert.Kind.UNDELIVERED, subject=str(channel.pk))
    return {"status": Status.SENT, "error": ""}


def _failed(channel: Channel, delivery: Delivery, problem: Undelivered) -> Json:
    is_over = problem.is_final or delivery.is_test or delivery.attempts >= MOST_ATTEMPTS
    if not is_over:
        pause = timedelta(seconds=settings.RETRY_BASE_SEC * 4 ** (delivery.attempts - 1))
        channel.change(retry_at=timezone.now() + min(pause, LONGEST_PAUSE))
    if not delivery.is_test and (is_over or delivery.attempts >= ATTEMPTS_BEFORE_ALERT):
        alert_raise(
            company_id=channel.company_id,
            kind=Alert.Kind.UNDELIVERED,
            subject=channel.pk,
            message=_("Notices do not reach “%(name)s”. %(cause)s")
            % {"name": channel, "cause": problem},
            page="" if channel.member_id else reverse(CHANNEL_PAGE, args=[channel.pk]),
            unless_dismissed_since=timezone.now() - timedelta(days=1),
        )
    return {"status": Status.FAILED if is_over else Status.PENDING, "error": str(problem)}


def prune() -> None:
    now = timezone.now()
    stale = Delivery.objects.filter(
        status__in=[Status.KEPT, Status.PENDING], due_at__lt=now - LONGEST_WAIT
    ).filter(Q(channel__retry_at__isnull=False) | Q(channel__enabled=False))
    old = Delivery.objects.filter(
        status__in=[Status.SENT, Status.FAILED], due_at__lt=now - KEEP_HISTORY
    )
    if stale.exists() or old.exists():
        with writing(None):
            stale.update(status=Status.FAILED, error=_("Its turn did not come within two days."))
            Delivery.objects.filter(pk__in=old.values("pk")[:5000]).delete()
