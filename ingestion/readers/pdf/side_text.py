"""Line numbers and notes in the side margin, which would make a table of the prose beside them."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from statistics import median

from ingestion.readers.lines import starts_mid_sentence
from ingestion.readers.pdf.geometry import Line, Rules, Span, find_lines, merge
from ingestion.readers.pdf.grid import Column, find_columns, is_figure, overlapped
from ingestion.readers.pdf.tables import split_at_tables

_FEWEST_NUMBERS = 4
_LINES_OF_A_PAGE = 20
_NARROWEST_PROSE = 20  # ems
_WIDEST_MARGIN = 0.25  # of the page
_SENTENCE_ENDS = tuple(".?!:。")


def without_line_numbers(lines: list[Line]) -> list[Line]:
    """Transcripts and bills number every line, and manuscripts every fifth."""
    numbered = [line for line in lines if line.spans[0].text.isdecimal() and len(line.spans[0].text) < 6]
    texts = [merge(line.spans[1:]) for line in numbered if len(line.spans) > 1]
    if len(texts) < _FEWEST_NUMBERS:
        return lines
    margin = min(text.left for text in texts)
    numbered = [line for line in numbered if line.spans[0].right < margin]
    steps = [int(below.spans[0].text) - int(line.spans[0].text) for line, below in pairwise(numbered)]
    if len(steps) < _FEWEST_NUMBERS - 1 or max(steps.count(1), steps.count(5)) < 0.85 * len(steps):
        return lines
    numbers = {id(line.spans[0]) for line in numbered}
    bare = [
        Line(spans, line.rules) for line in lines if (spans := [span for span in line.spans if id(span) not in numbers])
    ]
    # The rows of a numbered table or list stand alone, while these sentences run on from one number to the next.
    pairs = [
        (line, below) for line, below in pairwise(bare) if any(below.whole.middle == text.middle for text in texts)
    ]
    run_on = sum(_runs_on(line.whole, below.whole) and len(below.cells) == 1 for line, below in pairs)
    has_stops = any(line.whole.text.endswith(_SENTENCE_ENDS) for line in bare)
    # Nor does a table number its empty lines.
    is_ruled_paper = len(lines) - len(bare) > 2 and len(numbered) >= _LINES_OF_A_PAGE
    return bare if has_stops and run_on >= (1 if is_ruled_paper else max(2, 0.25 * len(texts))) else lines


def apart_from_margin(lines: list[Line], width: float) -> tuple[list[Line], list[Line]]:
    """The page's body, and the running head, page number or caption that stands in a strip of its own beside it."""
    spans = sorted((span for line in lines for span in line.spans), key=lambda span: span.left)
    reaches = accumulate((span.right for span in spans), max)
    for count, (reach, span) in enumerate(zip(reaches, spans[1:], strict=False), 1):
        is_left = reach < _WIDEST_MARGIN * width
        if span.left - reach > 0.5 * span.size and (is_left or span.left > (1 - _WIDEST_MARGIN) * width):
            outer, inner = (spans[:count], spans[count:]) if is_left else (spans[count:], spans[:count])
            notes, body = find_lines(outer, Rules()), find_lines(inner, lines[0].rules)
            if 2 * len(notes) <= len(body) and _are_beside(notes, body):
                return body, notes
    return lines, []


def _are_beside(notes: list[Line], body: list[Line]) -> bool:
    """Unlike the labels of paragraphs, they stand two to a paragraph, or include a page number in large type."""
    tops = [line.whole.middle for line in body]
    starts = [0, *(at for at, pair in enumerate(pairwise(body), 1) if not _flows(pair[0].whole, pair[1].whole))]
    size = median(line.whole.size for line in body)
    apart = [notes[0].whole]
    apart += [note.whole for above, note in pairwise(notes) if note.whole.top - above.whole.bottom > size]
    paragraphs = [bisect_right(starts, bisect_left(tops, note.top)) for note in apart]
    has_page_number = [note.size > 1.1 * size for note in apart if note.text.isdecimal()] == [True]
    return len(set(paragraphs)) < len(paragraphs) or (has_page_number and not apart[0].text.isdecimal())


def _flows(line: Span, following: Span) -> bool:
    is_full = line.width > max(0.9 * following.width, _NARROWEST_PROSE * line.size)
    return is_full and following.top - line.bottom < 0.5 * line.size and not line.text.endswith(_SENTENCE_ENDS)


def apart_from_notes(lines: list[Line]) -> list[list[Line]]:
    """Regions to read. A head comes before the paragraph that it stands by, and any other note after the prose."""
    regions: list[list[Line]] = [[]]
    asides: list[list[Line]] = []
    for is_table, run in split_at_tables(lines):
        margin = _margin_of_notes(run) if is_table else None
        note: list[Line] = []
        for line in run:
            own = [span for span in line.spans if margin and overlapped(span, [margin])]
            rest = [span for span in line.spans if span not in own]
            if own and (not note or own[0].top - note[-1].whole.bottom > own[0].size):
                note = []
                interrupts = rest and regions[-1] and _runs_on(regions[-1][-1].whole, merge(rest))
                if interrupts or own[0].left > run[0].whole.left + _NARROWEST_PROSE * own[0].size / 2:
                    asides.append(note)
                else:
                    regions += [note, []]
            note += [Line(own, line.rules)] if own else []
            regions[-1] += [Line(rest, line.rules) if own else line] if rest else []
    return [region for region in (*regions, *asides) if region]


def _margin_of_notes(lines: list[Line]) -> Column | None:
    """Of what looks like a table, the column that is only a few notes, in other type, beside running prose."""
    columns = find_columns(lines)
    if len(columns) != 2 or any(line.rules.xs(line.whole.middle, columns[0].right, columns[1].left) for line in lines):
        return None
    margin, body = sorted(columns, key=lambda column: column.right - column.left)
    notes, prose = (
        [cell for line in lines for cell in line.cells if overlapped(cell, [each])] for each in (margin, body)
    )
    is_wide = body.right - body.left > max(_NARROWEST_PROSE * prose[0].size, 2 * (margin.right - margin.left))
    flows = sum(_runs_on(*pair) and starts_mid_sentence(pair[1].text) for pair in pairwise(prose)) >= 0.4 * len(prose)
    size = median(cell.size for cell in prose)
    set_off = sum(abs(note.size - size) > 0.05 * size or note.is_bold or note.is_italic for note in notes)
    beside = [cell for line in lines if len(line.cells) > 1 for cell in line.cells if cell in prose]
    # Notes in the same type give themselves away by standing beside the middle of a sentence.
    mid_sentence = sum(below in beside and _runs_on(above, below) for above, below in pairwise(prose))
    are_notes = 2 * set_off > len(notes) or mid_sentence >= max(len(beside) - 1, 2)
    are_amounts = 2 * sum(is_figure(note.text) for note in notes) > len(notes)
    return margin if is_wide and flows and are_notes and not are_amounts else None


def _runs_on(line: Span, following: Span) -> bool:
    is_full = line.width > _NARROWEST_PROSE * line.size * 0.75
    goes_on = starts_mid_sentence(following.text) or (following.text.isupper() and line.text.isupper())
    return is_full and goes_on and not line.text.endswith(_SENTENCE_ENDS)
