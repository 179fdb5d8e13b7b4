"""Finds the tables of a sheet, whether they stand side by side or one under another."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ingestion.readers.context import Context
from ingestion.readers.grid_headers import (
    LOOKAHEAD,
    Row,
    Shape,
    column_shapes,
    count_titles,
    header_rows,
    is_plainly_header,
    opens_table,
    renames_columns,
)

ROWS_PER_STEP = 5000  # between two calls of keep_alive
_MOST_SIDE_BY_SIDE = 50


def tables(rows: list[Row], context: Context) -> Iterator[list[Row]]:
    """The rows of each table, with the titles above it."""
    for strip in _strips(rows):
        start = 0
        for index in range(1, len(strip)):
            if _starts_table(strip, start, index):
                yield strip[start:index]
                start = index
            if index % ROWS_PER_STEP == 0:
                context.keep_alive()
        yield strip[start:]


def _starts_table(rows: list[Row], start: int, index: int) -> bool:
    above, row = rows[index - 1], rows[index]
    follows_gap = row.number > above.number + 1
    is_title = len(row.cells) == 1 < len(above.cells)
    is_set_off = (row.is_bold and not above.is_bold) or (row.is_declared_header and len(above.cells) > 1)
    is_marked = follows_gap or is_title or is_set_off or _shares_a_name(row, above, rows[start : start + 3])
    if not (is_marked or (row.has_only_names and not above.has_only_names)):
        return False
    following, earlier = rows[index : index + LOOKAHEAD], rows[start : min(index, start + LOOKAHEAD)]
    if not (is_marked or renames_columns(following, earlier)):
        return False
    first = next((at for at, each in enumerate(following) if len(each.cells) > 1), 0)
    if following[first].is_declared_header:
        return count_titles([*earlier, *following[first:]]) < len(earlier) - 1
    return (follows_gap or is_plainly_header(following[first:])) and opens_table(following, earlier)


def _shares_a_name(row: Row, above: Row, first_rows: Sequence[Row]) -> bool:
    """Whether its first cell is that of the table's header, and not a value that recurs."""
    column, text = next(iter(row.cells.items()))
    header = next((other for other in first_rows if len(other.cells) > 1), row)
    return header is not row and header.cells.get(column) == text != above.cells.get(column) and row.has_only_names


def _strips(rows: list[Row], depth: int = 0) -> Iterator[list[Row]]:
    """Runs of rows that are read straight down. Where tables stand side by side, the left one comes first."""
    run: list[Row] = []
    cut = None
    for band in _bands(rows) if depth < _MOST_SIDE_BY_SIDE else ():
        if cut is None or not _respects(band, cut):
            found = _cut(band)
            if found != cut:
                yield from _parted(run, cut, depth)
                run, cut = [], found
        run += band
    yield from _parted(run or rows, cut, depth)


def _parted(rows: list[Row], cut: int | None, depth: int) -> Iterator[list[Row]]:
    if cut is not None:
        for side in _sides(rows, cut):
            yield from _strips(side, depth + 1)
    elif rows:
        yield rows


def _bands(rows: list[Row]) -> Iterator[list[Row]]:
    """The rows between empty ones. A title or a header that is set off stays with what follows it."""
    start = full = 0
    for index, (above, row) in enumerate(pairwise(rows), 1):
        full += len(above.cells) > 1
        if row.number > above.number + 1 and full > 1:
            yield rows[start:index]
            start, full = index, 0
    yield rows[start:]


def _sides(rows: Sequence[Row], cut: int) -> tuple[list[Row], list[Row]]:
    left = [part for row in rows if (part := row.only(lambda column: column < cut)).cells]
    return left, [part for row in rows if (part := row.only(lambda column: column >= cut)).cells]


def _respects(band: Sequence[Row], cut: int) -> bool:
    """Whether the rows go on with the tables on both sides of the cut, and are not a wide one of their own."""
    if any(cut - 1 in row.cells for row in band):
        return False
    return not all(_sides(band, cut)) or not header_rows(band[count_titles(band[:LOOKAHEAD]) :][:LOOKAHEAD])


def _cut(band: Sequence[Row]) -> int | None:
    """The first column of a table that stands beside another."""
    columns = sorted({column for row in band if len(row.cells) > 1 for column in row.cells})
    gaps = {right for left, right in pairwise(columns) if right > left + 1}
    # What the file calls a table has no empty column in it.
    if corners := {column for row in band for column in row.table_corners or ()}:
        return min((cut for cut in gaps | corners - {min(corners)}), default=None)
    # Without an empty column between them, tables show themselves by starting with the same name.
    names = (row for row in band[:3] if columns and columns[0] in row.cells and row.has_only_names)
    restarts = {at for row in names for at, text in row.cells.items() if text == row.cells[columns[0]]}
    for cut in sorted(gaps | restarts):
        if columns[0] < cut and _stand_alone(*_sides(band[: 20 * LOOKAHEAD], cut), cut):
            return cut
    return None


def _stand_alone(left: list[Row], right: list[Row], cut: int) -> bool:
    """Accounts set one table's columns apart with empty ones too, but name their rows only once."""
    wide = [[row for row in side if len(row.cells) > 1] for side in (left, right)]
    if min(map(len, wide)) < 2:
        # Remarks beside a table open with a sentence, where a column would have its name.
        return bool(wide[0] and right and not wide[1]) and right[0].text.endswith(".") and right[0].text.count(" ") > 2
    (left_names, *left_body), (right_names, *right_body) = wide
    # A name over a group of columns stands higher than the others too.
    is_level = any(row.number == left_names.number and row.has_only_names for row in wide[1])
    if left_names.number != right_names.number and right_names.has_only_names and not is_level:
        return True
    shapes, left_shapes = column_shapes(right_body), column_shapes(left_body)
    labels = [row.cells.get(cut) for row in right_body]
    if shapes.get(cut) is Shape.VALUE or not all(labels):
        return False
    has_own_rows = [row.number for row in left_body] != [row.number for row in right_body]
    is_unbroken = right_body[-1].number - right_body[0].number < 1.2 * len(right_body)
    shares_a_name = not set(left_names.cells.values()).isdisjoint(right_names.cells.values())
    has_own_figures = Shape.VALUE in shapes.values() and Shape.VALUE in left_shapes.values()
    are_keys = shapes.get(cut) is Shape.WORDS and len(set(labels)) == len(labels)
    return is_unbroken and (shares_a_name or has_own_rows or (has_own_figures and are_keys))
