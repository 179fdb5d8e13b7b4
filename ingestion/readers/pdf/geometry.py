"""Pieces of text on a page, and the lines that they form. Lengths are in points, from the top left."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from ingestion.readers.lines import space_between
from ingestion.readers.marks import raised

Box = tuple[float, float, float, float]

BULLET = r"[•◦▪▫■□●○‣⁃∙·►▶➢➤✓✔\ue000-\uf8ff]"  # symbol fonts put their bullets in the private range
NUMBER_MARK = r"(?:\d{1,3}[.)]|\((?:\d{1,2}|[a-z]|[ivx]{2,4})\)|[a-z][.)])"
_LONE_BULLET = re.compile(f"{BULLET}|[☐☒]")
_LONE_MARK = re.compile(rf"{NUMBER_MARK}|[-*o]|[QA][.:]|\d+(?:\.\d+)+\.")
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹]\(?")
_SPACED_SIGN = re.compile(r"\(?[$€£¥₹] \(?[\d.,-]+\)?|\(?[\d.,]+\)? %\)?")
_FIGURE_ENDING = re.compile(r"[%)]+")
# In ems, as are all small constants in this package.
_CELL_GAP, _WORD_GAP, _WIDEST_AMOUNT = 0.85, 0.12, 7


@dataclass(slots=True)
class Span:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    is_bold: bool = False
    is_italic: bool = False
    is_monospaced: bool = False

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left


@dataclass(frozen=True, slots=True)
class Rule:
    """A drawn line: it lies `at` one coordinate and runs along the other."""

    at: float
    start: float
    end: float


@dataclass(frozen=True)
class Rules:
    across: Sequence[Rule] = ()
    down: Sequence[Rule] = ()

    def ys(self, x: float, top: float, bottom: float) -> list[float]:
        """Where a vertical path meets rules."""
        return [rule.at for rule in self.across if top < rule.at < bottom and rule.start < x < rule.end]

    def xs(self, y: float, left: float, right: float) -> list[float]:
        """Where a horizontal path meets rules."""
        return [rule.at for rule in self.down if left < rule.at < right and rule.start < y < rule.end]


@dataclass
class Line:
    spans: list[Span]  # from left to right
    rules: Rules

    @cached_property
    def whole(self) -> Span:
        return merge(self.spans)

    @cached_property
    def cells(self) -> list[Span]:
        """The line cut at wide gaps and at rules. Signs and list markers stay with what they belong to."""
        groups = [[self.spans[0]]]
        for before, span in pairwise(self.spans):
            gap = (span.left - before.right) / max(span.size, before.size)
            is_ruled = gap > _WORD_GAP and self.rules.xs(span.middle, before.right - 1, span.left + 1)
            if gap > _CELL_GAP or is_ruled or _starts_amount(before, span):
                groups.append([])
            groups[-1].append(span)
        cells = _attach_signs([merge(group) for group in groups])
        if len(cells) == 2 and _LONE_MARK.fullmatch(cells[0].text) and any(map(str.isalpha, cells[1].text)):
            return [self.whole]
        return cells


def find_lines(spans: Iterable[Span], rules: Rules) -> list[Line]:
    """The page's lines, from the top down.

    Each span is compared with its neighbour, so a line of a skewed scan holds.
    """
    rows: list[list[Span]] = []
    ends: list[float] = []  # the middle of each row's last span of full size
    for span in sorted(spans, key=lambda span: span.left):
        middle = span.middle
        distances = [abs(end - middle) for end in ends]
        if distances and (distance := min(distances)) < span.size:
            index = distances.index(distance)
            size = max(other.size for other in rows[index][-2:])
            if distance < min(max(size, span.size) / 2, size):
                rows[index].append(span)
                if span.size > 0.85 * size:
                    ends[index] = middle
                continue
        rows.append([span])
        ends.append(middle)
    return sorted((Line(row, rules) for row in rows), key=lambda line: line.whole.middle)


def merge(spans: Sequence[Span]) -> Span:
    """Neighbours on one line as a single span."""
    if len(spans) == 1:
        return spans[0]
    main = max(spans, key=lambda span: len(span.text))
    words = [spans[0].text]
    for before, span in pairwise(spans):
        gap = (span.left - before.right) / main.size
        is_raised = span.size < 0.85 * before.size and span.middle < before.middle
        # Justified Chinese is spread out without having spaces.
        least_gap = _WORD_GAP if space_between(before.text, span.text) else _CELL_GAP
        if gap > least_gap or gap < -1 or _LONE_BULLET.fullmatch(before.text):
            words.append(span.text)
        else:
            words[-1] += raised(span.text, before.text) if is_raised else span.text
    text = " ".join(words)
    is_bold = all(span.is_bold for span in spans if len(span.text) > 3 or span is main)
    is_italic = all(span.is_italic for span in spans)
    is_monospaced = all(span.is_monospaced for span in spans)
    left, _, right, _ = bounds(spans)
    return Span(text, left, main.top, right, main.bottom, main.size, is_bold, is_italic, is_monospaced)


def bounds(spans: Sequence[Span]) -> Box:
    return (
        min(span.left for span in spans),
        min(span.top for span in spans),
        max(span.right for span in spans),
        max(span.bottom for span in spans),
    )


def turn(box: Box, angle: int, width: float, height: float) -> Box:
    """Where a box comes to lie when its page, of the given size, is turned anticlockwise."""
    left, top, right, bottom = box
    match angle % 360:
        case 90:
            return top, width - right, bottom, width - left
        case 180:
            return width - right, height - bottom, width - left, height - top
        case 270:
            return height - bottom, left, height - top, right
    return box


def _starts_amount(before: Span, span: Span) -> bool:
    """A currency sign at the left of its cell may stand hard by the figure in the cell before."""
    return span.text == "$" and not any(map(str.isalpha, before.text)) and before.text != "("


def _attach_signs(cells: list[Span]) -> list[Span]:
    attached: list[Span] = []
    for cell in cells:
        if _SPACED_SIGN.fullmatch(cell.text):
            cell = replace(cell, text=cell.text.replace(" ", ""))
        before = attached[-1] if attached else None
        if before and _CURRENCY.fullmatch(before.text) and not cell.text[0].isalpha():
            is_near = cell.left - before.left < _WIDEST_AMOUNT * cell.size
            attached[-1] = replace(cell, text=before.text + cell.text, left=before.left if is_near else cell.left)
        elif before and _FIGURE_ENDING.fullmatch(cell.text) and before.text.rstrip(")")[-1:].isdigit():
            attached[-1] = replace(before, text=before.text + cell.text)
        elif before and len(attached) == 1 and _LONE_BULLET.fullmatch(before.text):
            attached[-1] = merge([before, cell])
        else:
            attached.append(cell)
    return attached
