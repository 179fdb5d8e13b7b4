"""Reading order: cuts a page at the gutters between columns of prose, but not at those of a table."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from ingestion.readers.lines import starts_mid_sentence
from ingestion.readers.pdf.geometry import Line, Rules, Span, bounds, find_lines
from ingestion.readers.pdf.grid import TALLEST_ROW

# In ems.
_NARROWEST_GUTTER = 0.6
_NARROWEST_COLUMN = 8
_WIDER_THAN_MOST_CELLS = 16


def regions(lines: list[Line], rules: Rules) -> Iterator[list[Line]]:
    """Runs of lines that are read straight down, in the order in which they are read."""
    if not lines:
        return
    gutter = max(_gutters(lines, rules), key=lambda found: found[2] - found[1], default=None)
    if gutter is None:
        yield lines
        return
    x, start, end = gutter
    spans = [span for line in lines[start:end] for span in line.spans]
    yield from regions(lines[:start], rules)
    yield from regions(find_lines((span for span in spans if span.left < x), rules), rules)
    yield from regions(find_lines((span for span in spans if span.left >= x), rules), rules)
    yield from regions(lines[end:], rules)


def _gutters(lines: list[Line], rules: Rules) -> Iterator[tuple[float, int, int]]:
    """Each gutter's position, with the range of lines that it parts."""
    em = median(line.whole.size for line in lines)
    margin = min(line.whole.left for line in lines)
    edges = Counter(int(span.left) for line in lines for span in _after_gaps(line, em))
    for edge in sorted(edges):
        if edges[edge] + edges[edge + 1] < 2 or edge < margin + _NARROWEST_COLUMN * em:
            continue
        near, far = edge - _NARROWEST_GUTTER * em, edge - 0.2 * em
        for start, end in _clear_runs(lines, near, far, rules):
            if end - start > 1:
                end = _end_of_columns(lines, end, far)
                if _parts_columns(lines[start:end], far, rules):
                    yield far, start, end


def _clear_runs(lines: list[Line], near: float, far: float, rules: Rules) -> Iterator[tuple[int, int]]:
    """The ranges of lines over which neither text nor a rule crosses a strip of the page."""
    start = 0
    for index, line in enumerate(lines):
        if any(span.left < far and span.right > near for span in line.spans):
            yield start, index
            start = index + 1
        elif index > start and rules.ys((near + far) / 2, lines[index - 1].whole.middle, line.whole.middle):
            yield start, index
            start = index
    yield start, len(lines)


def _after_gaps(line: Line, em: float) -> Iterator[Span]:
    right = float("-inf")
    for span in line.spans:
        if span.left - right >= _NARROWEST_GUTTER * em:
            yield span
        right = span.right


def _end_of_columns(lines: list[Line], end: int, x: float) -> int:
    """A short heading over the full-width text below is no part of the left column."""
    last, before = lines[end - 1].whole, lines[end - 2].whole
    return end - 1 if end < len(lines) and last.right < x and last.top - before.bottom > last.size else end


def _parts_columns(lines: list[Line], x: float, rules: Rules) -> bool:
    lefts = [spans for line in lines if (spans := [span for span in line.spans if span.left < x])]
    rights = [spans for line in lines if (spans := [span for span in line.spans if span.left >= x])]
    if not lefts or not rights or _is_boxed_row(lines, x, rules):
        return False
    is_left_prose = _is_prose([Line(spans, rules).cells[-1] for spans in lefts])
    is_right_prose = _is_prose([Line(spans, rules).cells[0] for spans in rights])
    if is_left_prose == is_right_prose:
        return is_left_prose
    # Beside prose there may be a figure or a table. Unlike a table's cells, its lines keep their own pace.
    prose, other = (lefts, rights) if is_left_prose else (rights, lefts)
    level = sum(
        any(abs(mine[0].middle - theirs[0].middle) < 0.2 * theirs[0].size for theirs in prose) for mine in other
    )
    return len(prose) >= 6 and level < 0.6 * len(other) and _width(other) > 0.6 * _width(prose)


def _is_boxed_row(lines: list[Line], x: float, rules: Rules) -> bool:
    first, last = lines[0].whole, lines[-1].whole
    return bool(
        len(lines) <= TALLEST_ROW
        and rules.xs(first.middle, x - 2 * first.size, x + first.size)
        and rules.ys(x, first.top - first.size, first.middle)
        and rules.ys(x, last.middle, last.bottom + last.size)
    )


def _is_prose(cells: list[Span]) -> bool:
    wordy = [
        cell
        for cell in cells
        if cell.width >= _NARROWEST_COLUMN * cell.size and sum(map(str.isalpha, cell.text)) > len(cell.text) / 2
    ]
    if len(wordy) < max(2, 0.55 * len(cells)):
        return False
    # In a script without capitals, only a line that fills its column shows that the text runs on.
    full = max(0.9 * max(cell.width for cell in wordy), 1.5 * _NARROWEST_COLUMN * wordy[0].size)
    run_on = sum(cell.text[0].islower() or (starts_mid_sentence(cell.text) and cell.width > full) for cell in wordy)
    is_wide = median(cell.width / cell.size for cell in wordy) >= _WIDER_THAN_MOST_CELLS
    return run_on >= 0.25 * len(wordy) or (is_wide and len(wordy) > 2)


def _width(rows: list[list[Span]]) -> float:
    left, _, right, _ = bounds([span for row in rows for span in row])
    return right - left
