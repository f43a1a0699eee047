"""Schedules as a person picks and reads them, to and from cron."""

import re
from dataclasses import dataclass
from datetime import time

from cronsim import CronSim
from django.db import models
from django.utils import timezone
from django.utils.dates import MONTHS, WEEKDAYS
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

LAST_DAY = "L"
STEPS = (1, 5, 10, 15, 30)
_AT = r"(?P<minute>[0-5]?\d) (?P<hour>[01]?\d|2[0-3])"
_DAY = rf"(?P<day>[1-9]|[12]\d|3[01]|{LAST_DAY})"


class Repeat(models.TextChoices):
    MINUTES = "minutes", gettext_lazy("Every few minutes")
    HOURLY = "hourly", gettext_lazy("Every hour")
    DAILY = "daily", gettext_lazy("Every day")
    WORKDAYS = "workdays", gettext_lazy("Monday to Friday")
    WEEKLY = "weekly", gettext_lazy("Every week")
    MONTHLY = "monthly", gettext_lazy("Every month")
    YEARLY = "yearly", gettext_lazy("Every year")
    CRON = "cron", gettext_lazy("By a cron expression")


_SHAPES = {
    Repeat.MINUTES: rf"\*(?:/(?P<step>{'|'.join(map(str, STEPS))}))? \* \* \* \*",
    Repeat.HOURLY: r"0 \* \* \* \*",
    Repeat.DAILY: rf"{_AT} \* \* \*",
    Repeat.WORKDAYS: rf"{_AT} \* \* 1-5",
    Repeat.WEEKLY: rf"{_AT} \* \* (?P<weekdays>[0-7](?:,[0-7])*)",
    Repeat.MONTHLY: rf"{_AT} {_DAY} \* \*",
    Repeat.YEARLY: rf"{_AT} {_DAY} (?P<month>[1-9]|1[0-2]) \*",
}


@dataclass(frozen=True)
class Plan:
    """`repeat` says which of the other fields count. Monday is weekday 1, and Sunday 7."""

    repeat: str
    step: int = 15
    at: time = time(9)
    weekdays: tuple[int, ...] = (1,)
    day: str = "1"
    month: int = 1
    cron_expression: str = ""

    @classmethod
    def of(cls, cron: str) -> "Plan":
        for repeat, shape in _SHAPES.items():
            if match := re.fullmatch(shape, " ".join(cron.split())):
                part = match.groupdict().get
                weekdays = {int(day) or 7 for day in part("weekdays", "1").split(",")}
                return cls(
                    repeat,
                    int(part("step", "15") or 1),
                    time(int(part("hour", "9")), int(part("minute", "0"))),
                    tuple(sorted(weekdays)),
                    part("day", "1"),
                    int(part("month", "1")),
                    cron,
                )
        return cls(Repeat.CRON, cron_expression=cron)

    def cron(self) -> str:
        at = f"{self.at.minute} {self.at.hour}"
        weekdays = ",".join(str(day % 7) for day in self.weekdays)
        return {
            Repeat.MINUTES: f"*/{self.step} * * * *",
            Repeat.HOURLY: "0 * * * *",
            Repeat.DAILY: f"{at} * * *",
            Repeat.WORKDAYS: f"{at} * * 1-5",
            Repeat.WEEKLY: f"{at} * * {weekdays}",
            Repeat.MONTHLY: f"{at} {self.day} * *",
            Repeat.YEARLY: f"{at} {self.day} {self.month} *",
            Repeat.CRON: self.cron_expression,
        }[Repeat(self.repeat)]

    def __str__(self) -> str:
        if self.repeat == Repeat.CRON:
            return CronSim(self.cron_expression, timezone.now()).explain()
        minutes = _("Every minute") if self.step == 1 else _("Every %(step)s minutes")
        sentence = {
            Repeat.MINUTES: minutes,
            Repeat.HOURLY: _("Every hour, on the hour"),
            Repeat.DAILY: _("Every day at %(at)s"),
            Repeat.WORKDAYS: _("Monday to Friday at %(at)s"),
            Repeat.WEEKLY: _("Every %(weekdays)s at %(at)s"),
            Repeat.MONTHLY: _("On %(day)s of every month at %(at)s"),
            Repeat.YEARLY: _("On %(day)s of %(month)s at %(at)s"),
        }[Repeat(self.repeat)]
        return sentence % {
            "step": self.step,
            "at": f"{self.at:%H:%M}",
            "weekdays": get_text_list([str(WEEKDAYS[day - 1]) for day in self.weekdays], _("and")),
            "day": _("the last day") if self.day == LAST_DAY else _("day %s") % self.day,
            "month": MONTHS[self.month],
        }
