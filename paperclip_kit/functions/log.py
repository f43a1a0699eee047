"""A Python agent's log."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from copy import copy
from functools import partialmethod
from typing import Any

from pydantic_core import to_jsonable_python

LEVELS = ("debug", "info", "warn", "error")


class Log:
    def __init__(self, report: Callable[..., None], context: Callable[[], dict[str, Any]]) -> None:
        self._report, self._context = report, context
        self._fields: dict[str, Any] = {}
        self._rates: dict[str, float] = {}
        self._counts: Counter[str] = Counter()

    def bind(self, **fields: Any) -> Log:
        """A log that adds these fields to every entry."""
        bound = copy(self)
        bound._fields = self._fields | fields
        return bound

    def sample(self, **rates: float) -> None:
        """Keep only a share of a level's entries, evenly spread: `sample(debug=0.1)`."""
        if not all(level in LEVELS and 0 <= rate <= 1 for level, rate in rates.items()):
            raise ValueError(f"Give any of {', '.join(LEVELS)} a share from 0 to 1.")
        self._rates.update(rates)

    def _write(self, level: str, message: object, /, **fields: Any) -> None:
        rate, before = self._rates.get(level, 1), self._counts[level]
        self._counts[level] += 1
        if math.ceil((before + 1) * rate) > math.ceil(before * rate):
            fields = to_jsonable_python(self._fields | fields, fallback=str, bytes_mode="base64")
            self._report("log", level=level, text=str(message), fields=fields | self._context())

    debug = partialmethod(_write, "debug")
    info = partialmethod(_write, "info")
    warn = warning = partialmethod(_write, "warn")
    error = partialmethod(_write, "error")
