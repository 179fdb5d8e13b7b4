"""Puts the pages' passages and tables into one list of blocks, carrying tables over page breaks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import dropwhile

from core.documents import Block, Kind, join_cells
from ingestion.readers.grid_headers import are_labels
from ingestion.readers.pdf.columns import regions
from ingestion.readers.pdf.geometry import Line, bounds
from ingestion.readers.pdf.grid import Column, Row, find_columns, find_rows, nearest, overlapped
from ingestion.readers.pdf.headers import column_names, header_length, is_plainly_header
from ingestion.readers.pdf.margins import is_in_margin
from ingestion.readers.pdf.pages import Layer
from ingestion.readers.pdf.prose import Passage, Style, join, passages, runs_on
from ingestion.readers.pdf.side_text import apart_from_notes, without_line_numbers
from ingestion.readers.pdf.tables import split_at_tables

_CONTINUED = re.compile(r"\(cont(?:inued|'d|\.)?\)|\bcontinued(?: (?:on|from) .{4,20})?\W*$", re.I)
_DEEPEST_LEVEL = 6


@dataclass
class _OpenTable:
    """The latest table, while nothing but the pages' margins has come after it."""

    columns: list[Column]
    header: list[str]  # its lines
    page: int


class Flow:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._blocks: list[Block] = []
        self._heading_sizes: dict[int, int] = {}  # by position in the blocks
        self._table: _OpenTable | None = None
        self._held: list[tuple[Passage, Layer]] = []  # what would come between the rows of the open table

    def add_page(self, page: list[Layer]) -> None:
        for layer in page:
            is_aside = layer is not page[0] and len(layer.lines) <= 3
            for part in self._parts(layer):
                if isinstance(part, Passage):
                    self._offer(part, layer, is_aside)
                else:
                    self._add_table(part, layer)

    def finish(self) -> list[Block]:
        """Headings get their levels last, when every size of type is known."""
        self._close_table()
        sizes = sorted(set(self._heading_sizes.values()), reverse=True)
        for index, size in self._heading_sizes.items():
            level = min(sizes.index(size) + 1, _DEEPEST_LEVEL)
            self._blocks[index] = replace(self._blocks[index], level=level)
        return self._blocks

    def _parts(self, layer: Layer) -> list[Passage | list[Line]]:
        parts: list[Passage | list[Line]] = []
        columns = regions(without_line_numbers(layer.lines), layer.rules)
        for region in (region for column in columns for region in apart_from_notes(column)):
            for is_table, lines in split_at_tables(region):
                if is_table:
                    parts.append(lines)
                    continue
                found = list(passages([line.whole for line in lines], self._style))
                if parts and isinstance(last := parts[-1], Passage) and runs_on(last, found[0]):
                    rest = found.pop(0)
                    last.text = join(last.text, rest.text, self._style)
                    last.lines = last.lines + rest.lines
                parts.extend(found)
        return parts

    def _offer(self, passage: Passage, layer: Layer, is_aside: bool = False) -> None:
        if self._table and (is_aside or _is_furniture(passage, layer)):
            self._held.append((passage, layer))
        else:
            self._close_table()
            self._add_passage(passage, layer)

    def _add_passage(self, passage: Passage, layer: Layer) -> None:
        if passage.kind is Kind.HEADING:
            self._heading_sizes[len(self._blocks)] = round(passage.lines[0].size)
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
        self._close_table()
        if not length and self._blocks and self._blocks[-1].kind is Kind.ROW:
            length = 1  # or its rows would pass for the last table's
        if length:
            names = self._rows([column_names(lines[:length], columns)], columns, layer)
            self._blocks.append(replace(next(names), kind=Kind.COLUMNS))
        self._blocks.extend(self._rows(find_rows(lines[length:], columns), columns, layer))
        self._table = _OpenTable(columns, [line.whole.text for line in lines[:length]], layer.page)

    def _continue_table(self, lines: list[Line], columns: list[Column], length: int, layer: Layer) -> bool:
        """Adds the lines to the last page's table if they belong there. `length` is their header's."""
        table = self._table
        if not table or table.page != layer.page - 1:
            return False
        body = list(dropwhile(lambda line: line.whole.text in table.header, lines))
        repeats_header = len(body) < len(lines)
        if len(lines) - len(body) < length and is_plainly_header(lines[:length], lines[length:]):
            return False
        is_as_wide = len(columns) == len(table.columns)
        if not (repeats_header and is_as_wide) and not _fits(columns, body, table.columns):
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
        for passage, layer in self._held:
            self._add_passage(passage, layer)
        self._held.clear()


def _has_labels(line: Line) -> bool:
    return are_labels(cell.text for cell in line.cells)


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
