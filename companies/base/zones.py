from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.base.errors import AgainstRule


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def check_zone(name: str) -> None:
    if name not in zone_names():
        problem = _("There is no time zone named “%(zone)s”. Use one such as Europe/Berlin.")
        raise AgainstRule(problem % {"zone": name}, field="timezone")


def zone_field() -> forms.ChoiceField:
    """It starts at the zone of the person's browser."""
    return forms.ChoiceField(
        label=_("Time zone"),
        choices=[(name, name.replace("_", " ")) for name in zone_names()],
        initial=timezone.get_current_timezone_name(),
    )
