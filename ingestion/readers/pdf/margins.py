"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ingestion.readers.pdf.geometry import Line
from ingestion.readers.pdf.pages import Layer

_MARGIN = 0.12  # of the page's height
_MOST_LINES = 3
# Only a number set like a page's may change: "Invoice 1041" and "Invoice 1042" are two titles.
_PAGE_NUMBER = re.compile(
    r"(?:^|(?<=[|·•-] )|(?<=page )|(?<=seite )|(?<=p\. ))(\d{1,6})(?=$| [|·•-]| of \d| ?/ ?\d)", re.I
)
_ONLY_PAGE_NUMBER = re.compile(r"(?:page |- ?)?\d{1,6}(?: ?-| of \d+| ?/ ?\d+)?", re.I)


class Margins:
    """Learns what repeats from page to page, and takes it out everywhere but on its first page."""

    def __init__(self, page_count: int) -> None:
        self._enough = 2 if page_count <= 4 else 3
        self._counts: Counter[str] = Counter()
        self._kept: set[str] = set()

    def learn(self, page: list[Layer]) -> None:
        self._counts.update({_key(line, layer.page) for layer, line in _outer_lines(page)})

    def strip(self, page: list[Layer], body_size: float) -> None:
        for layer, line in list(_outer_lines(page)):
            key = _key(line, layer.page)
            if self._counts[key] < self._enough or line.whole.size > 1.3 * body_size:
                continue
            if key in self._kept or _ONLY_PAGE_NUMBER.fullmatch(line.whole.text):
                layer.lines = [other for other in layer.lines if other is not line]
            self._kept.add(key)


def is_in_margin(top: float, bottom: float, height: float) -> bool:
    return bottom < _MARGIN * height or top > (1 - _MARGIN) * height


def _outer_lines(page: list[Layer]) -> Iterator[tuple[Layer, Line]]:
    for layer in page[:1]:
        for inwards in (layer.lines, layer.lines[::-1]):
            yield from ((layer, line) for line in _set_apart(inwards, layer.height))
    for layer in page[1:]:
        if len(layer.lines) <= _MOST_LINES:  # a watermark, or a note up the side
            yield from ((layer, line) for line in layer.lines)


def _set_apart(inwards: list[Line], height: float) -> list[Line]:
    """The lines in the margin that white space parts from the page's body."""
    count = 0
    for index, (line, inner) in enumerate(pairwise(inwards[: _MOST_LINES + 1])):
        text = line.whole
        if not is_in_margin(text.top, text.bottom, height) and not _ONLY_PAGE_NUMBER.fullmatch(text.text):
            break
        distance = abs(inner.whole.middle - text.middle) / text.size
        if len(line.cells) == len(inner.cells) > 1 and distance < 3:  # rows of a table
            break
        if distance > 1.7:
            count = index + 1
    return inwards[:count]


def _key(line: Line, page: int) -> str:
    cells = (_PAGE_NUMBER.sub(lambda match: f"#{int(match[0]) - page}", cell.text) for cell in line.cells)
    return "\t".join(sorted(cells))  # left and right pages mirror each other
