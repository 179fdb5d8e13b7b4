"""Writes into a page's text what only its look says: raised figures, strikes, links and check boxes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from liteparse import ParsedPage, TextItem
from liteparse.types import VectorShape, WordBox

from ingestion.readers.marks import STRUCK_END, STRUCK_START, check_box, link_address, raised
from ingestion.readers.pdf.closeup import Exponent
from ingestion.readers.pdf.geometry import Box, Rule

_SMALLEST_BOX, _LARGEST_BOX = 5, 20  # points
_MOST_SHAPES = 1000  # of that size; a page with more is a drawing
_EMPTY_BOX, _TICK = re.compile("[□❑❏◻]"), re.compile(r"(?<!\w)[√✓✔☑☒](?![\d(])")
_TICKS = {"X", "x", "✓", "✔", "✗", "✘", "×"}


def mark_exponents(page: ParsedPage, exponents: Iterable[Exponent]) -> None:
    for base, text, x, y in exponents:
        for item in page.text_items:
            for word in item.words if item.y < y < item.y + item.height else ():
                if not word.x < x < word.x + word.width:
                    continue
                plain, marked = base + text, base + raised(text, base)
                following = next(iter(item.words[item.words.index(word) + 1 :]), None)
                if _plain(plain) in _plain(word.text):
                    at = _plain(word.text).rindex(_plain(plain))
                    if word.text[at + len(plain) :].startswith(("/", "⁄")):  # a fraction's numerator
                        marked = f"{base} {text}"
                    _respell(item, word, word.text[:at] + marked + word.text[at + len(plain) :])
                elif following and _plain(following.text).startswith(_plain(text)):
                    _respell(item, following, raised(text, base) + following.text[len(text) :])


def mark_strikes(page: ParsedPage, rules: Iterable[Rule]) -> None:
    """A strike runs through the middle of words, and unlike a table's rule it ends where they do."""
    level = [item for item in page.text_items if not item.rotation]
    for rule in rules:
        items = [item for item in level if 0.35 < (rule.at + 0.25 - item.y) / max(item.height, 1) < 0.72]
        crossed = [
            (item, word)
            for item in items
            for word in item.words
            if min(rule.end, word.x + word.width) - max(rule.start, word.x) > 0.6 * word.width
            and rule.at < word.y + 0.72 * word.height  # or it underlines a raised word
        ]
        if not any(any(map(str.isalnum, word.text)) for _, word in crossed):
            continue
        slack, left = crossed[0][0].height, min(word.x for _, word in crossed)
        if rule.start < left - slack or rule.end > max(word.x + word.width for _, word in crossed) + slack:
            continue
        for item in items:
            if (words := [word for own, word in crossed if own is item]) and STRUCK_START not in words[0].text:
                _respell(item, words[0], STRUCK_START + words[0].text)
                _respell(item, words[-1], words[-1].text + STRUCK_END)


def mark_links(page: ParsedPage) -> None:
    """A link has an annotation for each of its lines."""
    for target, group in groupby(page.annotations or (), key=lambda annotation: annotation.uri):
        areas = [(at.x, at.y, at.x + at.width, at.y + at.height) for each in group if target and (at := each.rect)]
        inside = [
            (item, word)
            for area in areas
            for item in page.text_items
            for word in item.words
            if _holds(area, (word.x, word.y, word.x + word.width, word.y + word.height))
        ]
        words = "".join(word.text for _, word in inside)
        if any(map(str.isalpha, words)) and (address := link_address(target or "", words)):
            item, word = inside[-1]
            text = word.text.rstrip(".,;:")
            _respell(item, word, f"{text} ({address}){word.text[len(text) :]}")


def mark_typed_boxes(page: ParsedPage) -> None:
    """An empty square is a bullet, unless there are ticks on its page or another square on its line."""
    counts = [len(_EMPTY_BOX.findall(item.text)) for item in page.text_items]
    if any(counts) and (max(counts) > 1 or any(_TICK.search(item.text) for item in page.text_items)):
        for item in page.text_items:
            item.text = _TICK.sub(check_box(True), _EMPTY_BOX.sub(check_box(False), item.text))


def mark_check_boxes(page: ParsedPage) -> None:
    fields = [field for field in page.form_fields or () if field.type in ("checkbox", "radio")]
    boxes = {
        (rect.x, rect.y, rect.x + rect.width, rect.y + rect.height): bool(field.checked)
        for field in fields
        if (rect := field.rect)
    }
    if not boxes and not any((boxes := _in_a_form(dict(_drawn_boxes(page)), page)).values()):
        return  # with no tick on the page, they may be bullets or a chart's legend
    for box in boxes:
        page.text_items[:] = [item for item in page.text_items if not (_is_tick(item) and _holds(box, _box(item)))]
    # All are placed before any is added, since a label grows by its box.
    for box, label in [(box, _label(box, page)) for box in boxes]:
        if label is None:
            continue
        left, _, right, _ = box
        mark, end = check_box(boxes[box]), label.x + label.width
        if _gap(box, label) > 2 * label.height:  # it takes the type of its line, or it would start a paragraph
            page.text_items.append(replace(label, text=mark, x=left, width=right - left, words=[]))
        elif label.x > left:
            label.text, label.x, label.width = f"{mark} {label.text}", left, end - left
        else:
            label.text, label.width = f"{label.text} {mark}", max(right, end) - label.x


def _label(box: Box, page: ParsedPage) -> TextItem | None:
    beside = (item for item in page.text_items if item.y < (box[1] + box[3]) / 2 < item.y + item.height)
    return min(beside, key=lambda item: _gap(box, item), default=None)


def _gap(box: Box, item: TextItem) -> float:
    return float(max(item.x - box[2], box[0] - item.x - item.width))


def _in_a_form(boxes: dict[Box, bool], page: ParsedPage) -> dict[Box, bool]:
    """A square in a drawing has neither a label nor others of its size."""
    widths = Counter(round(box[2] - box[0], 1) for box in boxes)
    return {
        box: is_ticked
        for box, is_ticked in boxes.items()
        if (label := _label(box, page)) and (widths[round(box[2] - box[0], 1)] > 1 or _gap(box, label) < label.height)
    }


def _drawn_boxes(page: ParsedPage) -> Iterator[tuple[Box, bool]]:
    shapes = page.vector_graphics.shapes if page.vector_graphics else []
    small = [shape for shape in shapes if max(shape.bbox[2:]) < 1.5 * _LARGEST_BOX]
    if not page.vector_graphics or not small or len(small) > _MOST_SHAPES:
        return
    level = [line for line in page.vector_graphics.lines if abs(line.y1 - line.y2) < 0.1]
    found: list[Box] = []
    for shape in small:
        left, top, width, height = shape.bbox
        box = (left, top, left + width, top + height)
        is_square = _SMALLEST_BOX <= width <= _LARGEST_BOX and abs(width - height) < 0.15 * width
        if not is_square or not shape.stroke or _is_filled(shape) or any(_holds(other, box) for other in found):
            continue
        has_top = any(abs(line.y1 - top) < 2 and abs(min(line.x1, line.x2) - left) < 2 for line in level)
        texts = [item for item in page.text_items if _holds(box, _box(item))]
        if (has_top or shape.has_curve) and all(map(_is_tick, texts)):
            found.append(box)
            inside = (other for other in small if _holds(box, _extent(other)) and min(other.bbox[2:]) > 0.25 * width)
            is_inked = any(_is_filled(other) or (other.stroke and other.bbox != shape.bbox) for other in inside)
            yield box, is_inked or bool(texts)


def _is_filled(shape: VectorShape) -> bool:
    """Whether it is filled with a dark colour. Colours are written AARRGGBB."""
    return shape.fill and sum(bytes.fromhex(shape.fill_color or "ff000000")[1:]) < 3 * 160


def _is_tick(item: TextItem) -> bool:
    is_symbol = "ding" in (item.font_name or "").lower()
    return item.text.strip() in _TICKS or (is_symbol and len(item.text.strip()) == 1)


def _box(item: TextItem) -> Box:
    return item.x, item.y, item.x + item.width, item.y + item.height


def _extent(shape: VectorShape) -> Box:
    left, top, width, height = shape.bbox
    return left, top, left + width, top + height


def _holds(box: Box, other: Box) -> bool:
    """The other's centre."""
    return box[0] < (other[0] + other[2]) / 2 < box[2] and box[1] < (other[1] + other[3]) / 2 < box[3]


def _plain(text: str) -> str:
    """liteparse writes every dash as a hyphen."""
    return text.replace("−", "-").replace("–", "-")


def _respell(item: TextItem, word: WordBox, text: str) -> None:
    position = 0
    for each in item.words:
        if (position := item.text.find(each.text, position)) < 0:
            return
        if each is word:
            item.text, word.text = item.text[:position] + text + item.text[position + len(word.text) :], text
            return
        position += len(each.text)
