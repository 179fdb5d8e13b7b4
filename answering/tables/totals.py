"""Finds the rows of a table that add up others, and so are no data."""

import re
from collections.abc import Sequence

import numpy as np

from answering.tables.cells import Column, Type

_WORDS = (
    r"(?:grand |sub[- ]?|sous-)?total[es]?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|totaal|sum|overall|合计|合計|总计"
)
_ONLY_A_LABEL = re.compile(rf"\W*(?:{_WORDS})\W*", re.IGNORECASE)
_IN_A_LABEL = re.compile(rf"\W*(?:{_WORDS})\b.*|.*\b(?:{_WORDS})\W*", re.IGNORECASE)
_STATISTIC = re.compile(r"(?:average|mean|median|all)\W*", re.IGNORECASE)
_EDGE = 3  # rows at the end, where an average may stand
_UNLIKELY = 6  # digits that agree, which chance does not give


def total_rows(columns: Sequence[Column]) -> set[int]:
    numeric = [column for column in columns if column.is_number and not column.is_identifier]
    if not numeric:
        return set()
    figures = np.array([[value or 0 for value in column.values] for column in numeric], float).T
    labelled = {row for column in columns[:3] for row in _rows_with(column, _ONLY_A_LABEL, columns)}
    labelled |= {row for row in _rows_with(columns[0], _STATISTIC, columns) if row >= len(figures) - _EDGE}
    suspects = {row for column in columns[:3] for row in _rows_with(column, _IN_A_LABEL, columns)} - labelled
    totals = set(labelled)
    for row in sorted(suspects):  # "Total Recall" is a film
        if _lacks_details(columns, row) or _adds_up_neighbours(figures, row, totals | suspects):
            totals.add(row)
    return totals | _unlabelled(columns, figures, totals)


def _rows_with(column: Column, label: re.Pattern[str], columns: Sequence[Column]) -> list[int]:
    """Only a row's first words are its label: "Total" may be a value of a later column."""
    cells = {cell for cell in set(column.cells) if label.fullmatch(cell)}
    before = [each for each in columns[: columns.index(column)] if each.type is not Type.TEXT]
    rows = [row for row, cell in enumerate(column.cells) if cell in cells] if cells else []
    return [row for row in rows if not any(each.values[row] is not None for each in before)]


def _lacks_details(columns: Sequence[Column], row: int) -> bool:
    details = [column for column in columns if not column.is_number or column.is_identifier]
    return len(details) > 1 and sum(bool(column.cells[row]) for column in details) <= 1


def _adds_up_neighbours(figures: np.ndarray, row: int, totals: set[int]) -> bool:
    """Whether it is the sum of some rows right above or below it. Sums of rounded figures may be a little off."""
    for others in (range(row - 1, -1, -1), range(row + 1, len(figures))):
        sums = figures[[other for other in others if other not in totals]].cumsum(axis=0)
        agreeing = (np.isclose(sums, figures[row], rtol=0.002) & (figures[row] != 0)).sum(axis=1)
        filled = max(np.count_nonzero(figures[row]), 1)
        if (agreeing[:1] == filled).any() or (2 * agreeing[1:] >= filled).any():
            return True
    return False


def _unlabelled(columns: Sequence[Column], figures: np.ndarray, totals: set[int]) -> set[int]:
    """A row such as "United States" at either end, and after it any run of regions that gives the same sum."""
    data = [row for row in range(len(figures)) if row not in totals]
    details = [column for column in columns if not column.is_number or column.is_identifier]
    found: set[int] = set()
    for row, *rest in (data, data[::-1]) if len(data) > 2 else ():
        if any(char.isdigit() for column in details for char in column.cells[row]):
            continue  # a date or a code of its own makes it a record, whatever its amount
        is_nameless = bool(details) and not any(column.cells[row] for column in details)
        if length := _run_length(figures[row], figures[rest], 1 if is_nameless else _UNLIKELY):
            has_breakdown = _run_length(figures[row], figures[rest[length:]], _UNLIKELY)
            found |= {row, *(rest[:length] if has_breakdown else ())}
    return found


def _run_length(total: np.ndarray, rows: np.ndarray, needed: int) -> int:
    """How many of the first rows add up to the total in so many digits, or 0. Rates and years do not add up."""
    if len(rows) < 2:
        return 0
    # A tax or a gross amount agrees whenever the net one does, so it is no further evidence.
    _, independent = np.unique((rows[:_EDGE] / np.where(total, total, 1)).round(3), axis=1, return_index=True)
    total, rows = total[independent], rows[:, independent]
    agrees = np.isclose(rows.cumsum(axis=0), total, rtol=1e-9) & (np.cumsum(rows != 0, axis=0) > 1)
    digits = np.array([len(f"{abs(figure):.2f}".replace(".", "").strip("0")) for figure in total])
    enough = (agrees * digits).sum(axis=1) >= needed
    return int(enough.argmax()) + 1 if enough.any() else 0
