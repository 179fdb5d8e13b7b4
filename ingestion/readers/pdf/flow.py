"""Puts the pages' passages and tables into one list of blocks, carrying tables over page breaks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import dropwhile

from core.documents import CELL_SEPARATOR, Block, Kind, join_cells
from ingestion.readers.grid_headers import are_labels
from ingestion.readers.pdf.columns import regions
from ingestion.readers.pdf.geometry import Line, bounds
from ingestion.readers.pdf.grid import Column, Row, find_columns, find_rows, has_figures, is_figure, nearest, overlapped
from ingestion.readers.pdf.headers import column_names, header_length, is_plainly_header
from ingestion.readers.pdf.margins import is_in_margin
from ingestion.readers.pdf.pages import Layer
from ingestion.readers.pdf.prose import Passage, Style, is_caption, join, passages, runs_on
from ingestion.readers.pdf.side_text import apart_from_margin, apart_from_notes, without_line_numbers
from ingestion.readers.pdf.tables import split_at_tables

_CONTINUED = re.compile(r"\(cont(?:inued|'d|\.)?\)|\bcontinued(?: (?:on|from) .{4,20})?\W*$", re.I)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_DEEPEST_LEVEL = 6


@dataclass
class _OpenTable:
    """The latest table, while nothing but the pages' margins has come after it."""

    columns: list[Column]
    header: list[str]  # its lines
    page: int
    start: int  # its first block
    names_only: list[Line]  # all its lines, if the page ended under the dates of its header


class Flow:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._blocks: list[Block] = []
        self._heading_sizes: dict[int, int] = {}  # by position in the blocks
        self._caption: int | None = None  # the position of the latest that was made a heading
        self._table: _OpenTable | None = None
        self._held: list[tuple[Passage, Layer] | Block] = []  # what would come between the rows of the open table
        self._recent: list[tuple[int, Passage, Layer]] = []  # the passages since the last table, with their positions

    def add_page(self, page: list[Layer], asides: list[Block]) -> None:
        for layer in page:
            is_aside = layer is not page[0] and len(layer.lines) <= 3
            lines, margin = apart_from_margin(without_line_numbers(layer.lines), layer.width)
            for passage in passages([line.whole for line in margin], self._style):
                self._offer(replace(passage, kind=Kind.PARAGRAPH), layer, is_aside=True)
            for part in self._parts(self._after_rest_of_row(lines, layer), layer):
                if isinstance(part, Passage):
                    self._offer(part, layer, is_aside)
                else:
                    self._add_table(part, layer)
        if self._table:
            self._held += asides
        else:
            self._blocks += asides

    def finish(self) -> list[Block]:
        """Headings get their levels last, when every size of type is known."""
        self._close_table()
        sizes = sorted(set(self._heading_sizes.values()), reverse=True)
        for index, size in self._heading_sizes.items():
            level = min(sizes.index(size) + 1, _DEEPEST_LEVEL)
            self._blocks[index] = replace(self._blocks[index], level=level)
        return self._blocks

    def _parts(self, lines: list[Line], layer: Layer) -> list[Passage | list[Line]]:
        parts: list[Passage | list[Line]] = []
        columns = regions(lines, layer.rules)
        for region in (region for column in columns for region in apart_from_notes(column)):
            for is_table, run in split_at_tables(region):
                if is_table:
                    parts.append(run)
                    continue
                found = list(passages([line.whole for line in run], self._style))
                if parts and isinstance(last := parts[-1], Passage) and runs_on(last, found[0]):
                    rest = found.pop(0)
                    last.text = join(last.text, rest.text, self._style)
                    last.lines = last.lines + rest.lines
                parts.extend(found)
        return parts

    def _after_rest_of_row(self, lines: list[Line], layer: Layer) -> list[Line]:
        """Adds to the last page's last row the lines that its cells run on in, and gives the others."""
        table = self._table
        if not table or table.page != layer.page - 1 or self._blocks[-1].kind is not Kind.ROW:
            return lines
        start = end = next((at for at, line in enumerate(lines) if line.whole.text not in table.header), len(lines))
        cells = self._blocks[-1].text.split(CELL_SEPARATOR)
        while end < len(lines) and len(cells) == len(table.columns) and _is_rest(lines[end], cells, table.columns):
            if end > start and lines[end].whole.top - lines[end - 1].whole.bottom > 0.6 * lines[end].whole.size:
                break
            for cell in lines[end].cells:
                at = nearest(cell, table.columns)
                cells[at] = join(cells[at], cell.text, self._style)
            end += 1
        if end == start or (end < len(lines) and not _ends_row(lines[start:end], lines[end], table.columns)):
            return lines
        self._blocks[-1] = replace(self._blocks[-1], text=join_cells(cells))
        return lines[end:]

    def _offer(self, passage: Passage, layer: Layer, is_aside: bool = False) -> None:
        if self._table and (is_aside or _is_furniture(passage, layer)):
            self._held.append((passage, layer))
        else:
            self._close_table()
            self._add_passage(passage, layer)

    def _add_passage(self, passage: Passage, layer: Layer) -> None:
        if passage.kind is Kind.HEADING:
            self._heading_sizes[len(self._blocks)] = round(passage.lines[0].size)
        self._recent = [*self._recent[-2:], (len(self._blocks), passage, layer)]
        self._blocks.append(Block(passage.kind, passage.text, layer.place(passage.lines)))

    def _add_table(self, lines: list[Line], layer: Layer) -> None:
        while len(lines) > 2 and _has_labels(lines[0]) and not _has_labels(lines[-1]):
            self._offer(
                Passage(Kind.PARAGRAPH, "\n".join(cell.text for cell in lines[0].cells), [lines[0].whole]), layer
            )
            lines = lines[1:]
        columns = find_columns(lines)
        length = header_length(lines, columns)
        if self._continue_table(lines, columns, length, layer):
            return
        if sum(len(line.cells) > 1 for line in lines) == 1:
            for passage in passages([line.whole for line in lines], self._style):
                self._offer(passage, layer)
            return
        header = self._take_back_names(lines, layer) + lines[:length]
        self._close_table()
        self._promote_caption()
        start = len(self._blocks)
        if not header and self._blocks and self._blocks[-1].kind is Kind.ROW:
            header, length = lines[:1], 1  # or its rows would pass for the last table's
        if header:
            names = self._rows([column_names(header, columns)], columns, layer)
            self._blocks.append(replace(next(names), kind=Kind.COLUMNS))
        self._blocks.extend(self._rows(find_rows(lines[length:], columns), columns, layer))
        last = lines[-1]
        is_cut_off = len(lines) < 4 and all(_YEAR.search(cell.text) for cell in last.cells)
        names_only = lines if is_cut_off and last.whole.bottom > 0.8 * layer.height else []
        self._table = _OpenTable(columns, [line.whole.text for line in header], layer.page, start, names_only)

    def _take_back_names(self, lines: list[Line], layer: Layer) -> list[Line]:
        """The lines of a header that the last page ended in, without those that this page repeats."""
        table = self._table
        if not table or not table.names_only or table.page != layer.page - 1 or not any(map(has_figures, lines)):
            return []
        del self._blocks[table.start :]
        return [line for line in table.names_only if not line.whole.text.startswith(lines[0].whole.text)]

    def _promote_caption(self) -> None:
        """A statement's title takes the place of an earlier page's heading, under which its figures do not belong."""
        last = next(reversed(self._heading_sizes), None)
        for at, passage, layer in reversed(self._recent):
            is_stale = last is not None and (last == self._caption or self._blocks[last].place.page != layer.page)
            if last is not None and is_stale and passage.kind is Kind.PARAGRAPH and is_caption(passage, layer.width):
                self._heading_sizes[at], self._caption = self._heading_sizes[last], at
                self._blocks[at] = replace(self._blocks[at], kind=Kind.HEADING, text=" ".join(passage.text.split()))
            if self._blocks[at].kind is Kind.HEADING or len(passage.lines) > 2:
                break
        self._recent = []

    def _continue_table(self, lines: list[Line], columns: list[Column], length: int, layer: Layer) -> bool:
        """Adds the lines to the last page's table if they belong there. `length` is their header's."""
        table = self._table
        if not table or table.page != layer.page - 1 or (table.names_only and any(map(has_figures, lines))):
            return False
        body = list(dropwhile(lambda line: line.whole.text in table.header, lines))
        repeats_header = len(body) < len(lines)
        if len(lines) - len(body) < length and is_plainly_header(lines[:length], lines[length:]):
            return False
        is_as_wide = len(columns) == len(table.columns)
        if not (repeats_header and is_as_wide) and not _fits(columns, body, table.columns):
            return False
        # Statements have the same dates over their columns, but not the same lines above those.
        if repeats_header and lines[0].whole.text != table.header[0] and not is_as_wide:
            return False
        shared = columns if is_as_wide else table.columns
        self._blocks.extend(self._rows(find_rows(body, shared), shared, layer))
        table.page = layer.page
        return True

    def _rows(self, rows: list[Row], columns: list[Column], layer: Layer) -> Iterator[Block]:
        for row in rows:
            cells = ([span.text for span in row.cells.get(index, [])] or [""] for index in range(len(columns)))
            texts = (reduce(lambda text, rest: join(text, rest, self._style), cell) for cell in cells)
            yield Block(Kind.ROW, join_cells(texts), layer.place(row.spans))

    def _close_table(self) -> None:
        self._table = None
        for held in self._held:
            if isinstance(held, Block):
                self._blocks.append(held)
            else:
                self._add_passage(*held)
        self._held.clear()


def _has_labels(line: Line) -> bool:
    return are_labels(cell.text for cell in line.cells)


def _is_rest(line: Line, row: list[str], columns: list[Column]) -> bool:
    """Whether each of its cells lies in a column whose text it may go on with. A label would start a new row."""
    for cell in line.cells:
        at = nearest(cell, columns)
        is_inside = abs(cell.left - columns[at].left) < cell.size and len(overlapped(cell, columns)) == 1
        if not is_inside or is_figure(cell.text) or " " not in row[at] or not (at or cell.text[0].islower()):
            return False
    return len(line.cells) < len(columns) or all(cell.text[0].islower() for cell in line.cells)


def _ends_row(rest: list[Line], following: Line, columns: list[Column]) -> bool:
    """A new row whose label is centred also opens with lines that have none."""
    last, text = rest[-1].whole, following.whole
    if text.top - last.bottom > 2 * text.size or following.rules.ys(last.left + 1, last.middle, text.middle):
        return True
    reads_on = not rest[0].whole.text[0].isupper()
    return nearest(following.cells[0], columns) == 0 and (reads_on or text.top - last.bottom > 0.6 * text.size)


def _is_furniture(passage: Passage, layer: Layer) -> bool:
    if len(passage.lines) > 2:
        return False
    _, top, _, bottom = bounds(passage.lines)
    is_outer = passage.kind is Kind.PARAGRAPH and is_in_margin(top, bottom, layer.height)
    return is_outer or bool(_CONTINUED.search(passage.text))


def _fits(columns: list[Column], lines: list[Line], earlier: list[Column]) -> bool:
    """Whether the lines' cells stand in an earlier table's columns. Some of those may be empty here."""
    if not 0.6 * len(earlier) <= len(columns) <= len(earlier):
        return False
    fitting = sum(
        len({nearest(cell, earlier) for cell in line.cells}) == len(line.cells)
        and sum(bool(overlapped(cell, earlier)) for cell in line.cells) >= 0.75 * len(line.cells)
        for line in lines
    )
    return fitting >= 0.8 * len(lines)
