"""Turns liteparse's page into upright layers of text, one for each direction of writing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from liteparse import ParsedPage, TextItem

from core.documents import Place
from ingestion.readers.lines import is_right_to_left
from ingestion.readers.pdf.geometry import Box, Line, Rule, Rules, Span, bounds, find_lines, turn

# What `layers` needs from liteparse.
PARSER_OPTIONS: dict[str, Any] = {
    "emit_word_boxes": True,
    "extract_text_metadata": True,
    "extract_vector_graphics": True,
    "preserve_very_small_text": True,
    "quiet": True,
}

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|cmbx|sfbx", re.I)
_ITALIC = re.compile(r"italic|oblique|-it$|cmti", re.I)
_MONOSPACED = re.compile(r"courier|mono(?!type)|consolas|menlo|cmtt|sftt|nimbusmon", re.I)
_DOT_LEADER = re.compile(r"(?:\. ?){5,}")
_SIGN_AFTER_FIGURE = re.compile(r"[\d%)-] \$(?: |$)")
_MISREAD_BULLET = re.compile(r"^[©¢«®°](?!\s*\d)")
_THICKEST_RULE = 2.5
_MOST_TILT = 10  # degrees; text tilted further is a watermark or a stamp


@dataclass
class Layer:
    page: int
    angle: int  # by which the page was turned to make this text upright
    width: float
    height: float
    lines: list[Line]
    rules: Rules
    is_mirrored: bool = False  # so that a page that is read from the right is laid out like any other

    def place(self, spans: list[Span]) -> Place:
        """The place on the page as it is shown, before any turning."""
        left, top, right, bottom = bounds(spans)
        if self.is_mirrored:
            left, right = self.width - right, self.width - left
        left, top, right, bottom = turn((left, top, right, bottom), -self.angle, self.width, self.height)
        return Place(page=self.page, box=(round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)))


def layers(page: ParsedPage, turned: int = 0) -> list[Layer]:
    """The one with most text first. `turned` is the angle by which liteparse has turned the page."""
    by_direction: dict[tuple[int, bool], list[TextItem]] = defaultdict(list)
    for item in page.text_items:
        if item.text.strip() and not (item.confidence is not None and item.text == "|"):  # a scanned rule
            angle = round(item.rotation / 90) * 90
            by_direction[angle % 360, abs(item.rotation - angle) > _MOST_TILT].append(item)
    found = []
    for (angle, _), items in sorted(by_direction.items(), key=lambda pair: -_length(pair[1])):
        rules = drawn_rules(page, angle)
        width, height = (page.height, page.width) if angle % 180 else (page.width, page.height)
        spans = list(_spans(items, angle, page))
        if is_mirrored := is_right_to_left("".join(item.text for item in items)):
            spans = [replace(span, left=width - span.right, right=width - span.left) for span in spans]
            across = [Rule(rule.at, width - rule.end, width - rule.start) for rule in rules.across]
            rules = Rules(across, [replace(rule, at=width - rule.at) for rule in rules.down])
        if lines := find_lines(spans, rules):
            found.append(Layer(page.page_num, angle + turned, width, height, lines, rules, is_mirrored))
    return found


def _length(items: list[TextItem]) -> int:
    return sum(len(item.text) for item in items)


def _spans(items: list[TextItem], angle: int, page: ParsedPage) -> Iterator[Span]:
    scanned_heights = [item.height for item in items if item.confidence is not None for _ in item.text]
    usual_height = median(scanned_heights) if scanned_heights else 0
    has_misread_bullets = scanned_heights and sum(bool(_MISREAD_BULLET.match(item.text)) for item in items) > 2
    for item in items:
        font = item.font_name or ""
        face = [bool(pattern.search(font)) for pattern in (_BOLD, _ITALIC, _MONOSPACED)]
        height = item.width if angle % 180 else item.height
        if item.confidence is not None:
            # OCR measures ink, so "use" is half as high as "Apply" in the same type.
            size = height if height > 1.5 * usual_height else usual_height
        else:
            size = item.font_height if item.font_height and item.font_height > height / 3 else height
            # The font is only that of the item's first letter, which may belong to a run-in head.
            if not angle % 180 and item.words and item.words[-1].height > 1.05 * item.words[0].height:
                face = [False] * len(face)
        for text, box in _pieces(item):
            if has_misread_bullets:
                text = _MISREAD_BULLET.sub("•", text)
            yield Span(text, *turn(box, angle, page.width, page.height), max(size, 1), *face)


def _pieces(item: TextItem) -> Iterator[tuple[str, Box]]:
    """The item whole, unless it holds several cells."""
    if item.words and (_DOT_LEADER.search(item.text) or _SIGN_AFTER_FIGURE.search(item.text)):
        for word in item.words:
            text = _DOT_LEADER.sub(" ", word.text).strip()
            if text.strip("."):
                yield text, (word.x, word.y, word.x + word.width, word.y + word.height)
        return
    yield " ".join(item.text.split()), (item.x, item.y, item.x + item.width, item.y + item.height)


def drawn_rules(page: ParsedPage, angle: int = 0) -> Rules:
    return _rules(turn(box, angle, page.width, page.height) for box in _drawn_lines(page))


def _drawn_lines(page: ParsedPage) -> Iterator[Box]:
    if not page.vector_graphics:
        return
    for line in page.vector_graphics.lines:
        if line.stroke:
            yield min(line.x1, line.x2), min(line.y1, line.y2), max(line.x1, line.x2), max(line.y1, line.y2)
    for shape in page.vector_graphics.shapes:
        left, top, width, height = shape.bbox
        if min(width, height) <= _THICKEST_RULE:
            yield left, top, left + width, top + height


def _rules(boxes: Iterable[Box]) -> Rules:
    across, down = [], []
    for left, top, right, bottom in boxes:
        if bottom - top <= _THICKEST_RULE < right - left:
            across.append((round(top), left, right))
        elif right - left <= _THICKEST_RULE < bottom - top:
            down.append((round(left), top, bottom))
    return Rules(_joined(across), _joined(down))


def _joined(strokes: list[tuple[int, float, float]]) -> list[Rule]:
    """A rule is often drawn a cell at a time."""
    rules: list[Rule] = []
    for at, start, end in sorted(strokes):
        if rules and rules[-1].at == at and start <= rules[-1].end + 1.5:
            rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
        else:
            rules.append(Rule(at, start, end))
    return rules
