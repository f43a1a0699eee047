"""The ledger for finance: one row for each cost, in dollars to the millionth."""

import csv
import io
from collections.abc import Iterator
from datetime import UTC
from typing import IO, Any
from uuid import UUID

from django.conf import settings

from agents.budgets.models import CostEvent
from agents.budgets.periods import Days, midnight
from companies.org.amounts import to_dollars

# In English for every reader, since other programs match on them.
COLUMNS = {
    "Time (UTC)": "occurred_at",
    "Amount (USD)": "micros",
    "Basis": "basis",
    "Agent": "agent__name",
    "Project": "project__name",
    "Task": "issue__identifier",
    "Task title": "issue__title",
    "Goal": "goal__title",
    "Billing code": "billing_code",
    "Provider": "provider",
    "Biller": "biller",
    "Model": "model",
    "Billing type": "billing_type",
    "Input tokens": "input_tokens",
    "Cached input tokens": "cached_input_tokens",
    "Cache write tokens": "cache_write_tokens",
    "Output tokens": "output_tokens",
    "Note": "note",
    "Run id": "run_id",
    "Cost id": "id",
}
SHEET_ROWS = 1_000_000  # a sheet holds 1,048,576
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def _rows(company_id: UUID, days: Days) -> Iterator[list[Any]]:
    costs = CostEvent.objects.filter(
        company_id=company_id,
        occurred_at__gte=midnight(days.first),
        occurred_at__lt=midnight(days.end),
    )
    rows = costs.order_by("occurred_at").values_list(*COLUMNS.values())
    for moment, micros, *rest, run_id, cost_id in rows.iterator(5000):
        when = moment.astimezone(UTC).replace(tzinfo=None, microsecond=0)
        dollars = None if micros is None else to_dollars(micros)
        yield [when, dollars, *rest, run_id and str(run_id), str(cost_id)]


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a CSV cell that looks like a formula, unless it starts with '."""
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell[:1] in "\t\r"):
        return cell and f"'{cell}"
    return cell


def write_csv(file: IO[bytes], company_id: UUID, days: Days) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read UTF-8
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows(map(_as_text, row) for row in _rows(company_id, days))
    text.detach()


def write_xlsx(file: IO[bytes], company_id: UUID, days: Days) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": str(settings.FILE_UPLOAD_TEMP_DIR)}
    with xlsxwriter.Workbook(file, options) as book:
        book.use_zip64()
        formats = [
            book.add_format({"num_format": pattern})
            for pattern in ("yyyy-mm-dd hh:mm:ss", "$#,##0.00####")
        ]
        sheet = _new_sheet(book)
        for number, row in enumerate(_rows(company_id, days)):
            if number and not number % SHEET_ROWS:
                sheet = _new_sheet(book)
            for column, cell in enumerate(row):
                place = number % SHEET_ROWS + 1, column
                if isinstance(cell, str):
                    _write_text(sheet, place, cell)
                elif cell is not None:
                    sheet.write(*place, cell, *formats[column : column + 1])


def _write_text(sheet: Any, place: tuple[int, int], text: str) -> None:
    """`write` would take "=1" for a formula, and even `write_string` takes "<r>…" for XML."""
    if text.startswith("<r>"):
        sheet.write_rich_string(*place, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(*place, text)


def _new_sheet(book: Any) -> Any:
    count = len(book.worksheets())
    sheet = book.add_worksheet(f"Costs {count + 1}" if count else "Costs")
    sheet.set_column(0, len(COLUMNS) - 1, 19)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, list(COLUMNS), book.add_format({"bold": True}))
    return sheet


WRITERS = {"csv": write_csv, "xlsx": write_xlsx}
