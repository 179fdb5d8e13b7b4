"""A table's columns, and the rows that its lines make."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ingestion.readers.pdf.geometry import Line, Span

TALLEST_ROW = 20  # lines
_FIGURE = re.compile(r"[-+(~<>]*(?:[A-Z]{0,2}[$€£¥₹])?[ (-]*(?:\.?\d[\d.,/:^ -]*|-)[ )%x*]*")
_YEAR_OR_DAY = re.compile(r"(?:19|20)\d\d(?:[-/]\d{2,4})?(?: ?\(\d\))?|\d\d?,")


@dataclass
class Column:
    left: float
    right: float


@dataclass
class Row:
    """The pieces of each cell, by column: a wrapped cell has several."""

    cells: dict[int, list[Span]] = field(default_factory=dict)

    @property
    def spans(self) -> list[Span]:
        return [span for cell in self.cells.values() for span in cell]

    def add(self, other: "Row") -> None:
        for index, spans in other.cells.items():
            self.cells.setdefault(index, []).extend(spans)


def is_figure(text: str) -> bool:
    """Years are left out: they name columns more often than they fill them."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR_OR_DAY.fullmatch(text)


def has_figures(line: Line) -> bool:
    return any(is_figure(cell.text) for cell in line.cells[1:])


def overlapped(cell: Span, columns: Sequence[Column]) -> list[int]:
    return [at for at, column in enumerate(columns) if cell.left < column.right and cell.right > column.left]


def nearest(cell: Span, columns: Sequence[Column]) -> int:
    if touched := overlapped(cell, columns):
        return touched[0]
    distances = [max(column.left - cell.right, cell.left - column.right) for column in columns]
    return distances.index(min(distances))


def find_columns(lines: Sequence[Line]) -> list[Column]:
    """The fullest lines speak first, so that a cell which spans two columns cannot fuse them."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: -len(line.cells)):
        for cell in line.cells:
            touched = [columns[index] for index in overlapped(cell, columns)]
            if not touched and len(line.cells) > 1:
                columns.append(Column(cell.left, cell.right))
            elif len(touched) == 1:
                touched[0].left = min(touched[0].left, cell.left)
                touched[0].right = max(touched[0].right, cell.right)
    return _without_strays(sorted(columns, key=lambda column: column.left), lines)


def _without_strays(columns: list[Column], lines: Sequence[Line]) -> list[Column]:
    """A centred name over short cells, or a dash among figures, misses its column and seems to be another."""
    users: list[set[int]] = [set() for _ in columns]
    for number, line in enumerate(lines):
        for cell in line.cells:
            if len(line.cells) > 1 and len(touched := overlapped(cell, columns)) == 1:
                users[touched[0]].add(number)
    while strays := [
        (columns[index + 1].left - columns[index].right, index)
        for index, (mine, next_ones) in enumerate(pairwise(users))
        if not mine & next_ones and not _is_ruled_between(columns[index], columns[index + 1], lines[-1])
    ]:
        if len(columns) <= max(len(line.cells) for line in lines):
            break
        _, index = min(strays)
        columns[index : index + 2] = [Column(columns[index].left, columns[index + 1].right)]
        users[index : index + 2] = [users[index] | users[index + 1]]
    return columns


def _is_ruled_between(column: Column, following: Column, line: Line) -> bool:
    return bool(line.rules.xs(line.whole.middle, column.right, following.left))


def place_cells(line: Line, columns: Sequence[Column]) -> Row:
    row = Row()
    for index, cell in enumerate(line.cells):
        row.cells.setdefault(index if len(line.cells) == len(columns) else nearest(cell, columns), []).append(cell)
    return row


def find_rows(lines: Sequence[Line], columns: Sequence[Column]) -> list[Row]:
    """Lines that only go on with wrapped cells join the row above."""
    is_ruled_above = [False, *(_is_ruled_off(above, line) for above, line in pairwise(lines))]
    placed = [place_cells(line, columns) for line in lines]
    unruled_rows = sum(
        _figures_clash(*pair)
        for pair, is_ruled in zip(pairwise(placed), is_ruled_above[1:], strict=True)
        if not is_ruled
    )
    is_boxed = sum(is_ruled_above) >= max(1, len(lines) / TALLEST_ROW, 3 * unruled_rows) and any(
        line.rules.xs(line.whole.middle, columns[0].left, columns[-1].right) for line in lines[:3]
    )
    goes_on = _goes_on_in_box if is_boxed else _goes_on
    rows: list[Row] = []
    for row, is_ruled in zip(placed, is_ruled_above, strict=False):
        if rows and not is_ruled and not _figures_clash(rows[-1], row) and goes_on(rows[-1], row, columns):
            rows[-1].add(row)
        else:
            rows.append(row)
    return rows


def _is_ruled_off(above: Line, line: Line) -> bool:
    """The underline of a link, which is no wider than its text, does not count."""
    top, bottom, x = above.whole.middle, line.whole.middle, line.cells[0].centre
    return any(
        not any(cell.left - 1 < rule.start and rule.end < cell.right + 1 for cell in above.cells)
        for rule in line.rules.across
        if top < rule.at < bottom and rule.start < x < rule.end
    )


def _figures_clash(above: Row, row: Row) -> bool:
    return any(
        is_figure(cell[0].text) and is_figure(above.cells[index][-1].text)
        for index, cell in row.cells.items()
        if index in above.cells
    )


def _goes_on_in_box(above: Row, row: Row, columns: Sequence[Column]) -> bool:
    is_partial = min(len(row.cells), len(above.cells)) < len(columns)
    return is_partial or any(span.text[0].islower() for span in row.spans)


def _goes_on(above: Row, row: Row, columns: Sequence[Column]) -> bool:
    first = row.spans[0]
    if first.top - max(span.bottom for span in above.spans) > 0.6 * first.size:
        return False
    if first.middle - max(span.middle for span in above.spans) < 0.75 * first.size:
        return True  # a cell centred beside a taller one
    has_no_figures = not any(is_figure(span.text) for span in row.spans)
    if 0 not in row.cells:
        return has_no_figures and row.cells.keys() <= above.cells.keys()
    if 0 not in above.cells:
        return not any(is_figure(span.text) for span in above.spans)
    label = above.cells[0][-1]
    if label.text.endswith(":") or " " not in label.text:
        return False
    if len(above.cells) == 1:
        is_full = label.right > columns[0].right - 3 * label.size and len(label.text.split()) > 6
        return first.text[0].islower() or (is_full and label.is_bold == first.is_bold)
    return has_no_figures and len(row.cells) < len(above.cells) and first.text[0].islower()
