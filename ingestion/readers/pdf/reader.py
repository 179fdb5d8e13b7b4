"""Opens a PDF and reads it in batches of pages."""

from contextlib import closing

import pypdfium2 as pdfium
from liteparse import LiteParse, ParsedPage, ParseError, ParseResult

from core.documents import Parsed
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.pdf import drawn_marks, ocr
from ingestion.readers.pdf.closeup import exponents, pictures_of_text
from ingestion.readers.pdf.flow import Flow
from ingestion.readers.pdf.geometry import Box
from ingestion.readers.pdf.leftovers import has_unread_cells
from ingestion.readers.pdf.margins import Margins
from ingestion.readers.pdf.notes import Note, Notes
from ingestion.readers.pdf.pages import PARSER_OPTIONS, Layer, drawn_rules, layers
from ingestion.readers.pdf.prose import Style
from ingestion.readers.pdf.title import find_title

_BATCH_PAGES = 50
_SIGNATURE_WINDOW = 1024  # viewers look this far for the start of a PDF, and about as far for its end


def read(data: bytes, context: Context) -> Parsed:
    return read_noting(data, context, Notes())


def read_noting(data: bytes, context: Context, notes: Notes) -> Parsed:
    data = _from_signature(data)
    opened = _open(data)
    if opened.total_pages > context.max_pages:
        raise UnreadableError(
            f"It has {opened.total_pages:,} pages, and the limit is {context.max_pages:,}. Split it or raise the limit."
        )
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=opened.total_pages,
        continue_on_page_error=True,
        include_complexity=True,
        extract_content_bounds=True,
        extract_form_fields=True,
        **PARSER_OPTIONS,
    )
    style, margins = Style(), Margins(opened.total_pages)
    flow = Flow(style)
    recognizer = ocr.Recognizer(data, context)
    with closing(pdfium.PdfDocument(data)) as closeups:
        for batch in parser.parse_batches(data, _BATCH_PAGES):
            for error in batch.result.page_errors:
                notes.add(Note.UNREAD, error.page_num)
            pages = _read_pages(data, batch.result.pages, closeups, recognizer, notes)
            style.learn(line.whole for page in pages for layer in page for line in layer.lines)
            for page in pages:
                margins.learn(page)
            for page in pages:
                margins.strip(page, style.size)
                flow.add_page(page)
            context.keep_alive()
    blocks, warnings = flow.finish(), notes.warnings()
    if _is_cut_short(data):
        warnings.append("The file is cut short, so its end may be missing. Copy or download it again.")
    xmp = opened.doc_meta.xmp if opened.doc_meta else None
    return Parsed(blocks, find_title(data, xmp or "", blocks), {"pages": [str(opened.total_pages)]}, warnings)


def _from_signature(data: bytes) -> bytes:
    """Checked here because liteparse hands whatever is not a PDF to outside programs."""
    start = data.find(b"%PDF-", 0, _SIGNATURE_WINDOW)
    if start >= 0:
        return data[start:]
    if any(tag in data[:_SIGNATURE_WINDOW].lower() for tag in (b"<html", b"<!doctype html")):
        raise UnreadableError("It is a web page (HTML), not a PDF. Download the PDF itself.")
    raise UnreadableError("It is not a PDF. Give it the extension of its real format.")


def _is_cut_short(data: bytes) -> bool:
    return b"%%EOF" not in data.rstrip(b"\0")[-4 * _SIGNATURE_WINDOW :]


def _open(data: bytes) -> ParseResult:
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=1,
        continue_on_page_error=True,
        extract_document_metadata=True,
        quiet=True,
    )
    try:
        return parser.parse(data)
    except ParseError as error:
        if "password" in str(error).lower():
            raise UnreadableError("It is locked with a password. Save a copy without one.") from error
        cause = "cut short" if _is_cut_short(data) else f"damaged ({first_line(error)})"
        raise UnreadableError(f"The PDF is {cause}. Copy or download it again.") from error


def _read_pages(
    data: bytes, pages: list[ParsedPage], closeups: pdfium.PdfDocument, recognizer: ocr.Recognizer, notes: Notes
) -> list[list[Layer]]:
    found: dict[int, list[Layer]] = {}
    sideways: dict[int, int] = {}
    for page in pages:
        number = page.page_num
        with closing(closeups[number - 1]) as closeup:
            if scanned := recognizer.read(page):
                found[number] = layers(*scanned)
                if any(item.confidence is not None for item in scanned[0].text_items):
                    notes.add(Note.SCANNED, number)
                    if found[number] and has_unread_cells(closeup, found[number][0]):
                        notes.add(Note.PART_OF_TABLE, number)
                elif not found[number] and not ocr.is_blank(data, page):
                    notes.add(Note.UNREAD, number)
                continue
            if any(_is_without_text(box, page) for box in pictures_of_text(closeup)):
                notes.add(Note.PICTURE, number)
            drawn_marks.mark_exponents(page, exponents(closeup))
        drawn_marks.mark_strikes(page, drawn_rules(page).across)
        drawn_marks.mark_check_boxes(page)
        found[number] = layers(page)
        if found[number] and found[number][0].angle:
            sideways[number] = found[number][0].angle
    # liteparse breaks the words of a page that is shown sideways, but not once it has turned the page.
    for page in _turned(data, sideways):
        angle = sideways[page.page_num]
        upright = [layer for layer in layers(page, angle) if layer.angle == angle]
        if upright:
            found[page.page_num] = upright + [layer for layer in found[page.page_num] if layer.angle != angle]
    return list(found.values())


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
