"""Budgets follow the calendar in UTC, whatever the reader's time zone."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

DAY = timedelta(days=1)
EARLIEST, LATEST = date(2000, 1, 1), date(2200, 1, 1)


def day_of(moment: datetime) -> date:
    return moment.astimezone(UTC).date()


def today() -> date:
    return day_of(timezone.now())


def this_month() -> date:
    return today().replace(day=1)


def month_after(day: date) -> date:
    return (day.replace(day=1) + 32 * DAY).replace(day=1)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


@dataclass(frozen=True)
class Days:
    """From `first` up to, and not including, `end`."""

    first: date = EARLIEST
    end: date = LATEST

    @classmethod
    def month_of(cls, day: date) -> Days:
        return cls(day.replace(day=1), month_after(day))

    @classmethod
    def latest(cls, count: int) -> Days:
        return cls(today() - (count - 1) * DAY, today() + DAY)

    @property
    def last(self) -> date:
        return self.end - DAY

    def each(self) -> list[date]:
        return [self.first + number * DAY for number in range((self.end - self.first).days)]


ALL_TIME = Days()
