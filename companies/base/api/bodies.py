"""What a request may hold. Fields are declared in snake_case and travel in camelCase."""

from collections.abc import Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from functools import cache
from typing import Any, ClassVar, Self

from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail, ValidationError

from companies.base.api.wire import Json, camel, check_storable

MAX_NAME = 200
MAX_TEXT = 500_000
MAX_ITEMS = 500
YEARS = range(1900, 3000)


class _Typed(serializers.Field):
    """Refuses the wrong JSON type, where DRF would read 5 as "5" and "no" as false."""

    json_type: ClassVar[type]
    expected: ClassVar[str]

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if data is not serializers.empty and data is not None and type(data) is not self.json_type:
            raise ValidationError(f"Expected {self.expected}.", "invalid_type")
        return super().run_validation(data)


class Name(_Typed, serializers.CharField):
    """One short, trimmed piece of text."""

    json_type, expected = str, "text"

    def __init__(self, max_length: int = MAX_NAME, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)


class Text(Name):
    """Long text, kept exactly as written."""

    def __init__(self, max_length: int = MAX_TEXT, **options: Any) -> None:
        super().__init__(max_length, trim_whitespace=False, **options)
        # Body.parse has looked for NUL already, and DRF's search for surrogates is slow.
        self.validators = self.validators[:-2]


class Whole(_Typed, serializers.IntegerField):
    json_type, expected = int, "a whole number"

    def __init__(self, min_value: int = 0, max_value: int = 2**31 - 1, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **options)


class Flag(_Typed, serializers.BooleanField):
    json_type, expected = bool, "true or false"


class Id(_Typed, serializers.UUIDField):
    json_type, expected = str, "an id (a UUID as text)"


class _InOurEra(_Typed):
    """Dates near the calendar's ends overflow when a time zone or an interval is added."""

    def run_validators(self, value: date) -> None:
        if value.year not in YEARS:
            raise ValidationError(f"Give a year from {YEARS[0]} to {YEARS[-1]}.", "out_of_range")
        super().run_validators(value)


class Moment(_InOurEra, serializers.DateTimeField):
    json_type, expected = str, "a time such as 2027-01-02T03:04:05Z"


class Day(_InOurEra, serializers.DateField):
    json_type, expected = str, "a date such as 2027-01-02"


class Object(_Typed, serializers.JSONField):
    """Any JSON object. Its keys are the caller's own."""

    json_type, expected = dict, "an object"


class Choice(_Typed, serializers.ChoiceField):
    json_type, expected = str, "text"

    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        values = [str(choice) for choice in choices]
        messages: Json = {"invalid_choice": f"Must be one of: {', '.join(values)}."}
        super().__init__(values, error_messages=messages, **options)


class Items(_Typed, serializers.ListField):
    json_type, expected = list, "a list"

    def __init__(
        self, child: serializers.Field, max_length: int = MAX_ITEMS, **options: Any
    ) -> None:
        super().__init__(child=child, max_length=max_length, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        self.run_validators(data)  # the length, before the work of reading every item
        return super().to_internal_value(data)


OPTIONAL: Json = {"required": False}
NULLABLE: Json = {"required": False, "allow_null": True}
BLANKABLE: Json = {**NULLABLE, "allow_blank": True}


class Body(serializers.Serializer):
    """A JSON object with known keys. Null for a text field arrives as the empty string."""

    # Keys that upstream's clients send and that mean nothing here.
    ignored: ClassVar[frozenset[str]] = frozenset()
    keeps_unknown: ClassVar[bool] = False

    def __init__(self, *args: Any, as_sent: bool = False, **options: Any) -> None:
        """With `as_sent`, a nested object is checked but keeps its camelCase form, for storing."""
        super().__init__(*args, **options)
        self.as_sent = as_sent

    @classmethod
    def parse(cls, data: Any, *, partial: bool = False) -> Json:
        check_storable(data, [])
        return cls._shared(partial).run_validation(data)

    @classmethod
    @cache
    def _shared(cls, partial: bool) -> Self:
        # Validation keeps no state, and building the fields costs more than running them.
        body = cls()
        if partial:  # DRF's own `partial` would excuse the fields of nested objects too
            for field in body.fields.values():
                field.required, field.default = False, serializers.empty
        return body

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = {}
        for name, field in super().get_fields().items():
            key = camel(name.rstrip("_"))
            source = field.source or name
            field.source = None if source == key else source
            fields[key] = field
        return fields

    def to_internal_value(self, data: Any) -> Json:
        if isinstance(data, Mapping) and not self.keeps_unknown:
            unknown = [key for key in data if key not in self.fields and key not in self.ignored]
            if unknown:
                raise ValidationError({key[:80]: [self._unknown(key[:80])] for key in unknown[:10]})
        values = super().to_internal_value(data)
        if self.as_sent:
            return dict(data)
        for field in self.fields.values():
            if isinstance(field, Name) and values.get(field.source, "") is None:
                values[field.source] = ""
        return values

    def _unknown(self, key: str) -> ErrorDetail:
        nearest = get_close_matches(key, self.fields, n=1, cutoff=0.4)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        valid = ", ".join(self.fields) or "none"
        return ErrorDetail(f"Unknown field.{hint} Valid here: {valid}.", "unknown_field")


class Query(Body):
    """A query string. Its values are all text, so it takes DRF's own, lenient fields."""

    def to_internal_value(self, data: Any) -> Json:
        for key in data.keys() & self.fields.keys():
            if isinstance(data[key], list):
                raise ValidationError({key: ["Give this once. A list is written a,b."]}, "repeated")
            if "\N{REPLACEMENT CHARACTER}" in str(data[key]):
                raise ValidationError({key: ["Percent-encode this as UTF-8."]}, "invalid_encoding")
        return super().to_internal_value(data)


class InCompany(Query):
    company_id = serializers.UUIDField(**OPTIONAL)


def page_size(default: int, most: int) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=most, default=default)


def page_offset() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


class Page(Query):
    limit = page_size(500, 1000)
    offset = page_offset()


def page_of(query: Json) -> slice:
    return slice(query["offset"], query["offset"] + query["limit"])


class PageInCompany(Page, InCompany):
    pass
