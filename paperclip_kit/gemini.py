"""Runs Gemini CLI and joins the fragments of each message: a secret in pieces cannot be hidden."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby


def _fragment(line: bytes) -> str | None:
    try:
        event = json.loads(line)
        return str(event["content"]) if event["type"] == "message" and event["delta"] else None
    except (ValueError, KeyError, TypeError):
        return None


def joined(lines: Iterable[bytes]) -> Iterator[bytes]:
    read = ((line, _fragment(line)) for line in lines)
    for is_whole, group in groupby(read, lambda pair: pair[1] is None):
        if is_whole:
            yield from (line for line, _ in group)
        else:
            text = "".join(fragment or "" for _, fragment in group)
            message = {"type": "message", "role": "assistant", "content": text}
            yield json.dumps(message).encode() + b"\n"


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: None)  # Gemini gets its own, and has last words
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as gemini:
        for whole in joined(gemini.stdout or ()):
            sys.stdout.buffer.write(whole)
            sys.stdout.flush()
    sys.exit(gemini.returncode if gemini.returncode >= 0 else 128 - gemini.returncode)
