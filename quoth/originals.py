"""The file behind a citation, and whether it is still the one that was quoted."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from answering.answer import Citation, Line
from answering.citing import OPENED_ROWS, in_passage, row_lines
from core import uploads
from core.catalog import chunks, documents
from core.documents import Block, Kind
from core.errors import QuothError, UnreadableError
from ingestion.digests import file_digest
from quoth.library import Quoth


class State(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    MISSING = "missing"  # still indexed, but not on the disk
    REMOVED = "removed"  # from the collection


@dataclass(frozen=True)
class Original:
    state: State
    path: uploads.Readable | None = None  # None too for what never was a file, such as a web page


def find_original(quoth: Quoth, citation: Citation) -> Original:
    collection = quoth.workspace.collection(quoth.name)
    with quoth.workspace.catalog.read() as connection:
        document = documents.find(connection, collection.id, citation.location)
    if not document or not document.characters:
        return Original(State.REMOVED)
    if document.location.startswith(uploads.PREFIX):
        return _upload(quoth, document.sha256, citation)
    if not (path := Path(document.location)).is_absolute():
        return Original(State.SAME if document.sha256 == citation.sha256 else State.CHANGED)
    try:
        if path.is_file():
            return Original(State.SAME if file_digest(path) == citation.sha256 else State.CHANGED, path)
    except (UnreadableError, OSError):
        pass
    return Original(State.MISSING)


def with_context(quoth: Quoth, citation: Citation) -> Citation:
    """Chats keep only quotes. The text around one is shown for as long as the collection holds it."""
    collection = quoth.workspace.collection(quoth.name)
    with quoth.workspace.catalog.read() as connection:
        document = documents.find(connection, collection.id, citation.location)
        if not document or document.sha256 != citation.sha256:
            return citation
        if citation.blocks:
            return _with_rows(citation, documents.blocks(connection, document.id))
        by_id = chunks.passages(connection, [citation.passage]).values()
        same = [each for each in by_id if each.document_id == document.id]
        passages = same or chunks.of_document(connection, collection.generation.id, document.id)
    on_page = (passage for passage in passages if passage.page == citation.page)
    return next(filter(None, (in_passage(citation, passage) for passage in on_page)), citation)


def _with_rows(citation: Citation, blocks: list[Block]) -> Citation:
    rows = list(islice((row for run in citation.blocks for row in blocks[slice(*run)]), OPENED_ROWS))
    if not rows or not citation.text.startswith(rows[0].text):  # another version of Quoth has read the file since
        return citation
    more = [Line(Kind.PARAGRAPH, f"These are the first {OPENED_ROWS:,} rows.")] * (len(rows) == OPENED_ROWS)
    return citation.model_copy(update={"lines": (*row_lines(Block(Kind.COLUMNS, citation.lines[0].text), rows), *more)})


def _upload(quoth: Quoth, sha256: str, citation: Citation) -> Original:
    with suppress(QuothError):  # the quoted text is still shown while the store is down
        if kept := quoth.workspace.upload_store().find(sha256):
            return Original(State.SAME if sha256 == citation.sha256 else State.CHANGED, kept)
    return Original(State.MISSING)
