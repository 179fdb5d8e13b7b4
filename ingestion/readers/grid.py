"""Turns a grid of displayed cells into titles and tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from core.documents import Block, Kind, Place, Stored, join_cells
from ingestion.readers.context import Context
from ingestion.readers.grid_headers import LOOKAHEAD, Row, column_names, count_titles, header_rows, opens_table

ROWS_PER_STEP = 5000  # between two calls of keep_alive


class Merge(NamedTuple):
    """Merged cells. Rows and columns count from 1 and include both ends."""

    top: int
    left: int
    bottom: int
    right: int


class _Part(NamedTuple):
    kind: Kind
    text: str
    first: int
    last: int
    stored: tuple[tuple[int, Stored], ...] = ()


@dataclass
class Grid:
    rows: list[Row] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)

    def hides(self, column: int) -> bool:
        return any(column in columns for columns in self.hidden_columns)

    def add(self, number: int, cells: Iterable[tuple[int, str]], stored: dict[int, Stored] | None = None) -> None:
        """Adds a row from (column, text) pairs. Empty cells and rows take no room."""
        if filled := {column: text for column, written in cells if (text := written.strip())}:
            self.rows.append(Row(number, filled, stored=stored or None))


def grid_blocks(grid: Grid, context: Context, sheet: str | None = None) -> Iterator[Block]:
    rows = sorted(grid.rows, key=lambda row: row.number)
    _apply_merges(rows, grid.merges)
    rows, numbers = _shown(rows, grid)
    for table in _tables(rows, context):
        for count, (kind, text, first, last, stored) in enumerate(_table_parts(table), 1):
            place = Place(sheet=sheet, rows=(numbers.get(first, first), numbers.get(last, last)))
            yield Block(kind, text, place, stored=stored)
            if count % ROWS_PER_STEP == 0:
                context.keep_alive()


def _apply_merges(rows: list[Row], merges: list[Merge]) -> None:
    """A cell merged downwards is said in each of its rows, since any of them may be retrieved alone."""
    numbers = [row.number for row in rows]
    for top, left, bottom, right in merges:
        covered = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if covered and covered[0].number == top and (text := covered[0].cells.get(left)):
            for row in covered:
                row.cells.setdefault(left, text)
                row.merged_to = {**(row.merged_to or {}), left: right}
                if left in (stored := covered[0].stored or {}):
                    row.stored = {left: stored[left], **(row.stored or {})}


def _shown(rows: list[Row], grid: Grid) -> tuple[list[Row], dict[int, int]]:
    """Numbered as they are seen, so that hidden rows leave no gap in a table, and with the sheet's own numbers."""
    if not (grid.hidden_rows or grid.hidden_columns):
        return rows, {}
    hidden, hides = sorted(grid.hidden_rows), cache(grid.hides)
    shown, numbers = [], {}
    for row in rows:
        above = bisect_left(hidden, row.number)
        cells = {column: text for column, text in row.cells.items() if not hides(column)}
        if cells and hidden[above : above + 1] != [row.number]:
            shown.append(Row(row.number - above, cells, row.merged_to, row.stored))
            numbers[row.number - above] = row.number
    return shown, numbers


def _tables(rows: list[Row], context: Context) -> Iterator[list[Row]]:
    """The rows of each table, with the titles above it. Only an empty row can end a table."""
    start = 0
    for index, (above, row) in enumerate(pairwise(rows), 1):
        follows_gap = row.number > above.number + 1
        if follows_gap and opens_table(rows[index : index + LOOKAHEAD], rows[start : min(index, start + LOOKAHEAD)]):
            yield rows[start:index]
            start = index
        if index % ROWS_PER_STEP == 0:
            context.keep_alive()
    if rows:
        yield rows[start:]


def _table_parts(rows: list[Row]) -> Iterator[_Part]:
    titles = rows[: count_titles(rows[:LOOKAHEAD])]
    header = header_rows(rows[len(titles) : len(titles) + LOOKAHEAD])
    body = rows[len(titles) + len(header) :]
    end = _start_of_notes(body)
    body, notes = body[:end], body[end:]
    columns = sorted({column for row in (*header, *body) for column in row.cells})
    position = {column: index for index, column in enumerate(columns)}

    yield from map(_paragraph, titles)
    width = 0
    if header:
        names = column_names(header, columns)
        width = position[max(names)] + 1
        yield _Part(Kind.COLUMNS, _line(names, position, width), header[0].number, header[-1].number)
    for row in body:
        if not any(row.repeats(level) for level in header):
            stored = tuple((position[at], value) for at, value in (row.stored or {}).items() if at in row.cells)
            yield _Part(Kind.ROW, _line(row.cells, position, width), row.number, row.number, stored)
    yield from map(_paragraph, notes)


def _start_of_notes(body: Sequence[Row]) -> int:
    """Notes are lone phrases that an empty row sets off from the end of a table."""
    start = len(body)
    for index in range(len(body) - 1, 0, -1):
        if len(body[index].cells) > 1 or len(body[index].text.split()) < 3:
            break
        if body[index].number > body[index - 1].number + 1:
            start = index
    return start if any(len(row.cells) > 1 for row in body[:start]) else len(body)


def _paragraph(row: Row) -> _Part:
    return _Part(Kind.PARAGRAPH, row.text, row.number, row.number)


def _line(cells: dict[int, str], position: dict[int, int], width: int) -> str:
    line = [""] * max(width, position[max(cells)] + 1)
    for column, text in cells.items():
        line[position[column]] = text
    return join_cells(line)
