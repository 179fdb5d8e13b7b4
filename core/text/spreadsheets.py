"""Rows for a spreadsheet program, in which text stays text."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv_text(rows: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    csv.writer(output).writerows(map(_inert, row) for row in rows)
    return output.getvalue()


def cell_text(cell: object) -> str:
    """A blank is empty, and a whole number has no decimals."""
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _inert(cell: object) -> str:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell_text(cell)
