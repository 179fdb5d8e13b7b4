"""Turns a grid of displayed cells into titles and tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from core.documents import Block, Kind, Place, Stored, join_cells
from ingestion.readers.context import Context
from ingestion.readers.grid_headers import LOOKAHEAD, Row, column_names, count_titles, header_rows, is_amount, units
from ingestion.readers.grid_labels import fill_groups, spread_across
from ingestion.readers.grid_regions import ROWS_PER_STEP, tables

_NUMBER = attrgetter("number")
_SHORTEST_NOTE = 8  # words, where no empty row sets it off


class Merge(NamedTuple):
    """Merged cells. Rows and columns count from 1 and include both ends."""

    top: int
    left: int
    bottom: int
    right: int


class Look(NamedTuple):
    """What a cell's style says of its part in the table."""

    is_bold: bool = False
    indent: int = 0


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
    table_corners: list[tuple[int, int]] = field(default_factory=list)  # row and column, where the file tells them
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)

    def hides(self, column: int) -> bool:
        return any(column in columns for columns in self.hidden_columns)

    def add(
        self,
        number: int,
        cells: Iterable[tuple[int, str]],
        stored: dict[int, Stored] | None = None,
        looks: dict[int, Look] | None = None,
    ) -> None:
        """Adds a row from (column, text) pairs. Empty cells and rows take no room."""
        if filled := {column: text for column, written in cells if (text := written.strip())}:
            self.rows.append(row := Row(number, filled, stored=stored or None))
            if looks:
                row.bold = {column for column, look in looks.items() if look.is_bold} or None
                row.indents = {column: look.indent for column, look in looks.items() if look.indent} or None

    def show_filtered(self, top: int, bottom: int) -> None:
        """A filter is only a way of looking at a table."""
        self.hidden_rows = [row for row in self.hidden_rows if not top <= row <= bottom]


def grid_blocks(grid: Grid, context: Context, sheet: str | None = None) -> Iterator[Block]:
    rows = sorted(grid.rows, key=lambda row: row.number)
    _apply_merges(rows, grid.merges)
    for number, column in grid.table_corners:
        for row in rows[bisect_left(rows, number, key=_NUMBER) : bisect_right(rows, number, key=_NUMBER)]:
            row.table_corners = {column, *(row.table_corners or ())}
    rows, numbers = _shown(rows, grid)
    for table in tables(rows, context):
        for count, (kind, text, first, last, stored) in enumerate(_table_parts(table), 1):
            place = Place(sheet=sheet, rows=(numbers.get(first, first), numbers.get(last, last)))
            yield Block(kind, text, place, stored=stored)
            if count % ROWS_PER_STEP == 0:
                context.keep_alive()


def _apply_merges(rows: list[Row], merges: list[Merge]) -> None:
    """A label that is merged downwards is said in each of its rows. An amount is not, or sums would count it twice."""
    for top, left, bottom, right in merges:
        covered = rows[bisect_left(rows, top, key=_NUMBER) : bisect_right(rows, bottom, key=_NUMBER)]
        if covered and covered[0].number == top and (text := covered[0].cells.get(left)):
            is_label = not is_amount(text) or left == min(covered[0].cells)
            for row in covered if is_label else covered[:1]:
                row.cells.setdefault(left, text)
                row.merged_to = {**(row.merged_to or {}), left: right}
                if left in (stored := covered[0].stored or {}):
                    row.stored = {left: stored[left], **(row.stored or {})}
                if left in (covered[0].bold or ()):
                    row.bold = {left, *(row.bold or ())}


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
            shown.append(replace(row, number=row.number - above, cells=cells))
            numbers[row.number - above] = row.number
    return shown, numbers


def _table_parts(rows: list[Row]) -> Iterator[_Part]:
    titles = rows[: count_titles(rows[:LOOKAHEAD])]
    header = header_rows(rows[len(titles) : len(titles) + LOOKAHEAD])
    body = rows[len(titles) + len(header) :]
    if header and (counted_in := units(body[:LOOKAHEAD])):
        names = header[-1].cells | {at: f"{header[-1].cells.get(at, '')} ({unit})" for at, unit in counted_in.items()}
        header, body = [*header[:-1], replace(header[-1], cells=names)], body[1:]
    end = _start_of_notes(body)
    body, notes = [row for row in body[:end] if not any(map(row.repeats, header))], body[end:]
    columns = sorted({column for row in (*header, *body) for column in row.cells})
    position = {column: index for index, column in enumerate(columns)}

    yield from map(_paragraph, titles)
    width = 0
    if header:
        names = column_names(header, columns)
        width = position[max(names)] + 1
        yield _Part(Kind.COLUMNS, _line(names, position, width), header[0].number, header[-1].number)
        spread_across(body, names)
        fill_groups(body, columns)
    for row in body:
        stored = tuple((position[at], value) for at, value in sorted((row.stored or {}).items()) if at in row.cells)
        yield _Part(Kind.ROW, _line(row.cells, position, width), row.number, row.number, stored)
    yield from map(_paragraph, notes)


def _start_of_notes(body: Sequence[Row]) -> int:
    """Notes are lone sentences at the end of a table, or phrases that an empty row sets off."""
    start = len(body)
    for index in range(len(body) - 1, 0, -1):
        if len(body[index].cells) > 1 or len(body[index].text.split()) < 3:
            break
        if body[index].number > body[index - 1].number + 1 or len(body[index].text.split()) >= _SHORTEST_NOTE:
            start = index
    return start if any(len(row.cells) > 1 for row in body[:start]) else len(body)


def _paragraph(row: Row) -> _Part:
    return _Part(Kind.PARAGRAPH, row.text, row.number, row.number)


def _line(cells: dict[int, str], position: dict[int, int], width: int) -> str:
    line = [""] * max(width, position[max(cells)] + 1)
    for column, text in cells.items():
        line[position[column]] = text
    return join_cells(line)
