"""Dollars as people read and type them. In code, an amount is whole millionths of a dollar."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from unfold.widgets import UnfoldAdminTextInputWidget

MICROS_PER_CENT = 10_000
MICROS_PER_DOLLAR = 1_000_000
MAX_MICROS = (2**31 - 1) * MICROS_PER_CENT
MAX_TYPED = 40
USUAL_BUDGET = 50 * MICROS_PER_DOLLAR  # what a form proposes for a new agent's month

_TYPED = re.compile(r"(?:us\$|usd|\$)? ?([0-9.,][0-9.,' ]*?) ?(k?) ?(?:usd|\$|dollars?)?")
_WITH_POINT = re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+)(?:\.([0-9]*))?")
_WITH_COMMA = re.compile(r"([1-9][0-9]{0,2}(?:[.' ][0-9]{3})+),([0-9]{1,2})")


def to_cents(micros: int) -> int:
    return (micros + MICROS_PER_CENT // 2) // MICROS_PER_CENT


def to_dollars(micros: int) -> Decimal:
    return Decimal(micros).scaleb(-6)


def format_money(micros: int | None) -> str:
    if micros is None:
        return _("unpriced")
    cents = to_cents(micros)
    if micros > 0 and not cents:
        return "<$0.01"
    return f"{'-' if cents < 0 else ''}${abs(cents) // 100:,}.{abs(cents) % 100:02}"


def parse_money(text: str, *, decimals: int = 2) -> int:
    """Raises ValidationError, with a question when the text could mean two amounts."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    typed = _TYPED.fullmatch(text) if len(text) <= MAX_TYPED else None
    number, thousands = typed.groups() if typed else ("", "")
    if re.fullmatch("[0-9]+,[0-9]{1,2}", number):
        raise _ambiguous(number.replace(",", "."), number.replace(",", ""))
    if decimals < 3 and not thousands and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", number):
        raise _ambiguous(number[:-1], number.replace(".", ""))
    parts = _WITH_POINT.fullmatch(number) or _WITH_COMMA.fullmatch(number)
    if not parts or not any(parts.groups()):
        raise forms.ValidationError(_("Type an amount in US dollars, such as $1,200 or 12.50."))
    dollars = Decimal(f"0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}")
    dollars *= 1000 if thousands else 1
    if dollars > to_dollars(MAX_MICROS):
        raise forms.ValidationError(_("The most is %(most)s.") % {"most": format_money(MAX_MICROS)})
    if dollars != round(dollars, decimals):
        raise forms.ValidationError(_("Use at most %(count)s decimals.") % {"count": decimals})
    return int(dollars * MICROS_PER_DOLLAR)


def _ambiguous(small: str, large: str) -> forms.ValidationError:
    question = _("Do you mean $%(small)s or $%(large)s? Type the one you mean.")
    return forms.ValidationError(question % {"small": small, "large": large})


def as_typed(micros: int) -> str:
    """The exact amount, as `parse_money` reads it back."""
    whole, fraction = divmod(micros, MICROS_PER_DOLLAR)
    return f"${whole:,}" + (f".{f'{fraction:06}'.rstrip('0'):0<2}" if fraction else "")


class MoneyField(forms.Field):
    """Its initial and cleaned values are millionths of a dollar; left empty, it gives None."""

    widget = UnfoldAdminTextInputWidget

    def __init__(self, *, decimals: int = 2, **options: Any) -> None:
        super().__init__(**options)
        self.decimals = decimals
        self.widget.attrs |= {"inputmode": "decimal", "autocomplete": "off"}

    def prepare_value(self, value: Any) -> Any:
        return as_typed(value) if isinstance(value, int) else value

    def to_python(self, value: Any) -> int | None:
        if value is None or isinstance(value, int):
            return value
        return parse_money(value, decimals=self.decimals) if value.strip() else None


class LimitField(MoneyField):
    """To a person $0 says "spend nothing", and to the API it says "no limit". So it is refused."""

    def validate(self, value: int | None) -> None:
        super().validate(value)
        if value == 0:
            problem = _("For no limit, leave the box empty. To stop all spending, pause instead.")
            raise forms.ValidationError(problem)
