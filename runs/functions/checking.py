"""Checks a trigger's input against the agent's JSON Schema, before any run is made."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from companies.base.api.failures import MAX_DETAILS
from companies.base.api.wire import Json
from companies.base.models import as_uuid
from companies.vault.bindings import is_reference
from runs.functions.signatures import Signature

_FORMATS = {"date": "date", "date-time": "datetime", "time": "time", "uuid": "uuid", "uri": "url"}


def problems_with(given: Json, signature: Signature) -> list[Json]:
    """Each as `{path, message, code}`. The agent's own validators have their say in the run."""
    return list(islice(_problems(given, signature), MAX_DETAILS))


def _problem(path: list[Any], message: str, code: str) -> Json:
    return {"path": path, "message": message, "code": code}


def _problems(given: Json, signature: Signature) -> Iterator[Json]:
    schema, rest = signature.input, {}
    fields = schema["properties"]
    for name, value in given.items():
        if name in signature.fixed_fields:
            yield _problem([name], _("The operator has fixed this. Leave it out."), "fixed")
        elif name in signature.secret_fields:
            if not (is_reference(value) and as_uuid(value.get("secretId"))):
                advice = _('Name a secret in the vault: {"type":"secret_ref","secretId":"…"}.')
                yield _problem([name], advice, "not_a_secret")
        elif name in fields or schema.get("additionalProperties"):
            rest[name] = value
        else:
            nearest = get_close_matches(name[:80], fields, n=1, cutoff=0.4)
            hint = _("Did you mean %(name)s?") % {"name": nearest[0]} if nearest else ""
            unknown = _("Unknown field.")
            yield _problem([name[:80]], f"{unknown} {hint}".strip(), "unknown_field")
    required = [name for name in schema["required"] if name not in given]
    for error in _validator(schema | {"required": required}).iter_errors(rest):
        yield from _explained(error)


def _explained(error: Any) -> Iterator[Json]:
    # For `X | None`, what is wrong with it as an X.
    causes = [each for each in error.context if each.schema != {"type": "null"}]
    if len({each.relative_schema_path[0] for each in causes}) == 1:
        for cause in causes:
            yield from _explained(cause)
    else:
        message = error.message if len(error.message) < 200 else f"…{error.message[-200:]}"
        code = {"type": "invalid_type"}.get(error.validator, error.validator)
        yield _problem(list(error.absolute_path), f"{message.rstrip('.')}.", code)


def _validator(schema: Json) -> Any:
    from referencing import Registry

    return _validator_class()(schema, registry=Registry())  # an empty one fetches nothing


@cache
def _validator_class() -> Any:
    """Patterns and formats are judged by pydantic's engine, as they will be in the run.

    Unlike `re`, it takes time in proportion to the text.
    """
    from jsonschema import Draft202012Validator, ValidationError, validators
    from pydantic_core import SchemaError, SchemaValidator

    def misfits(core_schema: Any, value: Any) -> bool:
        with suppress(SchemaError):
            return type(value) is str and not SchemaValidator(core_schema).isinstance_python(value)
        return False

    def pattern(validator: Any, text: str, value: Any, schema: Json) -> Iterator[Any]:
        if misfits({"type": "str", "pattern": text}, value):
            yield ValidationError(_("This must match %(pattern)s") % {"pattern": text})

    def format_(validator: Any, name: str, value: Any, schema: Json) -> Iterator[Any]:
        if name in _FORMATS and misfits({"type": _FORMATS[name]}, value):
            yield ValidationError(_("This is not a valid %(format)s") % {"format": name})

    def required(validator: Any, names: list[str], value: Any, schema: Json) -> Iterator[Any]:
        for name in names if isinstance(value, dict) else ():
            if name not in value:
                yield ValidationError(_("This field is required."), path=[name])

    keywords = {"pattern": pattern, "format": format_, "required": required}
    return validators.extend(Draft202012Validator, keywords)
