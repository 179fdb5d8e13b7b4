"""Opens a PDF and reads it in batches of pages."""

from itertools import groupby

from liteparse import LiteParse, ParsedPage, ParseError, ParseResult

from core.documents import Parsed
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.pdf import ocr
from ingestion.readers.pdf.flow import Flow
from ingestion.readers.pdf.margins import Margins
from ingestion.readers.pdf.pages import PARSER_OPTIONS, Layer, layers
from ingestion.readers.pdf.prose import Style
from ingestion.readers.pdf.title import find_title

_BATCH_PAGES = 50
_SIGNATURE_WINDOW = 1024  # viewers look this far for the start of a PDF, and about as far for its end


def read(data: bytes, context: Context) -> Parsed:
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
        **PARSER_OPTIONS,
    )
    style, margins = Style(), Margins(opened.total_pages)
    flow = Flow(style)
    unread: list[int] = []
    for batch in parser.parse_batches(data, _BATCH_PAGES):
        unread.extend(error.page_num for error in batch.result.page_errors)
        pages = _read_pages(data, batch.result.pages, context, unread)
        style.learn(line.whole for page in pages for layer in page for line in layer.lines)
        for page in pages:
            margins.learn(page)
        for page in pages:
            margins.strip(page, style.size)
            flow.add_page(page)
        context.keep_alive()
    blocks = flow.finish()
    warnings = [describe_unread(unread)] if unread else []
    if _is_cut_short(data):
        warnings.append("The file is cut short, so its end may be missing. Copy or download it again.")
    xmp = opened.doc_meta.xmp if opened.doc_meta else None
    return Parsed(blocks, find_title(data, xmp or "", blocks), warnings=warnings)


def describe_unread(pages: list[int]) -> str:
    runs = groupby(enumerate(sorted(pages)), key=lambda pair: pair[1] - pair[0])
    ranges = [[page for _, page in run] for _, run in runs]
    named = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ranges)
    return f"No text could be read on page{'s' * (len(pages) > 1)} {named}."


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


def _read_pages(data: bytes, pages: list[ParsedPage], context: Context, unread: list[int]) -> list[list[Layer]]:
    found: dict[int, list[Layer]] = {}
    sideways: dict[int, int] = {}
    for page in pages:
        number = page.page_num
        if ocr.needs_ocr(page):
            found[number] = layers(*ocr.recognize(data, page, context))
            if not found[number] and not ocr.is_blank(data, page):
                unread.append(number)
        else:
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
