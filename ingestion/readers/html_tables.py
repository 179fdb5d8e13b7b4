"""Tells an HTML table of data from one that lays out a page, and turns the first into rows."""

import re
from dataclasses import dataclass, field

from core.documents import Block, Kind, Place
from ingestion.readers.html_tree import Element
from ingestion.readers.merged_cells import Cell, Row, table_blocks

_LONGEST_VALUE = 1000  # characters; a cell of several blocks that is longer is a column of the page


def whole_number(element: Element, attribute: str, default: int) -> int:
    match = re.match(r"\s*-?\d{1,9}", element.get(attribute, ""))
    return int(match[0]) if match else default


@dataclass
class OpenTable:
    """Notes which blocks lie in which cell while the table's content is walked like any other."""

    start: int  # its first block
    _rows: list[list[tuple[Element, range]]] = field(default_factory=lambda: [[]])
    _cell_start: int = 0

    def open(self, element: Element, position: int) -> None:
        if element.tag == "tr":
            self._rows.append([])
        elif element.tag in ("td", "th"):
            self._cell_start = position

    def close_cell(self, cell: Element, position: int) -> None:
        self._rows[-1].append((cell, range(self._cell_start, position)))
        self._cell_start = position

    def arrange(self, blocks: list[Block]) -> None:
        """Replaces the table's blocks with rows, unless it is there for layout."""
        if self._is_layout(blocks):
            return
        in_cells = {at for row in self._rows for _, span in row for at in span}
        caption = [blocks[at] for at in range(self.start, len(blocks)) if at not in in_cells]
        blocks[self.start :] = [*caption, *table_blocks([self._row(row, blocks) for row in self._rows])]

    def _is_layout(self, blocks: list[Block]) -> bool:
        cells = [cell for row in self._rows for cell in row]
        if max(map(len, self._rows)) < 2:
            return True
        if any(_is_header(cell) for cell, _ in cells):
            return False
        # Mail marks even its receipts as presentation, so that role alone decides nothing.
        has_one_row = sum(map(bool, self._rows)) == 1
        first_row = {at for _, span in next(filter(None, self._rows)) for at in span}
        for _, span in cells:
            inside = [blocks[at] for at in span]
            is_column_name = len(span) == 1 and span[0] in first_row and not has_one_row
            if any(block.kind in (Kind.ROW, Kind.CODE) or (block.level and not is_column_name) for block in inside):
                return True
            if len(inside) > 1 and (has_one_row or sum(len(block.text) for block in inside) > _LONGEST_VALUE):
                return True
        return False

    def _row(self, row: list[tuple[Element, range]], blocks: list[Block]) -> Row:
        cells = [
            Cell(
                " ".join(blocks[at].text for at in span),
                whole_number(cell, "colspan", 1),
                whole_number(cell, "rowspan", 1) or len(self._rows),  # 0 means to the end
                _is_header(cell),
            )
            for cell, span in row
        ]
        lines = [line for _, span in row for at in span for line in blocks[at].place.lines or ()]
        return Row(cells, Place(lines=(min(lines), max(lines)) if lines else None))


def _is_header(cell: Element) -> bool:
    above = next(cell.iterancestors("thead", "table"), None)
    return cell.tag == "th" or (above is not None and above.tag == "thead")
