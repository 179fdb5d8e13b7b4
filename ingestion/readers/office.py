"""DOC, PPT, RTF, ODT and ODP. The content decides, since programs give any of these the extension .doc."""

import anydoc

from core.documents import Block, Parsed
from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from ingestion.readers.doc import doc_blocks
from ingestion.readers.html_walker import leading_heading
from ingestion.readers.open_document import open_document_blocks
from ingestion.readers.ppt import ppt_blocks
from ingestion.readers.rtf import rtf_blocks


def read(data: bytes, context: Context) -> Parsed:
    blocks = _blocks(data, context)
    return _as_other_format(data, context) if blocks is None else Parsed(blocks, leading_heading(blocks))


def _blocks(data: bytes, context: Context) -> list[Block] | None:
    if data.startswith(b"PK"):
        return open_document_blocks(data, context)
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{\\rtf"):
        return rtf_blocks(data[data.index(b"{") :], context)
    kind = anydoc.format_from_bytes(data)
    return doc_blocks(data, context) if kind == "doc" else list(ppt_blocks(data, context)) if kind == "ppt" else None


def _as_other_format(data: bytes, context: Context) -> Parsed:
    start = data[:2000].lower()
    signs = {b"mime-version:": "eml", b"<html": "html", b"wordml": "xml"}
    kind: str | None = anydoc.format_from_bytes(data)
    kind = kind or next((kind for sign, kind in signs.items() if sign in start), None)
    if kind in ("docx", "eml", "html", "pdf", "pptx", "xml"):
        return formats.read(f"file.{kind}", data, context)
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableError("It is locked with a password. Save a copy without one.")
    raise UnreadableError("It is damaged, or not what its name says. Save it again, or give it the right extension.")
