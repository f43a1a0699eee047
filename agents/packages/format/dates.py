"""A column of dates, in the spellings that spreadsheets give them."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from django.db import models
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.api.bodies import YEARS

AMBIGUOUS = "ambiguous_date"
_END_OF_DAY = time(23, 59)
_TIME = re.compile(r"(.*?),? (\d{1,2}):(\d\d)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE)
_IN_NUMBERS = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_FORMATS = [
    "%Y %m %d",
    *(
        each.format(month)
        for month in ("%b", "%B")
        for each in ("%d {} %Y", "{} %d %Y", "%d {} %y")
    ),
]


class Order(models.TextChoices):
    DAY_FIRST = "day-first", gettext_lazy("Day first: 31/12/2027")
    MONTH_FIRST = "month-first", gettext_lazy("Month first: 12/31/2027")


class BadDate(Exception):
    def __init__(self, index: int, problem: str, code: str = "") -> None:
        super().__init__(problem)
        self.index, self.code = index, code


def read_dates(texts: list[str], order: str = "") -> list[datetime | None]:
    """A day with no time ends at 23:59. One date such as 31/12 tells the order of them all."""
    order = order or _evident_order(texts)
    found: list[datetime | None] = []
    for index, text in enumerate(texts):
        try:
            found.append(_moment(text, order) if text else None)
        except ValueError:
            problem = _("“%(text)s” is not a date. Write it like 2027-12-31.")
            raise BadDate(index, problem % {"text": text[:60]}) from None
    return found


def _evident_order(texts: list[str]) -> str:
    unclear = None
    for index, text in enumerate(texts):
        if (match := _IN_NUMBERS.match(text)) and (first := int(match[1])) != int(match[3]):
            if first > 12 or int(match[3]) > 12:
                return Order.DAY_FIRST if first > 12 else Order.MONTH_FIRST
            unclear = unclear or (index, text)
    if unclear:
        problem = _("“%(text)s” could have the day or the month first. Say which.")
        raise BadDate(unclear[0], problem % {"text": unclear[1][:60]}, AMBIGUOUS)
    return Order.DAY_FIRST


def _moment(text: str, order: str) -> datetime:
    moment = parse_datetime(text) if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", text) else None
    if moment is None:
        clock = _END_OF_DAY
        if match := _TIME.fullmatch(text):
            text, hour, half = match[1], int(match[2]), (match[5] or "").lower()
            hour = hour % 12 + (12 if half == "pm" else 0) if half else hour
            clock = time(hour, int(match[3]), int(match[4] or 0))
        moment = datetime.combine(_day(text, order), clock)
    if moment.year not in YEARS:
        raise ValueError(text)
    return moment if timezone.is_aware(moment) else timezone.make_aware(moment)


def _day(text: str, order: str) -> date:
    if match := _IN_NUMBERS.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        day, month = (first, second) if order == Order.DAY_FIRST else (second, first)
        return date(year + 2000 if len(match[4]) == 2 else year, month, day)
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[\s,./年月日-]+", " ", text).strip()
    for each in _FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, each).date()
    raise ValueError(text)
