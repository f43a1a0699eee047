"""What the real programs printed, and a way to feed it to a reader."""

import json
from pathlib import Path

from runs.adapters.registry import ADAPTERS

FOLDER = Path(__file__).with_name("transcripts")
EXIT_CODES = json.loads((FOLDER / "exit-codes.json").read_text())


def captured(runtime, case, stream="stdout"):
    path = FOLDER / runtime / f"{case}.{stream}"
    return path.read_text() if path.exists() else ""


def feed(reader, stdout, exit_code=0, stderr=""):
    """Returns the reader, with its `entries` and its `verdict`."""
    kept = reader.noise.sub(b"", stdout.encode()).decode() if reader.noise else stdout
    lines = [line for line in kept.split("\n") if line.startswith(reader.prefix)]
    reader.entries = [entry for line in lines for entry in reader.read_line(line)]
    reader.poll()
    reader.verdict = reader.conclude(exit_code, stdout, stderr)
    return reader


def replay(runtime, case, kind=None, **notes):
    reader = (kind or ADAPTERS[runtime].reader)(notes)
    stdout, stderr = captured(runtime, case), captured(runtime, case, "stderr")
    return feed(reader, stdout, EXIT_CODES[runtime][case], stderr)


def tokens(reader):
    """Fresh input, cached input and output, over all models."""
    kinds = ("input_tokens", "cached_input_tokens", "output_tokens")
    return tuple(sum(getattr(usage, kind) for usage in reader.usage.values()) for kind in kinds)


def calls(number):
    return (1000 * number, 200 * number, 40 * number)
