"""When a schedule is due. cronsim does the calendar; every moment that leaves here is in UTC."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.base.errors import AgainstRule
from companies.base.zones import check_zone

_LOOKS_BACK = [timedelta(hours=1), timedelta(days=1), timedelta(days=40), timedelta(days=36500)]


@dataclass(frozen=True)
class Schedule:
    cron: str
    zone: str

    def check(self) -> None:
        check_zone(self.zone)
        if len(self.cron.split()) != 5:
            problem = _("A cron expression has five parts: minute, hour, day, month and weekday.")
            raise AgainstRule(problem, field="cron_expression")
        try:
            self.next_after(timezone.now())
        except (CronSimError, StopIteration) as error:
            raise AgainstRule(
                _("“%(cron)s” names a time that does not exist (%(cause)s). Correct it.")
                % {"cron": self.cron, "cause": str(error).lower() or _("no date matches")},
                field="cron_expression",
            ) from None

    def after(self, moment: datetime) -> Iterator[datetime]:
        for local in CronSim(self.cron, moment.astimezone(ZoneInfo(self.zone))):
            # Started in the hour that a clock change repeats, cronsim offers that hour's first
            # pass again.
            if (slot := local.astimezone(UTC)) > moment:
                yield (moment := slot)

    def next_after(self, moment: datetime) -> datetime:
        return next(self.after(moment))

    def upcoming(self, count: int = 5) -> list[datetime]:
        return list(islice(self.after(timezone.now()), count))

    def latest(self, count: int, first: datetime, until: datetime) -> list[datetime]:
        """The last slots from `first` to `until`, without walking through a long gap."""
        before_first = first - timedelta(seconds=1)
        for span in _LOOKS_BACK:
            start = max(before_first, until - span)
            found = deque(takewhile(lambda slot: slot <= until, self.after(start)), count)
            if len(found) == count or start == before_first:
                break
        return list(found)
