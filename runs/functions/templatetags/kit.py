"""`{% run_result run %}`: a Python agent's output as tables, and its metrics as charts."""

import json
from typing import Any

from django import template
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from companies.base.api.wire import Json
from runs.adapters.python import PythonAdapter
from runs.functions.selectors import metrics_of
from runs.models import Run

register = template.Library()

MAX_ROWS = 200
MAX_COLUMNS = 20
MAX_TABLES = 10
MAX_CELL = 5000
MAX_CHARTS = 12


@register.inclusion_tag("kit/run_result.html")
def run_result(run: Run) -> Json:
    if run.adapter_type != PythonAdapter.name:
        return {}
    series = list(metrics_of(run).items())[:MAX_CHARTS]
    given = run.context.get("trigger", {}).get("input")
    return {
        "charts": [_chart(name, values) for name, values in series],
        "parts": [
            _part(title, value)
            for title, value in (
                (_("Output"), (run.result or {}).get("output")),
                (_("Input"), given),
            )
            if value
        ],
    }


def _label(key: str) -> str:
    return capfirst(key.replace("_", " "))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = "\n".join(map(_cell, value))
    if value is None or value == "":
        return "—"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:MAX_CELL] + "…" * (len(text) > MAX_CELL)


def _flat(fields: Json, within: str = "") -> Json:
    """A model inside a model gives fields such as `address › city`."""
    flat: Json = {}
    for key, item in fields.items():
        is_model = item and isinstance(item, dict)
        flat |= _flat(item, f"{within}{key} › ") if is_model else {within + key: item}
    return flat


def _is_rows(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _part(title: str, value: Any) -> Json:
    fields = _flat(value) if isinstance(value, dict) else {title: value}
    listed = [key for key, item in fields.items() if _is_rows(item)][:MAX_TABLES]
    facts = [(_label(key), _cell(item)) for key, item in fields.items() if key not in listed]
    tables = [_table(key, fields[key]) for key in listed]
    return {"title": title, "facts": facts[:MAX_ROWS], "tables": tables}


def _table(key: str, rows: list[Json]) -> Json:
    shown = [_flat(row) for row in rows[:MAX_ROWS]]
    columns = list(dict.fromkeys(name for row in shown for name in row))[:MAX_COLUMNS]
    return {
        "title": _label(key),
        "columns": [_label(name) for name in columns],
        "rows": [[_cell(row.get(name)) for name in columns] for row in shown],
        "left_out": len(rows) - len(shown),
    }


def _chart(name: str, values: list[float]) -> Json:
    """A line in a box of 100 by 100. One value, or a constant, runs across the middle."""
    low, high = min(values), max(values)
    drawn = values if len(values) > 1 else values * 2
    points = (
        (100 * at / (len(drawn) - 1), 100 * (high - value) / (high - low) if high > low else 50)
        for at, value in enumerate(drawn)
    )
    figures = {"last": values[-1], "low": low, "high": high}
    return {key: f"{value:,.10g}" for key, value in figures.items()} | {
        "name": name,
        "points": " ".join(f"{x:.2f},{y:.1f}" for x, y in points),
    }
