"""Tells the supervisor what a run is doing. docs/runtimes.md lists the kinds of report."""

import json
from typing import Any


def report(kind: str, /, **fields: Any) -> None:
    print(json.dumps({"paperclip": kind, **fields}, ensure_ascii=False, default=str), flush=True)
