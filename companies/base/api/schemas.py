"""JSON Schema for what a `Body` accepts and a `Shape` shows, read from their declarations."""

from typing import Any

from django.db import models
from rest_framework import serializers

from companies.base.api.bodies import MAX_ITEMS, Object
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json

_UUID = {"type": "string", "format": "uuid"}
_TIME = {"type": "string", "format": "date-time"}
_DATE = {"type": "string", "format": "date"}
# The first kind that fits is used. A kind that is not here may hold any JSON.
_KINDS: list[tuple[Any, Json]] = [
    (serializers.UUIDField | models.UUIDField, _UUID),
    (serializers.DateTimeField | models.DateTimeField, _TIME),
    (serializers.DateField | models.DateField, _DATE),
    (serializers.BooleanField | models.BooleanField, {"type": "boolean"}),
    (serializers.IntegerField | models.IntegerField, {"type": "integer"}),
    (serializers.FloatField | serializers.DecimalField, {"type": "number"}),
    (serializers.CharField | serializers.ChoiceField, {"type": "string"}),
    (models.CharField | models.TextField, {"type": "string"}),
    (serializers.FileField, {"type": "string", "format": "binary"}),
    (serializers.ListField | serializers.ListSerializer, {"type": "array"}),
    (Object | serializers.DictField | serializers.Serializer, {"type": "object"}),
]
_LIMITS = {"min_value": "minimum", "max_value": "maximum", "max_length": "maxLength"}


def _of_kind(field: object) -> Json:
    return next((dict(schema) for kind, schema in _KINDS if isinstance(field, kind)), {})


def _or_null(schema: Json) -> Json:
    if "enum" in schema:
        schema["enum"].append(None)
    return schema | {"type": [schema["type"], "null"]} if "type" in schema else schema


def accepted(field: Any, *, partial: bool = False, brief: bool = False) -> Json:
    """`brief` leaves out the limits, for a reader who pays by the token."""
    schema = _of_kind(field)
    if isinstance(field, serializers.Serializer):
        schema |= _members(field, partial, brief)
    elif isinstance(field, serializers.ChoiceField):
        schema["enum"] = list(field.choices)
    elif isinstance(field, serializers.DictField):
        schema["additionalProperties"] = accepted(field.child, brief=brief)
    elif schema.get("type") == "array":
        schema["items"] = accepted(field.child, brief=brief)
    if field.help_text:
        schema["description"] = str(field.help_text)
    if isinstance(field.default, str | int) and not partial:
        schema["default"] = field.default
    if not brief:
        schema |= _limits(field)
    return _or_null(schema) if field.allow_null else schema


def _members(body: Any, partial: bool, brief: bool) -> Json:
    schema: Json = {"properties": {k: accepted(f, brief=brief) for k, f in body.fields.items()}}
    if partial:
        for member in schema["properties"].values():
            member.pop("default", None)
    elif required := [key for key, field in body.fields.items() if field.required]:
        schema["required"] = required
    if not (brief or getattr(body, "keeps_unknown", True)):
        schema["additionalProperties"] = False
    return schema


def _limits(field: Any) -> Json:
    limits = {word: getattr(field, name, None) for name, word in _LIMITS.items()}
    if isinstance(field, serializers.ListField):
        return {"maxItems": limits["maxLength"] or MAX_ITEMS}
    if isinstance(field, serializers.CharField) and not field.allow_blank:
        limits["minLength"] = 1
    return {word: limit for word, limit in limits.items() if isinstance(limit, int)}


def shown(shape: Shape) -> Json:
    fields = {field.attname: field for field in shape.model._meta.concrete_fields}
    properties: Json = {}
    for key, column in shape.columns.items():
        field: Any = fields.get(column)
        schema = _of_kind(field.target_field if field and field.is_relation else field)
        if field and field.choices and schema == {"type": "string"}:
            schema["enum"] = [value for value, _label in field.choices]
        is_nullable = field and (field.null or (field.blank and field.empty_strings_allowed))
        properties[key] = _or_null(schema) if is_nullable else schema
    return {"type": "object", "properties": {k: v for k, v in properties.items() if k[0] != "_"}}
