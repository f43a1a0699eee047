"""Times every page, route, tool, command, import and export on a small company and a large one.

    .venv/bin/python -m benchmarks.wide [--seed 1] [--keep DIR] [--parts doors] [--matching REGEX]

The large company has 500 agents, 100,000 tasks and runs, and a million costs and lines of activity.
It takes about 10 GB of disk, in PostgreSQL under bin/with-postgres. It exits with 1 on a miss.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.wide import figures, jobs, report
from benchmarks.wide.figures import Figure
from benchmarks.wide.installation import LARGE, SMALL, Installation
from benchmarks.wide.serving import serve
from tests.support.server import POSTGRES

PARTS = ["doors", "exports", "commands", "server"]


def options_given() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks.wide", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--keep", type=Path, metavar="DIR", help="keep the generated data here, to use it again")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--matching", default="", metavar="REGEX", help="only the pages, routes and tools so named")
    add("--verbose", action="store_true", help="print every figure, and not only the misses")
    options = parser.parse_args()
    if options.keep and POSTGRES:
        parser.error("--keep is for SQLite.")
    return options


def doors(site: Installation, matching: str) -> list[Figure]:
    result = site.folder / "doors.json"
    site.call("doors.timing.time_doors", matching=matching, result=str(result))
    return figures.load(result)


def say(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {text}", file=sys.stderr, flush=True)


def run(options: argparse.Namespace, stack: ExitStack) -> int:
    # Not /tmp, which is often held in memory.
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
    sites = {}
    for size in (SMALL, LARGE):
        say(f"Preparing the {size.name} company")
        kept = options.keep and options.keep.absolute() / f"{size.name}-{options.seed}"
        site = sites[size.name] = Installation(scratch / size.name, kept)
        stack.callback(site.remove)
        site.build(size, options.seed)
    timed: dict[str, Callable[[Installation], Iterable[Figure]]] = {
        "doors": lambda site: doors(site, options.matching),
        "exports": jobs.exports,
        "commands": jobs.commands,
    }
    pairs = []
    for part in filter(options.parts.__contains__, timed):
        say(f"Timing the {part}")
        pairs += report.paired(*(list(timed[part](site)) for site in sites.values()))
    misses = report.print_pairs(pairs, options.verbose) if pairs else 0
    if "server" in options.parts:
        say("Timing the server")
        misses += report.print_served(LARGE.name, serve(sites[LARGE.name]))
    print(f"\nSeed {options.seed}, {'PostgreSQL' if POSTGRES else 'SQLite'}. Misses: {misses}.")
    return misses


if __name__ == "__main__":
    with ExitStack() as cleanup:
        sys.exit(bool(run(options_given(), cleanup)))
