"""An optional limit on each token's requests, counted in the database so that it spans nodes."""

import time

from django.conf import settings
from django.db.models import F
from rest_framework.exceptions import Throttled

from companies.activity.models import RequestCount
from companies.base.writes import writing


def count_request(token_digest: str) -> None:
    minute, second = divmod(int(time.time()), 60)
    counts = RequestCount.objects.filter(token_digest=token_digest, minute=minute)
    with writing(None):
        RequestCount.objects.bulk_create(
            [RequestCount(token_digest=token_digest, minute=minute)], ignore_conflicts=True
        )
        is_allowed = counts.filter(count__lt=settings.RATE_LIMIT).update(count=F("count") + 1)
    if not is_allowed:
        raise Throttled(
            60 - second, f"This token may make {settings.RATE_LIMIT} requests a minute."
        )


def forget_past_minutes() -> None:
    RequestCount.objects.filter(minute__lt=int(time.time()) // 60).delete()
