"""A collection's documents as other programs see them. Names are looked up in the catalog, never on the disk."""

from typing import Any

from core.chunks import document_text
from core.errors import QuothError, UsageError
from core.storage.documents import Document
from core.text.paths import composed
from quoth.library import Quoth

_SHOWN = ("source", "location", "title", "file_type", "language", "state", "error", "warnings")


class NoSuchDocumentError(QuothError):
    """No document has that source or location."""


def documents_json(quoth: Quoth) -> dict[str, Any]:
    rows = [
        {name: getattr(document, name) for name in _SHOWN} | {"fields": document.fields | document.meta, "chunks": size}
        for document, size in quoth.documents()
    ]
    return {"documents": rows}


def named(quoth: Quoth, name: str) -> Document:
    """Finds a document by its whole location, or else its whole source."""
    stored = quoth.resolve().documents.every()
    found = [each for each in stored if each.location == name] or [
        each for each in stored if composed(name) in (composed(each.location), composed(each.source))
    ]
    if not found:
        raise NoSuchDocumentError("No document has that source. Give it whole, as a hit or the list shows it.")
    if len(found) > 1:
        locations = ", ".join(each.location for each in found)
        raise UsageError(f"Several documents have that source. Give one of their locations: {locations}.")
    return found[0]


def text_of(quoth: Quoth, document: Document, page: int | None = None) -> str:
    """The document's text as it was when it was indexed."""
    blocks = quoth.resolve().documents.blocks(document.id)
    if not blocks:
        raise QuothError(f"{document.source} has no text. {document.error or 'It has just been replaced; try again.'}")
    if page is not None and not (blocks := [block for block in blocks if block.place.page == page]):
        raise UsageError(f"{document.source} has no text on page {page}. Leave the page out to read it all.")
    return document_text(blocks)
