"""The fields with which a schedule is picked, for whichever form has them."""

from dataclasses import asdict
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import formats
from django.utils.dates import MONTHS, WEEKDAYS
from django.utils.translation import gettext as _

from agents.routines.phrases import LAST_DAY, STEPS, Plan, Repeat
from agents.routines.slots import Schedule
from companies.base.errors import AgainstRule, DomainError
from companies.base.zones import zone_field

LAYOUT = [("repeat", "step", "month", "day", "at", "cron_expression"), "weekdays", "timezone"]
_NEEDS = {
    Repeat.MINUTES.value: ["step"],
    Repeat.HOURLY.value: [],
    Repeat.DAILY.value: ["at"],
    Repeat.WORKDAYS.value: ["at"],
    Repeat.WEEKLY.value: ["weekdays", "at"],
    Repeat.MONTHLY.value: ["day", "at"],
    Repeat.YEARLY.value: ["month", "day", "at"],
    Repeat.CRON.value: ["cron_expression"],
}
NAMES = ["repeat", "step", "month", "day", "at", "cron_expression", "weekdays", "timezone"]


def add_schedule_fields(form: forms.BaseForm, plan: Plan, *, optional: bool = False) -> None:
    never = [("", _("Only when something else sets it off"))] if optional else []
    days = [*((str(day), str(day)) for day in range(1, 32)), (LAST_DAY, _("Last day"))]
    fields: dict[str, forms.Field] = {
        "repeat": forms.ChoiceField(label=_("Repeat"), choices=[*never, *Repeat.choices]),
        "step": forms.TypedChoiceField(
            label=_("Minutes apart"), choices=[(step, str(step)) for step in STEPS], coerce=int
        ),
        "month": forms.TypedChoiceField(label=_("Month"), choices=list(MONTHS.items()), coerce=int),
        "day": forms.ChoiceField(label=_("Day of the month"), choices=days),
        "at": forms.TimeField(label=_("At"), widget=forms.TimeInput({"type": "time"}, "%H:%M")),
        "cron_expression": forms.CharField(label=_("Cron expression"), max_length=200),
        "weekdays": forms.TypedMultipleChoiceField(
            label=_("On"),
            choices=[(number + 1, name) for number, name in WEEKDAYS.items()],
            coerce=int,
            widget=forms.CheckboxSelectMultiple({"class": "weekdays"}),
        ),
        "timezone": zone_field(),
    }
    for name, field in fields.items():
        field.required = name == "repeat" and not optional
        if repeats := [repeat for repeat, needs in _NEEDS.items() if name in needs]:
            field.widget.attrs["data-for"] = " ".join(repeats)
    fields["timezone"].widget.attrs["data-for"] = " ".join(_NEEDS)
    form.fields.update(fields)
    form.initial = {**form.initial, **asdict(plan), "weekdays": list(plan.weekdays)}


def own_fields(options: dict[str, Any]) -> dict[str, Any]:
    """`get_form`'s options without the schedule's fields, which are added to each form later."""
    return options | {"fields": [name for name in options["fields"] if name not in NAMES]}


def picked_schedule(form: forms.BaseForm) -> Schedule | None:
    """Call it from `clean`: what is wrong becomes an error on its field."""
    picked = form.cleaned_data
    if not (repeat := picked.get("repeat")):
        return None
    for name in [*_NEEDS[repeat], "timezone"]:
        if not picked.get(name):
            if name not in form.errors:
                form.add_error(name, _("Fill in “%(name)s”.") % {"name": form.fields[name].label})
            return None
    plan = Plan(repeat, **{name: picked[name] for name in _NEEDS[repeat]})
    schedule = Schedule(plan.cron(), picked["timezone"])
    try:
        schedule.check()
    except AgainstRule as error:
        form.add_error(*_explained(plan, error))
        return None
    return schedule


def _explained(plan: Plan, error: DomainError) -> tuple[str, str]:
    if plan.repeat == Repeat.YEARLY:
        return "day", _("%(month)s has no day %(day)s.") % {
            "month": MONTHS[plan.month],
            "day": plan.day,
        }
    return error.field, str(error)


def outlook(schedule: Schedule) -> dict[str, Any]:
    """The schedule in words, with its next five dates on its own zone's clock."""
    zone = ZoneInfo(schedule.zone)
    dates = [
        formats.date_format(at.astimezone(zone), _("D j M Y, H:i")) for at in schedule.upcoming()
    ]
    return {"sentence": str(Plan.of(schedule.cron)), "zone": schedule.zone, "dates": dates}


class PreviewForm(forms.Form):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        add_schedule_fields(self, Plan(Repeat.DAILY), optional=True)

    def clean(self) -> None:
        schedule = picked_schedule(self)
        self.outlook = schedule and outlook(schedule)
