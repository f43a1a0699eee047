"""An agent's notes, which outlive its runs and which its managers can read and edit."""

import json
from collections.abc import Iterator, MutableMapping
from typing import Any
from urllib.parse import quote

from paperclip_kit.client import ApiError, Client


class Memory(MutableMapping[str, Any]):
    """Holds any JSON data. A note that is not JSON, such as a person's, is read as text."""

    def __init__(self, api: Client) -> None:
        self._api = api

    def __getitem__(self, key: str) -> Any:
        return _decoded(self._call("GET", key)["value"])

    def __setitem__(self, key: str, value: Any) -> None:
        is_plain = isinstance(value, str) and value.strip() and _decoded(value) == value
        text = value if is_plain else json.dumps(value, ensure_ascii=False)
        self._call("PUT", key, {"value": text})

    def __delitem__(self, key: str) -> None:
        self._call("DELETE", key)

    def __iter__(self) -> Iterator[str]:
        return (note["key"] for note in self._api.get("/agents/me/memory"))

    def __len__(self) -> int:
        return sum(1 for _key in self)

    def _call(self, method: str, key: str, body: Any = None) -> Any:
        if "/" in key or not key.strip():
            raise ValueError(f"{key!r} cannot name a note. Use some text with no slash.")
        try:
            return self._api.call(method, f"/agents/me/memory/{quote(key)}", body)
        except ApiError as error:
            if error.status == 404:
                raise KeyError(key) from None
            raise


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
