"""The commands, imports and exports, each timed as a whole process."""

import csv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.wide.figures import Figure
from benchmarks.wide.installation import REPOSITORY, Finished, Installation

SHEET_TASKS = 1000
DOWNLOADS = {
    "costs of 91 days as CSV": {"what": "csv", "days": 91},
    "costs of 7 days as XLSX": {"what": "xlsx", "days": 7},
    "activity of 7 days as CSV": {"what": "activity", "days": 7},
}
SERVERS = {"start", "worker"}


def _figure(kind: str, name: str, done: Finished, output_bytes: int = 0) -> Figure:
    problem = done.output[-300:] if done.has_failed else ""
    return Figure(kind, name, done.clock_ms, done.cpu_ms, output_bytes, 0, done.peak_mb, problem)


def _bytes_in(path: Path) -> int:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


def exports(site: Installation) -> Iterator[Figure]:
    for name, options in DOWNLOADS.items():
        done = site.call("exports.download", **options)
        yield _figure("export", name, done, int(done.output))
    done = site.call("exports.download", what="package", days=1)
    yield _figure("export", "a package without tasks, by the API", done, int(done.output))


def commands(site: Installation) -> Iterator[Figure]:
    """What changes the data is done to a copy, which is what `restore` is timed making."""
    timed = set()

    def timing(where: Installation, kind: str, line: str, *values: object, made=None) -> Figure:
        timed.add(line.split()[0].replace("-", "_"))
        given = iter(values)
        done = where.run(*(next(given) if word.isupper() else word for word in line.split()))
        return _figure(kind, f"paperclip {line}", done, _bytes_in(made) if made else 0)

    backup, package = site.folder / "backup.zip", site.folder / "package"
    sheet = _write_sheet(site.folder / "tasks.csv")
    company = site.shell(
        "from companies.org.models import Company; print(Company.objects.earliest('created_at').pk)"
    )
    for line in ("token", "login-link", "doctor", "new-agent sample"):
        yield timing(site, "command", line)
    yield timing(site, "export", "export ID DIR --no-tasks", company, package, made=package)
    yield timing(site, "export", "backup FILE", backup, made=backup)
    copy = Installation(site.folder / "copy")
    try:
        yield timing(copy, "import", "restore FILE", backup, made=backup)
        yield timing(copy, "command", "rotate-key")
        yield timing(copy, "import", "import CSV --company ID", sheet, company)
        yield timing(copy, "import", "import DIR", package, made=package)
    finally:
        copy.remove()
    for folder in ("paperclip_site", "runs", "agents", "companies"):
        for path in (REPOSITORY / folder).glob("**/management/commands/[a-z]*.py"):
            if path.stem not in timed | SERVERS:
                yield Figure("command", path.stem, problem="the benchmark has no use of it")


def _write_sheet(path: Path) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([f"Call supplier {n}", f"Ask about order {n}."] for n in range(SHEET_TASKS))
        csv.writer(file).writerows([["title", "description"], *rows])
    return path
