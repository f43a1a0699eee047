"""CSV that a spreadsheet opens with every cell as the text it was."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO, Any

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_rows(file: IO[bytes], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerows(map(_as_text, row) for row in rows)
