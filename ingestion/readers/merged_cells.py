"""Lays out a table whose cells may span rows and columns, so that every value stays under its column's name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.documents import Block, Kind, Place, join_cells

_WIDEST_SPAN = 1000  # HTML's own limit


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    columns: int = 1
    rows: int = 1
    is_header: bool = False


@dataclass(frozen=True, slots=True)
class Row:
    cells: list[Cell]  # those that start in this row
    place: Place


def table_blocks(rows: Sequence[Row]) -> Iterator[Block]:
    """Title rows as paragraphs, then COLUMNS unless the table names its rows instead, then each ROW."""
    grid = [(cells, row.place) for cells, row in zip(_spread(rows), rows, strict=True) if _has_text(cells)]
    width = max((len(cells) for cells, _ in grid), default=0)
    while width > 1 and grid and all(cell is grid[0][0][0] for cell in grid[0][0]) and len(grid[0][0]) in (1, width):
        cells, place = grid.pop(0)
        yield Block(Kind.PARAGRAPH, cells[0].text, place)
    depth = _header_depth([cells for cells, _ in grid])
    if depth:
        above = [[cells[at].text for cells, _ in grid[:depth] if at < len(cells)] for at in range(width)]
        first, last = grid[0][1], grid[depth - 1][1]
        place = replace(first, lines=(first.lines[0], last.lines[1])) if first.lines and last.lines else first
        yield Block(Kind.COLUMNS, join_cells(" ".join(dict.fromkeys(names)) for names in above), place)
    for cells, place in grid[depth:]:
        # A value is repeated down the rows it spans, as each is found alone, but said once across columns.
        texts = ["" if at and cell is cells[at - 1] else cell.text for at, cell in enumerate(cells)]
        yield Block(Kind.ROW, join_cells(texts + [""] * (width - len(texts))), place)


def _spread(rows: Sequence[Row]) -> Iterator[list[Cell]]:
    """Each row's cells by column; a spanning cell is the same object in all its places."""
    hanging: dict[int, tuple[Cell, int]] = {}  # by column, with the number of the row it ends before
    for number, row in enumerate(rows):
        hanging = {column: held for column, held in hanging.items() if held[1] > number}
        column = 0
        for cell in row.cells:
            for _ in range(min(max(cell.columns, 1), _WIDEST_SPAN)):
                while column in hanging:
                    column += 1
                hanging[column] = (cell, number + max(cell.rows, 1))
        cells = [hanging[at][0] if at in hanging else Cell("") for at in range(max(hanging, default=-1) + 1)]
        # People write colspan="100" to mean the whole row.
        yield cells[:1] if cells and all(cell is cells[0] for cell in cells) else cells


def _has_text(cells: list[Cell]) -> bool:
    return any(cell.text.strip() for cell in cells)


def _header_depth(grid: list[list[Cell]]) -> int:
    if len(grid) < 2:
        return 0
    marked = [len(cells) > 1 and all(cell.is_header for cell in cells if cell.text) for cells in grid]
    if marked[0] and not all(marked):
        return marked.index(False)
    if not marked[0] and grid[0][0].is_header and grid[1][0].is_header:
        return 0
    # Names over several columns, and a corner two rows deep: the second row holds the narrower names.
    is_deep = grid[0][0] is grid[1][0] or not (grid[0][0].text or grid[1][0].text)
    is_tiered = is_deep and any(cell.columns > 1 for cell in grid[0])
    return 2 if is_tiered and len(grid) > 2 else 1
