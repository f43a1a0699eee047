"""Tells the supervisor what a run is doing. docs/runtimes.md lists the kinds of report."""

import json
from typing import Any

# How a run ends when its folders could not be made ready: this code, and these words on stderr.
SETUP_FAILED = 126
SETUP_WORDS = "The run could not be set up:"


def report(kind: str, /, **fields: Any) -> None:
    print(json.dumps({"paperclip": kind, **fields}, ensure_ascii=False, default=str), flush=True)
