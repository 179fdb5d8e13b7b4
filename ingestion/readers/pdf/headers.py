"""Which of a table's lines name its columns, and which name belongs to which."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ingestion.readers.marks import check_box
from ingestion.readers.pdf.geometry import Line, Span
from ingestion.readers.pdf.grid import Column, Row, has_figures, is_figure, nearest, overlapped, place_cells

_MOST_LINES = 7
_LONGEST_NAME = 45  # characters on one line
_AMOUNT = re.compile(r"[$€£¥₹%]\s?\d|\d[,.]\d|\d\s?%")


def header_length(lines: Sequence[Line], columns: Sequence[Column]) -> int:
    first = lines[0]
    is_set_off = len(lines) > 1 and _is_bold(first) and not any(map(_is_bold, lines[1:3]))
    if has_figures(first):
        lacks_label = _is_bold(first) and nearest(first.cells[0], columns) > 0
        return int((is_set_off or lacks_label) and not _AMOUNT.search(first.whole.text))
    is_labelled = len(first.cells) == 2 and first.cells[0].text.endswith(":")
    if is_labelled or any(check_box(state) in first.whole.text for state in (True, False)):  # a form
        return 0
    length = 1
    for above, line in pairwise(lines[: min(_MOST_LINES, len(lines) - 1)]):
        is_numbered = line.cells[0].text.isdecimal() and len(line.cells[0].text) < 4
        if (
            _is_data(line)
            or is_numbered
            or not (_goes_on(above, line, columns) or _is_wrapped(lines[length - 1 :], columns))
        ):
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
        if not _are_groups_meant(groups, line, below, columns):
            groups = []
        for position, cell in enumerate(line.cells):
            if len(line.cells) == len(columns):
                covered = [position]
            else:
                covered = _ruled_group(cell, line, columns)
                if len(covered) < 2 and groups:
                    covered = groups[position]
            for index in covered or overlapped(cell, columns) or [nearest(cell, columns)]:
                names.cells.setdefault(index, []).append(cell)
    return names


def is_group_name(line: Line, below: Line, columns: Sequence[Column]) -> bool:
    """Whether a line of one cell names columns after the first, and is not the whole table's title."""
    text = line.whole
    if text.left < columns[0].right or abs(text.centre - _centre(columns)) < text.size:
        return False
    if _ruled_group(text, line, columns):
        return True
    if line.rules.xs(text.middle, float("-inf"), columns[0].left):  # in one box as wide as the table
        return False
    is_tight = below.whole.middle - text.middle < 1.4 * text.size
    is_over_dates = any(letter.isdigit() for cell in below.cells[-2:] for letter in cell.text)
    return text.right > columns[1].left and (is_tight or is_over_dates)


def _is_bold(line: Line) -> bool:
    return all(cell.is_bold for cell in line.cells)


def _is_data(line: Line) -> bool:
    """A line of bold names may hold a figure, such as a footnote's number."""
    cells = [cell.text for cell in line.cells[1:] or line.cells]
    is_named = _is_bold(line) and sum(map(is_figure, cells)) < len(cells) / 3
    return (has_figures(line) and not is_named) or max(map(len, cells)) > _LONGEST_NAME


def _goes_on(above: Line, line: Line, columns: Sequence[Column]) -> bool:
    has_stub, had_stub = (nearest(each.cells[0], columns) == 0 for each in (line, above))
    if len(line.cells) == 1 and has_stub:  # the label of the first section
        return False
    is_parted = bool(line.rules.ys(line.cells[0].centre, above.whole.middle, line.whole.middle))
    is_spaced = line.whole.middle - above.whole.middle > 1.4 * line.whole.size
    if len(above.cells) == len(columns) and (is_parted or is_spaced):  # every column has its name
        return False
    is_second_level = len(above.cells) < len(line.cells) and len(above.cells) < len(columns) - 1
    if is_second_level or not has_stub or (_is_bold(above) and _is_bold(line)):
        return True
    return not had_stub and not is_parted and any(cell.text[-4:].isdigit() for cell in line.cells[1:])


def _is_wrapped(lines: Sequence[Line], columns: Sequence[Column]) -> bool:
    """Whether the second line has the rest of some names: words that read on, over columns of figures."""
    above, line, *body = lines[:5]
    rows = [place_cells(each, columns).cells for each in body]
    over_figures = [
        cell.text
        for index, (cell, *_) in place_cells(line, columns).cells.items()
        if 2 * sum(is_figure(row[index][0].text) for row in rows if index in row) > len(rows)
    ]
    is_parted = line.rules.ys(line.cells[-1].centre, above.whole.middle, line.whole.middle)
    is_tight = line.whole.middle - above.whole.middle < 1.6 * line.whole.size and not is_parted
    is_closed = line.rules.ys(line.cells[-1].centre, line.whole.middle, body[0].whole.middle)
    reads_on = all(cell.text[0].islower() or cell.text[0] in "([" for cell in line.cells)
    return bool(over_figures and is_tight and (reads_on or is_closed))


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
    """For each cell, its share when the columns after the first are shared out evenly."""
    has_stub = nearest(line.cells[0], columns) == 0
    names = line.cells[has_stub:]
    if not names or (len(columns) - 1) % len(names):
        return []
    share = (len(columns) - 1) // len(names)
    groups = [list(range(start, start + share)) for start in range(1, len(columns), share)]
    return [[0]] * has_stub + groups


def _are_groups_meant(groups: list[list[int]], line: Line, below: Line, columns: Sequence[Column]) -> bool:
    """They are if the names below repeat from group to group, or if each name is centred on its group."""
    if not groups:
        return False
    if len(groups[-1]) > 1 and any(
        cell.text[0].islower()
        for cell in below.cells
        if overlapped(cell, [Column(line.cells[-1].left, line.cells[-1].right)])
    ):
        return False  # the name goes on below
    lower = [cell.text for cell in below.cells[1 - len(columns) :]]
    share = len(groups[-1])
    if 1 < share < len(lower) == len(columns) - 1 and lower[share:] == lower[:-share]:
        return True
    if below is not line and len(lower) < len(columns) - 1 and not _even_groups(below, columns):
        return False  # a ragged line below shows that this is only the top of one tall name
    shares = ((cell, columns[group[0] : group[-1] + 1]) for cell, group in zip(line.cells, groups, strict=True))
    return all(
        own[0] is columns[0] or abs(cell.centre - _centre(own)) <= max(cell.size, (own[-1].right - own[0].left) / 5)
        for cell, own in shares
    )
