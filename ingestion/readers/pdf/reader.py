"""Opens a PDF and reads it in batches of pages."""

from contextlib import closing

import pypdfium2 as pdfium
from liteparse import LiteParse, ParseError, ParseResult

from core.documents import Parsed
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.pdf.attachments import read_attachments
from ingestion.readers.pdf.flow import Flow
from ingestion.readers.pdf.margins import Margins
from ingestion.readers.pdf.notes import Note, Notes
from ingestion.readers.pdf.page_reader import PageReader
from ingestion.readers.pdf.pages import PARSER_OPTIONS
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
        extract_annotations=True,
        **PARSER_OPTIONS,
    )
    style, margins = Style(), Margins(opened.total_pages)
    flow = Flow(style)
    with closing(pdfium.PdfDocument(data)) as closeups:
        reader = PageReader(data, closeups, context, notes)
        for batch in parser.parse_batches(data, _BATCH_PAGES):
            for error in batch.result.page_errors:
                notes.add(Note.UNREAD, error.page_num)
            numbered = reader.read(batch.result.pages)
            pages = numbered.values()
            style.learn(line.whole for page in pages for layer in page for line in layer.lines)
            for page in pages:
                margins.learn(page)
            for number, page in numbered.items():
                margins.strip(page, style.size)
                flow.add_page(page, reader.asides.pop(number, []))
            context.keep_alive()
        attached = read_attachments(closeups, reader.pinned, context)
    blocks, warnings = flow.finish(), notes.warnings() + attached.warnings
    if _is_cut_short(data):
        warnings.append("The file is cut short, so its end may be missing. Copy or download it again.")
    xmp = opened.doc_meta.xmp if opened.doc_meta else None
    return Parsed(
        blocks + attached.blocks, find_title(data, xmp or "", blocks), {"pages": [str(opened.total_pages)]}, warnings
    )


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
