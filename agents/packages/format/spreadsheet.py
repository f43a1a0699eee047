"""Tasks from a CSV file, as spreadsheets and other trackers save them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.packages.files.tree import BadFile, text_of
from agents.packages.format.dates import BadDate, read_dates
from agents.packages.format.fields import bare

MAX_BYTES = 20 * 2**20
MAX_TASKS = 10_000
MAX_COLUMNS = 500
MAX_LINES_ABOVE = 50
# Each field's headings, the likeliest first.
HEADINGS = {
    "title": "title task taskname tasktitle summary name subject",
    "description": "description details notes brief body",
    "status": "status state",
    "priority": "priority",
    "assignee": "assignee assignedto agent owner",
    "project": "project projectname",
    "labels": "labels label tags tag",
    "due": "due duedate dueat deadline",
}
_MAX_LENGTHS = {"title": 500, "assignee": 200, "project": 200}
_STATUSES = {
    "todo": "open new notstarted",
    "in_progress": "doing started",
    "in_review": "review",
    "done": "closed complete completed finished resolved",
    "cancelled": "canceled",
}
_PRIORITIES = {"critical": "urgent highest", "medium": "normal", "low": "lowest"}
_NO_DELIMITER = "\x1f"

Record = tuple[int, list[str]]


@dataclass
class Row:
    line: int
    title: str
    description: str
    status: str
    priority: str
    assignee: str
    project: str
    labels: list[str]
    due: datetime | None = None
    # The cells of the columns that no field takes, by heading.
    others: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Sheet:
    name: str
    rows: list[Row]


def read_sheet(name: str, content: bytes, date_order: str = "") -> Sheet:
    if len(content) > MAX_BYTES:
        problem = _("Too large. Split it into files of up to %(size)s MiB.")
        raise BadFile(name, problem % {"size": MAX_BYTES // 2**20})
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadFile(name, _("This is a workbook or a zip. Save the sheet as CSV UTF-8."))
    text = text_of(name, content)
    delimiter, (header_line, header) = _find_header(name, text)
    columns = _columns(header)
    rows: list[Row] = []
    dues = []
    for line, cells in _records(name, text, delimiter):
        if line <= header_line or not "".join(cells).strip("`") or cells == header:
            continue
        if len(rows) == MAX_TASKS:
            problem = _("Too many tasks. Split it into files of up to %(count)s.")
            raise BadFile(name, problem % {"count": f"{MAX_TASKS:,}"})
        row, due = _row(f"{name}:{line}", line, header, columns, cells)
        rows.append(row)
        dues.append(due)
    if not rows:
        raise BadFile(name, _("There are no tasks under the headings."))
    try:
        for row, moment in zip(rows, read_dates(dues, date_order), strict=True):
            row.due = moment
    except BadDate as error:
        raise BadFile(f"{name}:{rows[error.index].line}", str(error), code=error.code) from error
    return Sheet(name, rows)


def _records(name: str, text: str, delimiter: str, *, strict: bool = True) -> Iterator[Record]:
    """Each row's cells, with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            problem = _("This row cannot be read (%(cause)s). Look for a stray quotation mark.")
            raise BadFile(f"{name}:{line}", problem % {"cause": error}) from error


def _find_header(name: str, text: str) -> tuple[str, Record]:
    """The delimiter and the row that give the most known headings, a title among them."""
    found = [
        (-len(set(columns.values())), line, -len(cells), delimiter, cells)
        for delimiter in ",;\t|"
        for line, cells in islice(_records(name, text, delimiter, strict=False), MAX_LINES_ABOVE)
        if len(cells) <= MAX_COLUMNS and "title" in (columns := _columns(cells)).values()
    ]
    if not found:
        raise BadFile(name, _("No column is headed Title. Add a row of headings at the top."))
    # A lone word such as "Task" above the real headings is the sheet's title.
    _known, line, _width, delimiter, cells = min(
        found, key=lambda each: (each[0], sum(map(bool, each[4])) == 1, each[1:3])
    )
    return delimiter if len(cells) > 1 else _NO_DELIMITER, (line, cells)


def _columns(header: list[str]) -> dict[int, str]:
    """The field that each column fills. Only labels may come from several."""
    keys = [bare(heading) for heading in header]
    columns = {at: "labels" for at, key in enumerate(keys) if key in HEADINGS["labels"].split()}
    for name, headings in HEADINGS.items():
        if key := next((each for each in headings.split() if each in keys), None):
            columns[keys.index(key)] = name
    return columns


def _row(
    where: str, line: int, header: list[str], columns: dict[int, str], cells: list[str]
) -> tuple[Row, str]:
    if any(cells[len(header) :]):
        problem = _("This row has more cells than there are headings. Put its text in quotes.")
        raise BadFile(where, problem)
    given, labels, others = dict.fromkeys(HEADINGS, ""), [], []
    for at, cell in enumerate(cells):
        if columns.get(at) == "labels":
            labels += [" ".join(each.split()) for each in re.split("[,;\n]", cell) if each.strip()]
        elif at in columns:
            given[columns[at]] = cell if columns[at] == "description" else " ".join(cell.split())
        elif cell:
            others.append((header[at], cell))
    if not given["title"]:
        raise BadFile(where, _("This row has no title. Give it one, or remove the row."))
    for text, most in (
        *((given[key], most) for key, most in _MAX_LENGTHS.items()),
        *((label, 48) for label in labels),
    ):
        if len(text) > most:
            problem = _("“%(start)s…” is over %(most)s characters. Shorten it.")
            raise BadFile(where, problem % {"start": text[:30], "most": most})
    due = given.pop("due")
    given["status"] = _choice(where, given["status"], Issue.Status.choices, _STATUSES)
    given["priority"] = _choice(where, given["priority"], Issue.Priority.choices, _PRIORITIES)
    return Row(line, **given | {"labels": labels}, others=others), due  # type: ignore[arg-type]


def _choice(where: str, text: str, choices: list, synonyms: dict[str, str]) -> str:
    if not (word := bare(text)):
        return ""
    for value, label in choices:
        if word in (bare(value), *synonyms.get(value, "").split()) or word == bare(str(label)):
            return value
    known = ", ".join(str(label) for _value, label in choices)
    problem = _("“%(text)s” is not known here. Use one of: %(known)s.")
    raise BadFile(where, problem % {"text": text[:60], "known": known})
