"""Makes layers of text of each page: from its own text, mended by what it shows, or by OCR."""

from contextlib import closing, suppress
from hashlib import sha256

import pypdfium2 as pdfium
from liteparse import LiteParse, ParsedPage
from PIL import Image

from core.documents import Block, Kind, Place
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.marks import COMMENTS_LEFT_OUT
from ingestion.readers.pdf import drawn_marks, ocr
from ingestion.readers.pdf.attachments import Attachments, pinned_files
from ingestion.readers.pdf.closeup import Letters, exponents, pictures_of_text
from ingestion.readers.pdf.geometry import Box
from ingestion.readers.pdf.glyphs import Glyphs
from ingestion.readers.pdf.leftovers import has_unread_cells
from ingestion.readers.pdf.notes import Note, Notes
from ingestion.readers.pdf.pages import PARSER_OPTIONS, Layer, drawn_rules, layers
from ingestion.readers.pdf.right_to_left import reorder


class PageReader:
    def __init__(self, data: bytes, closeups: pdfium.PdfDocument, context: Context, notes: Notes) -> None:
        self._data, self._closeups, self._context, self._notes = data, closeups, context, notes
        self._recognizer, self._glyphs = ocr.Recognizer(data, context), Glyphs(context)
        self._seen: set[bytes] = set()  # digests of pictures; a letterhead is read once
        self.asides: dict[int, list[Block]] = {}  # the text of pictures and of boxes typed onto it, by page
        self.pinned: Attachments = {}

    def read(self, pages: list[ParsedPage]) -> dict[int, list[Layer]]:
        found: dict[int, list[Layer]] = {}
        sideways: dict[int, int] = {}
        for page in pages:
            number = page.page_num
            with closing(self._closeups[number - 1]) as closeup:
                self.pinned |= pinned_files(closeup, self._context)
                self._read_annotations(page)
                if scanned := self._recognizer.read(page):
                    found[number] = self._scanned(page, scanned, closeup)
                    continue
                found[number] = self._typed(page, closeup)
            if found[number] and found[number][0].angle:
                sideways[number] = found[number][0].angle
        # liteparse breaks the words of a page that is shown sideways, but not once it has turned the page.
        for page in _turned(self._data, sideways):
            angle = sideways[page.page_num]
            upright = [layer for layer in layers(page, angle) if layer.angle == angle]
            if upright:
                found[page.page_num] = upright + [layer for layer in found[page.page_num] if layer.angle != angle]
        return found

    def _scanned(self, page: ParsedPage, scanned: tuple[ParsedPage, int], closeup: pdfium.PdfPage) -> list[Layer]:
        found = layers(*scanned)
        if any(item.confidence is not None for item in scanned[0].text_items):
            self._notes.add(Note.SCANNED, page.page_num)
            if found and not found[0].is_mirrored and has_unread_cells(closeup, found[0]):
                self._notes.add(Note.PART_OF_TABLE, page.page_num)
        elif not found and not ocr.is_blank(self._data, page):
            self._notes.add(Note.UNREAD, page.page_num)
        return found

    def _typed(self, page: ParsedPage, closeup: pdfium.PdfPage) -> list[Layer]:
        for box, picture in pictures_of_text(closeup):
            if _is_without_text(box, page):
                self._read_picture(picture, Place(page=page.page_num, box=box))
        letters = Letters(closeup)
        if not self._glyphs.mend(page, letters):
            self._notes.add(Note.GLYPHS, page.page_num)
        drawn_marks.mark_exponents(page, exponents(letters))
        drawn_marks.mark_strikes(page, drawn_rules(page).across)
        drawn_marks.mark_links(page)
        reorder(page, letters)
        drawn_marks.mark_typed_boxes(page)
        drawn_marks.mark_check_boxes(page)
        return layers(page)

    def _read_annotations(self, page: ParsedPage) -> None:
        for annotation in page.annotations or ():
            kind = annotation.subtype.lower().replace("_", "")
            if kind == "freetext" and annotation.contents and (at := annotation.rect):
                place = Place(page=page.page_num, box=(at.x, at.y, at.x + at.width, at.y + at.height))
                self.asides.setdefault(page.page_num, []).append(Block(Kind.PARAGRAPH, annotation.contents, place))
            elif kind in ("text", "highlight") and annotation.contents:
                self._context.warn(COMMENTS_LEFT_OUT)

    def _read_picture(self, picture: Image.Image, place: Place) -> None:
        if (digest := sha256(picture.tobytes()).digest()) in self._seen or place.page is None:
            return
        self._seen.add(digest)
        lines: list[str] = []
        is_whole = False
        with suppress(UnreadableError):  # for want of OCR's data, which the typed text does not need
            lines, is_whole = ocr.read_picture(picture, self._context)
        if lines:
            self.asides.setdefault(place.page, []).append(Block(Kind.PARAGRAPH, "\n".join(lines), place))
            self._notes.add(Note.PICTURE_READ, place.page)
        if not is_whole:
            self._notes.add(Note.PICTURE, place.page)


def _is_without_text(picture: Box, page: ParsedPage) -> bool:
    """A scanner lays the words that it has read over its picture."""
    left, top, right, bottom = picture
    return sum(len(item.text) for item in page.text_items if left < item.x < right and top < item.y < bottom) < 50


def _turned(data: bytes, angles: dict[int, int]) -> list[ParsedPage]:
    if not angles:
        return []
    parser = LiteParse(
        ocr_enabled=False,
        target_pages=",".join(map(str, angles)),
        page_orientation_corrections=list(angles.items()),
        **PARSER_OPTIONS,
    )
    return list(parser.parse(data).pages)
