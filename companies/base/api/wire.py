"""JSON as it travels: camelCase names, times to the millisecond, and stated limits."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import cache
from typing import IO, Any

import orjson
from django.utils.functional import Promise
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from companies.base.errors import Invalid, TooLarge

Json = dict[str, Any]

MAX_BODY_BYTES = 2 * 2**20
MAX_DEPTH = 32
MAX_ENTRIES = 10_000


@cache
def camel(name: str) -> str:
    return re.sub(r"_([a-z0-9])", lambda match: match[1].upper(), name)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def _encode_other(value: object) -> str:
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, date | Promise):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def dumps(value: object) -> bytes:
    return orjson.dumps(value, _encode_other, orjson.OPT_PASSTHROUGH_DATETIME)


def plain(value: object) -> Any:
    """The value with its ids and times as text, fit for a JSON column."""
    return orjson.loads(dumps(value))


def bad_field(path: list[str | int], message: str, code: str) -> Invalid:
    name = ".".join(map(str, path)) or "body"
    return Invalid(f"{name}: {message}", details=[{"path": path, "message": message, "code": code}])


def check_storable(value: object, path: list[str | int]) -> None:
    """Refuse what a database would refuse or alter: NUL, vast numbers, and nesting without end."""
    if isinstance(value, str):
        if "\0" in value:
            raise bad_field(path, "Text may not contain the NUL character.", "null_character")
    elif isinstance(value, int | float):
        if not -(2**63) < value < 2**63:
            raise bad_field(path, "This number is too large. Send it as text.", "too_large")
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            raise bad_field(path[:1], f"Nest at most {MAX_DEPTH} levels deep.", "too_deep")
        if len(value) > MAX_ENTRIES:
            raise bad_field(path, f"Send at most {MAX_ENTRIES} entries.", "too_many")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_storable(key, path)
            check_storable(item, [*path, key])


class JsonParser(BaseParser):
    media_type = "application/json"
    max_bytes = MAX_BODY_BYTES

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        content = stream.read(self.max_bytes + 1)
        if not content:
            return {}
        if media_type and media_type.partition(";")[0].strip() != self.media_type:
            raise UnsupportedMediaType(
                media_type, "Send JSON, with the header `Content-Type: application/json`."
            )
        if len(content) > self.max_bytes:
            raise TooLarge(f"The body is over {self.max_bytes // 2**20} MiB. Send less at once.")
        try:
            return orjson.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            problem = f"Not UTF-8 at byte {error.start}. Encode the JSON as UTF-8."
            raise bad_field([], problem, "invalid_encoding") from error
        except orjson.JSONDecodeError as error:
            problem = f"Not valid JSON: {error}. Correct it and send it again."
            raise bad_field([], problem, "invalid_json") from error


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return dumps(data)
