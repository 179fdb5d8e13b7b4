"""DOC, PPT, RTF, ODT and ODP. anydoc parses them, and its document is walked as HTML."""

from collections.abc import Iterator
from dataclasses import replace

import anydoc

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError, first_line
from ingestion.readers import formats, office_prepare
from ingestion.readers.context import Context
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.office_html import as_html


def read(data: bytes, context: Context) -> Parsed:
    """The content decides, since programs give any of these formats the extension .doc."""
    if data.startswith(b"PK"):
        blocks = _open_document(data, context)
        if blocks is None:
            return _as_other_format(data, context)
    elif data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{\\rtf"):
        blocks = _blocks(office_prepare.rtf(data[data.index(b"{") :], context), "rtf")
    elif (kind := anydoc.format_from_bytes(data)) in ("doc", "ppt"):
        office_prepare.note_losses(data, kind, context)
        blocks = _blocks(data, kind)
    else:
        return _as_other_format(data, context)
    return Parsed(blocks, leading_heading(blocks))


def _open_document(data: bytes, context: Context) -> list[Block] | None:
    match office_prepare.open_document(data, context):
        case "odt", copies:
            return _blocks(next(copies), "odt")
        case "odp", copies:
            return list(_slides(copies, context))
    return None


def _as_other_format(data: bytes, context: Context) -> Parsed:
    start = data[:2000].lower()
    kind = anydoc.format_from_bytes(data) or ("eml" if b"mime-version:" in start else b"<html" in start and "html")
    if kind in ("docx", "eml", "html", "pdf", "pptx"):
        return formats.read(f"file.{kind}", data, context)
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableError("It is locked with a password. Save a copy without one.")
    raise UnreadableError("It is damaged, or not what its name says. Save it again, or give it the right extension.")


def _slides(copies: Iterator[bytes], context: Context) -> Iterator[Block]:
    for number, copy in enumerate(copies, 1):
        blocks = _blocks(copy, "odp")
        if blocks and not blocks[0].level and number > 1:  # or it would be filed under the title of the slide before
            blocks.insert(0, Block(Kind.HEADING, f"Slide {number}", level=1))
        yield from (replace(block, place=Place(page=number)) for block in blocks)
        context.keep_alive()


def _blocks(data: bytes, kind: anydoc.Format) -> list[Block]:
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise UnreadableError("It is locked with a password. Save a copy without one.") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError("It is too large or too deeply nested. Split it, or save it as PDF.") from error
    except anydoc.ConvertError as error:
        raise UnreadableError(f"It is damaged ({first_line(error)}). Open it and save a new copy.") from error
    return walk(parse_html(as_html(document, is_slides=kind in ("ppt", "odp"))), ())
