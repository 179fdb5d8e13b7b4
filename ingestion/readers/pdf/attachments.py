"""The files that are attached to a PDF, or pinned to its pages."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pypdfium2 as pdfium
from pypdfium2 import raw

from core.documents import Parsed, Place
from ingestion.readers.context import Context
from ingestion.readers.parts import join_parts, read_part

Attachments = dict[bytes, str]  # names, by content


def read_attachments(document: pdfium.PdfDocument, pinned: Attachments, context: Context) -> Parsed:
    files = pinned | _contents(map(document.get_attachment, range(document.count_attachments())), context)
    parts = ((name, partial(read_part, name, content, context)) for content, name in files.items())
    parsed = join_parts(parts, context, "Attachment")
    for at, block in enumerate(parsed.blocks):
        if block.place.page:  # which would be taken for one of the outer file's
            parsed.blocks[at] = replace(block, place=Place(part=f"{block.place.part}, page {block.place.page}"))
    return parsed


def pinned_files(page: pdfium.PdfPage, context: Context) -> Attachments:
    return _contents(_pinned(page), context)


def _pinned(page: pdfium.PdfPage) -> Iterator[pdfium.PdfAttachment]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if handle := raw.FPDFAnnot_GetFileAttachment(annotation):
            yield pdfium.PdfAttachment(handle, page.pdf)
        raw.FPDFPage_CloseAnnot(annotation)


def _contents(attachments: Iterator[pdfium.PdfAttachment], context: Context) -> Attachments:
    files = {}
    for attachment in attachments:
        with suppress(pdfium.PdfiumError):  # it only names a file that lies elsewhere
            context.unpack(len(content := bytes(attachment.get_data())))
            files[content] = attachment.get_name() or "attachment"
    return files
