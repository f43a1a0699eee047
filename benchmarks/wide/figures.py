"""What is measured, and how a process hands it to the one that reports."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Figure:
    """One door at one size. With a `problem`, it could not be timed."""

    kind: str
    name: str
    clock_ms: float = 0
    cpu_ms: float = 0
    output_bytes: int = 0
    queries: int = 0
    peak_mb: float = 0
    problem: str = ""


def save(figures: list[Figure], path: str) -> None:
    Path(path).write_text(json.dumps([asdict(figure) for figure in figures]), "utf-8")


def load(path: Path) -> list[Figure]:
    return [Figure(**values) for values in json.loads(path.read_text("utf-8"))]
