"""The Run now form, built from a JSON Schema, and the form that connects a model."""

import json
from collections.abc import Iterable
from datetime import date, time
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.admin.forms import unix_lines
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.vault.models import Secret
from runs.adapters.model import DEFAULTS, PROVIDER_NAMES, TOOLS
from runs.functions.checking import problems_with
from runs.functions.signatures import Signature

MAX_REFERENCES = 20
_SCALARS: dict[str, Any] = {
    "string": forms.CharField,
    "integer": forms.IntegerField,
    "number": forms.FloatField,
}
_MOMENTS: dict[str, tuple[Any, str]] = {
    "date": (forms.DateField, "date"),
    "time": (forms.TimeField, "time"),
    "date-time": (forms.DateTimeField, "datetime-local"),
}


class _Options(forms.TypedChoiceField):
    """Its values are any JSON."""

    def __init__(self, options: list[tuple[Any, str]], **rest: Any) -> None:
        choices = [("", "—"), *((json.dumps(value), label) for value, label in options)]
        super().__init__(choices=choices, coerce=json.loads, empty_value=None, **rest)


class _Lines(forms.CharField):
    def __init__(self, item: forms.Field, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": 3}), **options)
        self.item = item

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        return [self.item.clean(line) for line in super().clean(value).split("\n") if line.strip()]


class InputForm(forms.Form):
    """It only reads what was typed. The rules are the trigger's own."""

    prefix = "input"

    def __init__(self, data: Any, signature: Signature, secrets: Iterable[Secret]) -> None:
        super().__init__(data)
        self._signature, self._schema = signature, signature.input
        vault = [({"type": "secret_ref", "secretId": str(each.pk)}, each.name) for each in secrets]
        for name, declared in self._schema["properties"].items():
            schema = self._plain(declared)
            field = _Options(vault) if name in signature.secret_fields else self._field(schema)
            is_required = name in self._schema["required"]
            may_be_empty = isinstance(field, forms.BooleanField | _Lines) or schema["nullable"]
            field.required = is_required and not may_be_empty
            label = declared.get("title", "")
            is_own_label = label.lower() not in ("", name.lower().replace("_", " "))
            field.label = label if is_own_label else capfirst(name.replace("_", " "))
            notes = [schema.get("description"), _hint(field, name in signature.secret_fields)]
            field.help_text = escape(" ".join(filter(None, notes)))
            self.fields[name] = field

    def _plain(self, schema: Json) -> Json:
        """Without references, and with `X | None` as X."""
        nullable = False
        for _step in range(MAX_REFERENCES):
            others = [each for each in schema.get("anyOf", []) if each != {"type": "null"}]
            if "$ref" in schema:
                inner = self._schema.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {})
            elif len(others) == 1:
                inner, nullable = others[0], True
            else:
                break
            schema = inner | {k: v for k, v in schema.items() if k not in ("$ref", "anyOf")}
        return schema | {"nullable": nullable}

    def _field(self, schema: Json) -> forms.Field:
        kind, default = str(schema.get("type")), schema.get("default")
        item = self._plain(schema.get("items") or {})
        if "enum" in schema:
            options = [(each, str(each)) for each in schema["enum"]]
            return _Options(options, initial=json.dumps(default))
        if kind == "boolean" and schema["nullable"]:
            return _Options([(True, _("Yes")), (False, _("No"))], initial=json.dumps(default))
        if kind == "boolean":
            return forms.BooleanField(initial=default)
        if kind == "array" and "enum" in item:
            return forms.TypedMultipleChoiceField(
                choices=[(json.dumps(each), str(each)) for each in item["enum"]],
                coerce=json.loads,
                initial=[json.dumps(each) for each in default or []],
                widget=forms.CheckboxSelectMultiple({"class": "choices"}),
            )
        if kind == "array" and str(item.get("type")) in _SCALARS:
            return _Lines(_SCALARS[item["type"]](), initial=default)
        if schema.get("format") in _MOMENTS:
            field, control = _MOMENTS[schema["format"]]
            shown = default[:16] if isinstance(default, str) and control != "datetime-local" else ""
            return field(initial=shown, widget=forms.TextInput({"type": control}))
        if kind == "string":
            is_short = schema.keys() & {"pattern", "format"} or schema.get("maxLength", 999) <= 200
            widget = forms.TextInput() if is_short else forms.Textarea({"rows": 1})
            return forms.CharField(initial=default, widget=widget, strip=bool(is_short))
        if kind in _SCALARS:
            return _SCALARS[kind](initial=default)
        return forms.JSONField(initial=default, widget=forms.Textarea({"rows": 3, "class": "code"}))

    def input(self) -> Json:
        """An empty control is left out, so that the default applies, unless it was emptied."""
        given = {}
        for name, value in self.cleaned_data.items():
            if isinstance(value, date | time):
                value = value.isoformat()
            elif isinstance(value, str):
                value = unix_lines(value)
            is_wanted = name in self._schema["required"] or self.fields[name].initial
            if value not in (None, "", []):
                given[name] = value
            elif is_wanted and self._plain(self._schema["properties"][name])["nullable"]:
                given[name] = None
            elif is_wanted and value is not None:
                given[name] = value
        return given

    def clean(self) -> None:
        unreadable = set(self.errors)
        problems = problems_with(self.input(), self._signature)
        self._show([each for each in problems if unreadable.isdisjoint(each["path"][:1])])

    def refuse(self, error: DomainError) -> None:
        self._show(error.details or [{"path": [], "message": str(error)}])

    def _show(self, problems: list[Json]) -> None:
        for problem in problems:
            name, *inside = problem["path"] or [None]
            where = f"{'.'.join(map(str, inside))}: " if inside else ""
            self.add_error(name if name in self.fields else None, where + problem["message"])


def _hint(field: forms.Field, is_secret: bool) -> str:
    if is_secret:
        return _("Choose a secret from the vault.")
    hints = {_Lines: _("One on each line."), forms.JSONField: _("Write it as JSON.")}
    return hints.get(type(field), "")


class ConnectForm(forms.Form):
    api_key = forms.CharField(
        label=gettext_lazy("Key"),
        help_text=gettext_lazy(
            "From Anthropic, OpenAI, Google or OpenRouter. It is stored encrypted, and agents in "
            "all your companies can be hired on it."
        ),
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "off", "autofocus": True}),
    )
    tools = forms.MultipleChoiceField(
        label=gettext_lazy("What these agents may use"),
        choices=TOOLS.items(),
        initial=DEFAULTS["tools"],
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
    )
    provider = forms.ChoiceField(
        label=gettext_lazy("Provider"),
        choices=[("", gettext_lazy("Tell from the key")), *PROVIDER_NAMES.items()],
        required=False,
    )
    model = forms.CharField(
        label=gettext_lazy("Model"),
        help_text=gettext_lazy("Leave it empty for the provider's all-rounder."),
        required=False,
        max_length=150,
    )
    base_url = forms.CharField(
        label=gettext_lazy("Address"),
        help_text=gettext_lazy("Only for a server of your own, such as http://localhost:11434/v1."),
        required=False,
        max_length=4000,
    )
