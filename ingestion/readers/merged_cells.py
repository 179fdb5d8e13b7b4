"""Lays out a table whose cells may span rows and columns, so that every value stays under its column's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from core.documents import Block, Kind, Place, join_cells
from ingestion.readers.grid_headers import are_labels, is_amount, is_period, is_value

_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹]\(?")
_ENDING = re.compile(r"\)%?|%\)?")
_MOST_LEVELS = 3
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
    grid = list(zip(_tidied([cells for cells, _ in grid]), (place for _, place in grid), strict=True))
    width = max((len(cells) for cells, _ in grid), default=0)
    while width > 1 and grid and _is_title(grid[0][0], width, [cells for cells, _ in grid[1:3]]):
        cells, place = grid.pop(0)
        yield Block(Kind.PARAGRAPH, "\n".join(filter(None, dict.fromkeys(cell.text for cell in cells))), place)
    depth = _header_depth([cells for cells, _ in grid])
    while 0 < depth < min(_MOST_LEVELS, len(grid) - 1) and _goes_on(
        *(cells for cells, _ in grid[depth - 1 : depth + 3])
    ):
        depth += 1
    above = [[cells[at].text for cells, _ in grid[:depth] if at < len(cells)] for at in range(width)]
    names = [" ".join(dict.fromkeys(levels)) for levels in above]
    if depth:
        first, last = grid[0][1], grid[depth - 1][1]
        place = replace(first, lines=(first.lines[0], last.lines[1])) if first.lines and last.lines else first
        yield Block(Kind.COLUMNS, join_cells(names), place)
    for (upper, _), (cells, place) in pairwise([([], Place()), *grid[depth:]]):
        texts = [cell.text if _is_said(at, cells, upper, names) else "" for at, cell in enumerate(cells)]
        yield Block(Kind.ROW, join_cells(texts + [""] * (width - len(texts))), place)


def _is_said(at: int, cells: list[Cell], upper: list[Cell], names: list[str]) -> bool:
    """A spanning cell is said in each row, as any may be found alone, unless it is an amount that sums would count
    twice. Across, it is said under each name, unless it is the row's label."""
    cell = cells[at]
    if at and at < len(upper) and cell is upper[at] and is_amount(cell.text):
        return False
    if at and cell is cells[at - 1]:
        return cell is not cells[0] and bool(names[at].strip()) and names[at] != names[at - 1]
    return True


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


def _tidied(grid: list[list[Cell]]) -> list[list[Cell]]:
    """Accounts give "$" and ")" cells of their own, and set their columns apart with empty ones."""
    width = max(map(len, grid), default=0)
    rows = [cells + [Cell("")] * (width - len(cells)) for cells in grid if len(cells) > 1]
    has_signs = any([_attach_signs(cells) for cells in rows])  # noqa: C419 - each row is changed
    if not has_signs and all(
        any(cell.text and cell.columns == 1 for cell in column) for column in zip(*rows, strict=True)
    ):
        return grid
    for at in range(1, width):
        at -= width - len(rows[0])
        if all(cells[at] is cells[at - 1] or not (cells[at].text and cells[at - 1].text) for cells in rows):
            for cells in rows:
                cells[at - 1 : at + 1] = [cells[at - 1] if cells[at - 1].text else cells[at]]
    tidy = iter(rows)
    return [next(tidy) if len(cells) > 1 else cells for cells in grid]


def _attach_signs(cells: list[Cell]) -> bool:
    before = list(cells)
    filled = [at for at, cell in enumerate(cells) if cell.text and not (at and cell is cells[at - 1])]
    for left, right in pairwise(filled):
        first, second = cells[left], cells[right]
        is_ending = _ENDING.fullmatch(second.text) and first.text.rstrip(")")[-1:].isdigit()
        if is_ending or (left and _CURRENCY.fullmatch(first.text) and not second.text[0].isalpha()):
            joined = replace(first, text=first.text + second.text)
            cells[:] = [joined if cell is first or cell is second else cell for cell in cells]
    return cells != before


def _is_title(cells: list[Cell], width: int, below: list[list[Cell]]) -> bool:
    if all(cell is cells[0] for cell in cells) and len(cells) in (1, width):
        return True
    is_over_names = len(below) > 1 and not any(is_value(cell.text) for cell in below[0])
    return is_over_names and are_labels(dict.fromkeys(cell.text for cell in cells))


def _goes_on(names: list[Cell], following: list[Cell], *body: list[Cell]) -> bool:
    """Whether the following row tells apart columns that have one name so far, or none, as years do."""
    above, own = ([cell.text for cell in cells[1:]] for cells in (names, following))
    if len(set(filter(None, own))) <= len(set(filter(None, above))) and len(set(own)) == len(own):
        return False
    is_open = len(set(filter(None, above))) < len(above)
    has_figures = any(is_value(cell.text) for cells in body for cell in cells[1:])
    is_grouped = any(cell.text and cell is after for cell, after in pairwise(names[1:]))
    are_names = all(text and not is_value(text) and (is_grouped or is_period(text)) for text in own)
    return bool(own) and is_open and has_figures and are_names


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
