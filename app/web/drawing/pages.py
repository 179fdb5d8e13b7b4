"""Draws the page of a PDF or a scan that a quote stands on, and says where its words are."""

import io
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from liteparse import LiteParse, ParseError
from PIL import Image

from answering.answer import Line
from app.web.drawing.word_boxes import Word, find_exactly, find_in_any_order, find_in_runs, join_lines
from core.errors import UnreadableError, first_line
from core.settings import IngestSettings
from ingestion.readers import image
from ingestion.readers.context import Context
from ingestion.readers.formats import EXTENSIONS_BY_MODULE
from ingestion.readers.pdf import ocr
from ingestion.readers.pdf.geometry import Box, turn
from ingestion.readers.pdf.pages import PARSER_OPTIONS

_PIXELS = 1700  # along the longer side
_MOST_PAGES = 3
_parsing = threading.Lock()  # PDFium is not made for threads


@dataclass(frozen=True)
class Drawing:
    number: int
    webp: bytes
    size: tuple[int, int]  # in pixels
    words: list[Box]  # in fractions of the picture
    blocks: list[Box]  # that hold quoted words which were not found one by one


@dataclass
class Highlight:
    words: list[Word] = field(default_factory=list)
    blocks: list[tuple[int, Box]] = field(default_factory=list)  # with their pages


@dataclass(frozen=True)
class _Page:
    width: float
    height: float
    words: list[Word]
    angle: int  # by which it must be turned to be read


def has_pages(name: str) -> bool:
    return PurePath(name).suffix.lower() in (".pdf", *EXTENSIONS_BY_MODULE["image"])


def draw_pages(name: str, data: bytes, lines: Sequence[Line], settings: IngestSettings) -> list[Drawing]:
    """The pages of the marked lines, or else of the first line."""
    try:
        pages = Pages(name, data, settings)
        found = pages.highlight(lines)
        numbers = {word.page for word in found.words} | {number for number, _ in found.blocks}
        first = next((line.page for line in lines if line.page), 1)
        return [pages.draw(number, found) for number in sorted(numbers or {first})[:_MOST_PAGES]]
    except (ParseError, OSError, IndexError) as error:
        raise UnreadableError(f"The page cannot be drawn ({first_line(error)}). Download the file.") from error


def _spare_margin(picture: Image.Image) -> int:
    """The pixels of blank paper that can go from either side, so that the print is larger in a narrow panel."""
    left, _, right, _ = picture.convert("L").point(lambda grey: grey < 235).getbbox() or (0, 0, picture.width, 0)
    return max(min(left, picture.width - right, picture.width // 5) - picture.width // 25, 0)


class Pages:
    def __init__(self, name: str, data: bytes, settings: IngestSettings) -> None:
        self._is_pdf, self._data = name.lower().endswith(".pdf"), data
        self._context = Context(ocr_language=settings.ocr_language, ocr_data=settings.ocr_data)
        self._pages: dict[int, _Page] = {}
        self._count = 1

    def highlight(self, lines: Sequence[Line]) -> Highlight:
        found = Highlight()
        for line in lines:
            if not line.marked:
                continue
            if words := self._find(line, line.text[slice(*line.marked)], line.text[: line.marked[0]]):
                found.words += words
            elif line.box:
                found.blocks.append((line.page or 1, line.box))
        return found

    def draw(self, number: int, found: Highlight) -> Drawing:
        page, (data, inner) = self._page(number), self._pdf(number)
        parser = LiteParse(
            ocr_enabled=False,
            target_pages=str(inner),
            max_pages=inner,
            extract_screenshots=True,
            dpi=72 * _PIXELS / max(page.width, page.height),
            quiet=True,
        )
        with _parsing:
            shot = parser.parse(data).screenshots[0]
        picture = Image.open(io.BytesIO(shot.image_bytes)).convert("RGB").rotate(page.angle, expand=True)
        trim, full = _spare_margin(picture), picture.width
        picture = picture.crop((trim, 0, full - trim, picture.height))
        picture.save(output := io.BytesIO(), "WEBP", quality=85, method=1)

        def upright(box: Box) -> Box:
            return turn(box, page.angle, page.width, page.height)

        def scaled(box: Box) -> Box:
            _, _, width, height = upright((0, 0, page.width, page.height))
            left, right = ((across / width * full - trim) / picture.width for across in (box[0], box[2]))
            return left, box[1] / height, right, box[3] / height

        words = [Word(word.text, number, upright(word.box)) for word in found.words if word.page == number]
        blocks = [scaled(upright(box)) for on, box in found.blocks if on == number]
        return Drawing(number, output.getvalue(), picture.size, list(map(scaled, join_lines(words))), blocks)

    def _find(self, line: Line, quote: str, before: str) -> list[Word]:
        number = line.page or 1
        words = self._page(number).words
        inside = [word for word in words if word.is_within(line.box)] if line.box else []
        found = (
            find_exactly(quote, inside, before)
            or find_in_runs(quote, inside)
            or (find_in_any_order(quote, inside) if line.marked == (0, len(line.text)) else [])
            or find_exactly(quote, words, before)
        )
        if found:
            return found
        # A paragraph may go on in the next column, or on the next page.
        words = words + (self._page(number + 1).words if self._is_pdf and number < self._count else [])
        return find_exactly(quote, words, before) or find_in_runs(quote, words) or find_in_any_order(quote, inside)

    def _pdf(self, number: int) -> tuple[bytes, int]:
        """A PDF that holds this page, and the page's number in it."""
        if self._is_pdf:
            return self._data[max(self._data.find(b"%PDF-"), 0) :], number
        return image.page_as_pdf(self._data, number), 1

    def _page(self, number: int) -> _Page:
        if number not in self._pages:
            with _parsing:
                self._pages[number] = self._read(number)
        return self._pages[number]

    def _read(self, number: int) -> _Page:
        data, inner = self._pdf(number)
        result = LiteParse(
            ocr_enabled=False,
            target_pages=str(inner),
            max_pages=inner,
            include_complexity=True,
            extract_content_bounds=True,
            **PARSER_OPTIONS,
        ).parse(data)
        self._count, shown = result.total_pages, result.pages[0]
        read, angle = ocr.Recognizer(data, self._context).read(shown) or (shown, 0)
        words = [
            Word(w.text, number, turn((w.x, w.y, w.x + w.width, w.y + w.height), -angle, read.width, read.height))
            for item in read.text_items
            for w in item.words or [item]
        ]
        directions = Counter(round(item.rotation / 90) * 90 % 360 for item in read.text_items for _ in item.text)
        return _Page(shown.width, shown.height, words, angle or max(directions, key=directions.__getitem__, default=0))
