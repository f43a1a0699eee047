"""The blanks in a routine's text, and the values that fill them."""

import math
import re
from datetime import date, datetime
from typing import Any

from django.utils.translation import gettext as _

from companies.base.api.wire import Json, timestamp
from companies.base.errors import AgainstRule

NAME = r"[^\W\d_]\w{0,59}"
TYPES = ("text", "textarea", "number", "boolean", "select", "date")
MOST_VARIABLES = 50
MOST_CHARACTERS = 20_000
_BLANK = re.compile(rf"\{{\{{\s*({NAME})\s*\}}\}}")
_BUILT_IN = {"date", "timestamp", "files"}
_STANDARD: Json = {
    "label": None,
    "type": "text",
    "defaultValue": None,
    "required": True,
    "options": [],
}


def declared(given: list[Json], *texts: str) -> list[Json]:
    """The given variables in full, and one for each blank in the texts that has none."""
    found: dict[str, Json] = {}
    for variable in given:
        name = variable["name"]
        if (
            name in found
            or not re.fullmatch(NAME, name)
            or variable.get("type", "text") not in TYPES
        ):
            raise _refusal(name, _("needs a name of its own, in one word, and a known type"))
        found[name] = variable = {"name": name} | _STANDARD | variable
        if variable["type"] == "select" and not variable["options"]:
            raise _refusal(name, _("needs options to choose from"))
        if not _is_empty(variable["defaultValue"]):
            variable["defaultValue"] = _typed(variable, variable["defaultValue"])
    for name in _BLANK.findall("\n".join(texts)):
        if name not in _BUILT_IN:
            found.setdefault(name, {"name": name} | _STANDARD)
    if len(found) > MOST_VARIABLES:
        message = _("A routine may have at most %(count)s blanks.") % {"count": MOST_VARIABLES}
        raise AgainstRule(message, field="variables")
    return list(found.values())


def check_all_have_defaults(variables: list[Json]) -> None:
    for variable in variables:
        if variable["required"] and _is_empty(variable["defaultValue"]):
            problem = _("needs a standard value, since nobody is there to give one")
            raise _refusal(variable["name"], problem)


def resolve(variables: list[Json], given: Json, offered: Json) -> Json:
    """Each variable's value. `offered` is a caller's payload, and may hold anything else too."""
    for name in given.keys() - {variable["name"] for variable in variables}:
        raise _refusal(name[:60], _("is not a blank of this routine"))
    values = {}
    for variable in variables:
        name = variable["name"]
        choices = (given.get(name), offered.get(name), variable["defaultValue"])
        value = next((each for each in choices if not _is_empty(each)), None)
        if value is not None:
            values[name] = _typed(variable, value)
        elif variable["required"]:
            raise _refusal(name, _("needs a value"))
    return values


def built_in(moment: datetime, files: list[str]) -> Json:
    names = ", ".join(files[:5]) + (", …" if files[5:] else "")
    return {"date": moment.date().isoformat(), "timestamp": timestamp(moment), "files": names}


def fill(text: str, values: Json, most: int) -> str:
    """In one pass, so that a value is never read as a blank."""
    pieces = _BLANK.split(text)
    room = most
    for index in range(1, len(pieces), 2):
        pieces[index] = as_text(values.get(pieces[index], ""))[:room]
        room -= len(pieces[index])
    return "".join(pieces)[:most]


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_empty(value: Any) -> bool:
    return value is None or value == ""


def _refusal(name: str, problem: str) -> AgainstRule:
    return AgainstRule(f"“{name}” {problem}.", field="variables")


def _typed(variable: Json, value: Any) -> Any:
    name, text = variable["name"], as_text(value)
    if isinstance(value, dict | list) or len(text) > MOST_CHARACTERS:
        problem = _("takes one value, of at most %(count)s characters")
        raise _refusal(name, problem % {"count": MOST_CHARACTERS})
    match variable["type"]:
        case "number":
            return _number(name, text)
        case "boolean" if text.lower() not in ("true", "false"):
            raise _refusal(name, _("must be true or false"))
        case "boolean":
            return text.lower() == "true"
        case "select" if text not in variable["options"]:
            raise _refusal(name, _("must be one of: %s") % ", ".join(variable["options"]))
        case "date":
            try:
                return date.fromisoformat(text).isoformat()
            except ValueError:
                raise _refusal(name, _("must be a date such as 2027-01-31")) from None
    return text


def _number(name: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 2**53:
        raise _refusal(name, _("must be a number of at most 15 digits"))
    return int(number) if number.is_integer() else number
