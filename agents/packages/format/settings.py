"""Runtime settings and environment variables: which of them may travel, and how."""

import re
from typing import Any

from agents.packages.format.package import Item
from companies.base.api.wire import Json
from companies.vault.bindings import is_reference, masked

_ABSOLUTE = re.compile(r"\s*[\"']?(?:/(?!\s)|~[/\w]|[A-Za-z]:[\\/]|file://)")
_PROSE = ("promptTemplate", "description")


def is_secret_name(name: str) -> bool:
    return masked({name: "value"}) != {name: "value"}


def is_portable(key: str, value: Any) -> bool:
    """Whether this setting holds neither a secret nor a path of this machine."""
    return masked({key: value}) == {key: value} and (key in _PROSE or not _is_local(value))


def _is_local(value: Any) -> bool:
    if isinstance(value, dict):
        return is_reference(value) or any(map(_is_local, value.values()))
    if isinstance(value, list):
        return any(map(_is_local, value))
    return isinstance(value, str) and bool(_ABSOLUTE.match(value))


def portable(settings: Json) -> Json:
    return {key: value for key, value in settings.items() if is_portable(key, value)}


def plain_value(binding: Any) -> str:
    value = binding.get("value") if isinstance(binding, dict) else binding
    return "" if value is None else str(value)


def gather_inputs(item: Item) -> None:
    """Variables that are set outright become inputs with a default, like all the others."""
    holder = item.values["adapter"]["config"] if item.values.get("adapter") else item.values
    if isinstance(holder.get("env"), dict):
        bound = {name: _input(binding) for name, binding in holder.pop("env").items()}
        item.values["inputs"] = bound | item.values["inputs"]


def _input(binding: Any) -> Json:
    kind = "secret" if is_reference(binding) else "plain"
    return {
        "kind": kind,
        "requirement": "optional",
        "description": "",
        "preset": plain_value(binding),
    }


def presets(inputs: Json) -> dict[str, str]:
    return {
        name: each["preset"]
        for name, each in inputs.items()
        if each["kind"] == "plain" and each["preset"]
    }


def declarations(declared: Json, env: Json) -> Json:
    """`inputs` for an export. A value leaves only if it is the default that a package brought."""
    found = {}
    for name in sorted(declared.keys() | env.keys()):
        each = declared.get(name) or _input(None)
        is_secret = is_reference(env.get(name)) or is_secret_name(name) or each["kind"] == "secret"
        is_unchanged = name not in env or plain_value(env[name]) == each["preset"]
        may_leave = is_unchanged and not is_secret and is_portable(name, each["preset"])
        said = {
            "kind": "secret" if is_secret else "plain",
            "requirement": each["requirement"],
            "description": each["description"],
            "default": each["preset"] if may_leave else "",
        }
        found[name] = {key: value for key, value in said.items() if value}
    return {"env": found} if found else {}
