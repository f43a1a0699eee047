"""Holds the figures against the limits."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.wide.figures import Figure
from benchmarks.wide.serving import Served

LIMITS_MS = {"page": 200, "read": 50, "reading tool": 50}
MOST_SLOWDOWN = 2
FLAT_MB = 30
START_SECONDS, IDLE_PERCENT, PRESSED_P95_MS = 3, 1, 50
JOBS = ("command", "export", "import")

Pair = tuple[Figure, Figure]


def paired(small: list[Figure], large: list[Figure]) -> list[Pair]:
    """A link that only the large company's pages offer is paired with itself."""
    by_name = {figure.name: figure for figure in small}
    return [(by_name.get(figure.name, figure), figure) for figure in large]


def faults(small: Figure, large: Figure) -> Iterator[str]:
    if problem := large.problem or small.problem:
        yield f"not timed: {problem}"
        return
    if large.clock_ms > LIMITS_MS.get(large.kind, float("inf")):
        yield f"over {LIMITS_MS[large.kind]} ms"
    growth = max(large.output_bytes / max(small.output_bytes, 1), 1)
    if large.cpu_ms > MOST_SLOWDOWN * growth * small.cpu_ms:
        yield f"{large.cpu_ms / small.cpu_ms:.1f} times the work for {growth:.1f} times the output"
    if large.kind == "export" and large.peak_mb > small.peak_mb + FLAT_MB:
        yield f"memory grew by {large.peak_mb - small.peak_mb:.0f} MB"


def line(small: Figure, large: Figure) -> str:
    times = f"{small.clock_ms:8.1f} {large.clock_ms:9.1f} {small.cpu_ms:8.1f} {large.cpu_ms:9.1f}"
    memory = f"  (peak {small.peak_mb:.0f} and {large.peak_mb:.0f} MB)" if large.peak_mb else ""
    return f"{times}  {large.name}{memory}"


def print_pairs(pairs: list[Pair], is_verbose: bool) -> int:
    """Returns the number of misses."""
    kinds = defaultdict(list)
    for _small, large in pairs:
        if large.kind not in JOBS and not large.problem:
            kinds[large.kind].append(large)
    for kind, rows in kinds.items():
        worst = max(rows, key=lambda figure: figure.clock_ms)
        print(
            f"{kind:13}{len(rows):4} timed, median "
            f"{statistics.median(row.clock_ms for row in rows):5.1f} ms, slowest "
            f"{worst.clock_ms:5.1f} ms ({worst.cpu_ms:.1f} ms of CPU): {worst.name}"
        )
    print(f"\n{'ms by the clock':>18} {'ms of CPU':>18}\n" + f"{'small':>8} {'large':>9} " * 2)
    misses = 0
    for small, large in pairs:
        found = "; ".join(faults(small, large))
        misses += bool(found)
        if found or is_verbose or large.kind in JOBS:
            print(line(small, large) + (f"  MISS: {found}" if found else ""))
    return misses


def print_served(name: str, served: Served) -> int:
    checks = {
        f"answers {served.start_seconds:.1f} s after a warm start": served.start_seconds
        < START_SECONDS,
        f"idles at {served.idle_percent:.2f}% of a core": served.idle_percent < IDLE_PERCENT,
    }
    for when, latency in served.latencies.items():
        told = f"median {latency.median_ms:.1f} ms, 95th percentile {latency.p95_ms:.1f} ms"
        checks[f"{when}: {told} of {latency.count} requests"] = latency.p95_ms < PRESSED_P95_MS
    print(f"\nA server with the {name} company")
    for text, is_met in checks.items():
        print(f"  {text}{'' if is_met else '  MISS'}")
    return list(checks.values()).count(False)
