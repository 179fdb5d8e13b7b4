"""Finds the runs of lines that are tables."""

from collections.abc import Iterator
from itertools import pairwise

from ingestion.readers.pdf.geometry import Line, Span
from ingestion.readers.pdf.grid import TALLEST_ROW, Column, find_columns, has_figures, overlapped
from ingestion.readers.pdf.headers import is_group_name

# In ems.
_WIDEST_ROW_GAP = 3.2
_CLEAR_GAP = 1.5  # wider than the spaces of justified prose


def split_at_tables(lines: list[Line]) -> Iterator[tuple[bool, list[Line]]]:
    """All the lines, in runs that are each a table (True) or prose (False)."""
    done = start = 0
    while start < len(lines):
        end = _table_end(lines, start) if len(lines[start].cells) > 1 else start
        if not _is_table(lines[start:end], is_at_top=start == 0):
            start += 1
            continue
        columns = find_columns(lines[start:end])
        while start > done and _heads(lines[start - 1], lines[start], columns):
            start -= 1
        if start > done:
            yield False, lines[done:start]
        yield True, lines[start:end]
        done = start = end
    if done < len(lines):
        yield False, lines[done:]


def _table_end(lines: list[Line], start: int) -> int:
    end = start + 1
    fullest = lines[start]
    has_data = has_figures(fullest)
    for index in range(end, len(lines)):
        line, gap = lines[index], _gap(lines[index - 1], lines[index])
        if gap > _WIDEST_ROW_GAP or index - end > TALLEST_ROW:
            break
        if len(line.cells) == 1:
            columns = [Column(cell.left, cell.right) for cell in fullest.cells]
            touched = overlapped(line.whole, columns)
            # The unit may stand in brackets under the names of all columns.
            is_unit = not has_data and index - end < 2 and lines[end].whole.text.startswith("(")
            is_unit = is_unit and line.whole.left > fullest.whole.left - 4 * line.whole.size
            if (len(touched) > 1 and touched[0] == 0 and not is_unit) or line.whole.size > 1.25 * fullest.whole.size:
                break
            if index == end and gap < 0.6 and _is_rest_of_cell(line.whole, lines[index - 1]):
                end += 1
            continue
        is_after_prose = index - end > 3 and all(each.whole.left < fullest.cells[0].right for each in lines[end:index])
        if is_after_prose and not has_data and len(line.cells) > len(fullest.cells) and not has_figures(line):
            break
        is_after_pause = index > end or gap > max(1.0, 1.5 * _gap(lines[end - 2], lines[end - 1]))
        if is_after_pause and _opens_another(line, fullest, has_data):
            break
        end = index + 1
        if len(line.cells) >= len(fullest.cells):
            fullest = line
        has_data = has_data or has_figures(line)
    return end


def _gap(above: Line, line: Line) -> float:
    return (line.whole.top - above.whole.bottom) / line.whole.size


def _is_rest_of_cell(text: Span, above: Line) -> bool:
    is_past_first_column = text.left > above.whole.left + 3 * text.size
    is_under_lone_cell = len(above.cells) == 1 and abs(text.left - above.whole.left) < 1
    return is_past_first_column or is_under_lone_cell or text.text[0].islower()


def _opens_another(line: Line, fullest: Line, has_data: bool) -> bool:
    if has_data and not has_figures(line):
        return len(line.cells) > 2 or line.whole.is_bold or line.cells[-1].text[-4:].isdigit()
    return _straddles(line, fullest) or (has_data and _straddles(fullest, line))


def _straddles(line: Line, other: Line) -> bool:
    columns = [Column(cell.left, cell.right) for cell in other.cells]
    return any(len(overlapped(cell, columns)) > 1 for cell in line.cells)


def _is_table(lines: list[Line], is_at_top: bool) -> bool:
    rows = [line for line in lines if len(line.cells) > 1]
    # One row alone is a table only as the end of the last page's.
    if len(rows) < (1 if is_at_top else 2):
        return False
    if all(line.whole.is_monospaced for line in lines) and not any(map(has_figures, rows)):
        return False
    columns = find_columns(rows)
    tidy = [row for row in rows if all(len(overlapped(cell, columns)) == 1 for cell in row.cells)]
    if len(columns) < 2 or len(tidy) < max(0.6 * len(rows), min(2, len(rows))):
        return False
    is_ruled = any(row.rules.xs(row.whole.middle, row.cells[0].right, row.whole.right) for row in rows)
    clear = sum(
        any(cell.left - before.right > _CLEAR_GAP * cell.size for before, cell in pairwise(row.cells)) for row in rows
    )
    return is_ruled or clear > len(rows) / 2 or sum(map(has_figures, tidy)) > 2


def _heads(line: Line, below: Line, columns: list[Column]) -> bool:
    """Whether a line above the table names some of its columns. A title over all of them does not."""
    return (
        len(line.cells) == 1
        and _gap(line, below) < 1.2
        and not has_figures(below)
        and line.whole.size < 1.2 * below.whole.size
        and is_group_name(line, below, columns)
    )
