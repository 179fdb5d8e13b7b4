"""Which of a table's lines name its columns, and which name belongs to which."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ingestion.readers.pdf.geometry import Line, Span
from ingestion.readers.pdf.grid import Column, Row, has_figures, nearest, overlapped, place_cells

_MOST_LINES = 7
_AMOUNT = re.compile(r"[$€£¥₹%]\s?\d|\d[,.]\d|\d\s?%")


def header_length(lines: Sequence[Line], columns: Sequence[Column]) -> int:
    first = lines[0]
    is_set_off = len(lines) > 1 and _is_bold(first) and not any(map(_is_bold, lines[1:3]))
    if has_figures(first):
        return int(is_set_off and not _AMOUNT.search(first.whole.text))
    if len(first.cells) == 2 and first.cells[0].text.endswith(":"):  # a form's labels and values
        return 0
    length = 1
    for above, line in pairwise(lines[: min(_MOST_LINES, len(lines) - 1)]):
        if has_figures(line) or not _goes_on(above, line, columns):
            break
        length += 1
    return length


def is_plainly_header(header: Sequence[Line], body: Sequence[Line]) -> bool:
    """Whether type or figures set it apart. If not, it may be the first row of a continued table."""
    if not header or not body:
        return False
    is_bolder = _is_bold(header[-1]) and not all(map(_is_bold, body[:3]))
    return is_bolder or sum(map(has_figures, body)) > 0.6 * len(body)


def column_names(header: Sequence[Line], columns: Sequence[Column]) -> Row:
    """A name that stands over several columns is put before each one's own."""
    if len(header) == 1 and len(header[0].cells) >= len(columns) - 1:
        return place_cells(header[0], columns)
    names = Row()
    for line, below in zip(header, [*header[1:], header[-1]], strict=True):
        groups = _even_groups(line, columns)
        # The top of one tall name, as a ragged line below shows, is no name for a group.
        if below is not line and len(below.cells) < len(columns) - 1 and not _even_groups(below, columns):
            groups = []
        for position, cell in enumerate(line.cells):
            if len(line.cells) == len(columns):
                covered = [position]
            else:
                covered = _ruled_group(cell, line, columns) or (groups and groups[position]) or []
            for index in covered or overlapped(cell, columns) or [nearest(cell, columns)]:
                names.cells.setdefault(index, []).append(cell)
    return names


def is_group_name(line: Line, columns: Sequence[Column]) -> bool:
    """Whether a line of one cell names columns after the first, and is not the whole table's title."""
    text = line.whole
    if text.left < columns[0].right or abs(text.centre - _centre(columns)) < text.size:
        return False
    is_over_one = any(abs(text.centre - _centre([column])) < 1.5 * text.size for column in columns)
    is_clear_of_centre = text.left > _centre(columns)
    return is_clear_of_centre or is_over_one or bool(_ruled_group(text, line, columns))


def _is_bold(line: Line) -> bool:
    return all(cell.is_bold for cell in line.cells)


def _goes_on(above: Line, line: Line, columns: Sequence[Column]) -> bool:
    has_stub, had_stub = (nearest(each.cells[0], columns) == 0 for each in (line, above))
    if len(line.cells) == 1 and has_stub:  # the label of the first section
        return False
    if _is_bold(above) and _is_bold(line):
        return True
    is_second_level = len(above.cells) < len(line.cells) and len(above.cells) < len(columns) - 1
    is_parted = bool(line.rules.ys(line.cells[0].centre, above.whole.middle, line.whole.middle))
    if is_second_level or not has_stub:
        return True
    return not had_stub and not is_parted and any(cell.text[-4:].isdigit() for cell in line.cells[1:])


def _centre(columns: Sequence[Column]) -> float:
    return (columns[0].left + columns[-1].right) / 2


def _ruled_group(cell: Span, line: Line, columns: Sequence[Column]) -> list[int]:
    """The columns inside the cell's box, or over which its underline runs."""
    lefts = line.rules.xs(cell.middle, float("-inf"), cell.left + 1)
    rights = line.rules.xs(cell.middle, cell.right - 1, float("inf"))
    extents = [(max(lefts), min(rights))] if lefts and rights else []
    extents += [
        (rule.start, rule.end)
        for rule in line.rules.across
        if cell.middle < rule.at < cell.bottom + 0.7 * cell.size and rule.start < cell.centre < rule.end
    ]
    for left, right in extents:
        covered = [index for index, column in enumerate(columns) if left < _centre([column]) < right]
        is_alone = sum(left < other.centre < right for other in line.cells) == 1
        if is_alone and 0 < len(covered) < len(columns):
            return covered
    return []


def _even_groups(line: Line, columns: Sequence[Column]) -> list[list[int]]:
    """The columns after the first shared out among the names, if each name is centred on its share."""
    has_stub = nearest(line.cells[0], columns) == 0
    names = line.cells[has_stub:]
    if not names or (len(columns) - 1) % len(names):
        return []
    share = (len(columns) - 1) // len(names)
    groups = [list(range(start, start + share)) for start in range(1, len(columns), share)]
    for name, group in zip(names, groups, strict=True):
        own = columns[group[0] : group[-1] + 1]
        if abs(name.centre - _centre(own)) > max(name.size, (own[-1].right - own[0].left) / 5):
            return []
    return [[0]] * has_stub + groups
