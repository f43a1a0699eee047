"""Settings that hold secrets: environment bindings, headers and tokens.

A binding is text, `{"type": "plain", "value": …}` or `{"type": "secret_ref", "secretId": …}`.
"""

import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from companies.base.api.wire import Json
from companies.base.errors import AgainstRule, Missing
from companies.base.models import as_uuid, id_in
from companies.vault.concealment import MASK, remember
from companies.vault.models import SealedValue, Secret

_SECRET_NAME = re.compile(
    r"(api|access|private|secret|_|^)key(pem)?$|token$|secret|passw|credential|authorization|cookie",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_ALL_HIDDEN = ("env", "headers")


def is_reference(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "secret_ref"


def _is_plain(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "plain" and "value" in value


class Binding(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str) or (_is_plain(data) and isinstance(data["value"], str)):
            return data
        if is_reference(data) and as_uuid(data.get("secretId")):
            version = data.get("version", "latest")
            if version == "latest" or (type(version) is int and 0 < version < 2**31):
                return data
        raise ValidationError(
            'Expected text, {"type":"plain","value":"…"} or '
            '{"type":"secret_ref","secretId":"…","version":"latest"}.'
        )


class Environment(serializers.DictField):
    child = Binding()

    def to_internal_value(self, data: Any) -> Json:
        bindings = super().to_internal_value(data)
        for name in bindings:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValidationError({name: "Name it with letters, digits and underscores."})
        return bindings


def _holds_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _URL_PASSWORD.search(value))


def masked(value: Any, name: str = "", *, hidden: bool = False) -> Any:
    """Settings as a reader may see them."""
    if is_reference(value):
        return value
    if _is_plain(value):
        return {"type": "plain", "value": MASK}
    if isinstance(value, dict):
        return {k: masked(item, k, hidden=name in _ALL_HIDDEN) for k, item in value.items()}
    if isinstance(value, list):
        return [masked(item, name, hidden=hidden) for item in value]
    if isinstance(value, str) and value and (hidden or _holds_secret(name, value)):
        return MASK
    return value


def unmasked(value: Any, stored: Any, name: str = "") -> Any:
    """Settings that a reader sent back, with each mask replaced by the value it stood for."""
    if value in (MASK, {"type": "plain", "value": MASK}):
        if not (isinstance(stored, str) or _is_plain(stored)):
            raise AgainstRule(
                _("%(name)s holds the mask and not a value. Send the real value.") % {"name": name}
            )
        return stored
    if isinstance(value, dict):
        before = stored if isinstance(stored, dict) else {}
        return {key: unmasked(item, before.get(key), key) for key, item in value.items()}
    if isinstance(value, list):
        earlier = dict(enumerate(stored)) if isinstance(stored, list) else {}
        return [unmasked(item, earlier.get(index), name) for index, item in enumerate(value)]
    return value


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if _is_plain(value):
        yield name, value["value"]
    elif isinstance(value, dict) and not is_reference(value):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    else:
        yield name, value


def secret_values(settings: Json) -> Iterator[str]:
    """The plain values that are secrets, going by their names."""
    for name, value in _leaves(settings):
        if isinstance(value, str):
            if _SECRET_NAME.search(name):
                yield value.removeprefix("Bearer ")
            yield from _URL_PASSWORD.findall(value)


def settings_admit(company_id: UUID | None, settings: Json, *, stored: Json) -> Json:
    """Settings as they should be saved. Their secrets are concealed everywhere from now on."""
    settings = unmasked(settings, stored)
    kept = [value for _name, value in _leaves(stored) if is_reference(value)]
    for _name, value in _leaves(settings):
        if is_reference(value) and value not in kept:
            Secret.objects.need(company_id=company_id, pk=id_in(value.get("secretId")))
    remember(company_id, secret_values(settings))
    return settings


def resolved(company_id: UUID, value: Any, name: str = "") -> Any:
    """Settings with every binding replaced by its text, for the start of a run."""
    if _is_plain(value):
        return value["value"]
    if is_reference(value):
        versions = SealedValue.objects.filter(
            company_id=company_id, secret__id=id_in(value.get("secretId"))
        )
        if isinstance(version := value.get("version"), int):
            versions = versions.filter(version=version)
        for text in versions.order_by("-version").values_list("value", flat=True)[:1]:
            return text
        raise Missing(
            _("%(name)s is bound to a secret that no longer exists. Choose another secret.")
            % {"name": name}
        )
    if isinstance(value, dict):
        return {key: resolved(company_id, item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [resolved(company_id, item, name) for item in value]
    return value
