"""The file behind a citation, and whether it is still the one that was quoted."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from answering.answer import Citation, Line
from answering.citing import OPENED_ROWS, in_passage, row_lines
from core.documents import Block, Kind
from core.errors import QuothError, UnreadableError
from core.storage import uploads
from core.storage.documents import Document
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
    document = quoth.resolve().documents.at(citation.location)
    if not document or not document.characters:
        return Original(State.REMOVED)
    file = original_file(quoth, document)
    if not file and (document.location.startswith(uploads.PREFIX) or Path(document.location).is_absolute()):
        return Original(State.MISSING)
    try:
        sha256 = file_digest(Path(document.location)) if Path(document.location).is_absolute() else document.sha256
    except UnreadableError:
        return Original(State.MISSING)
    return Original(State.SAME if sha256 == citation.sha256 else State.CHANGED, file)


def original_file(quoth: Quoth, document: Document) -> uploads.Readable | None:
    """Only a file of this machine or an upload: no address is fetched for a visitor."""
    with suppress(QuothError, OSError):  # the quoted text is still shown while the store of uploads is down
        if document.characters and document.location.startswith(uploads.PREFIX):
            return quoth.home.upload_store().find(document.sha256)
        if document.characters and (path := Path(document.location)).is_absolute() and path.is_file():
            return path
    return None


def with_context(quoth: Quoth, citation: Citation) -> Citation:
    """Chats keep only quotes. The text around one is shown for as long as the collection holds it."""
    collection = quoth.resolve()
    document = collection.documents.at(citation.location)
    if not document or document.sha256 != citation.sha256:
        return citation
    if citation.blocks:
        return _with_rows(citation, collection.documents.blocks(document.id))
    same = [
        each for each in collection.generation.passages([citation.passage]).values() if each.document_id == document.id
    ]
    passages = same or collection.generation.passages_of(document.id)
    on_page = (passage for passage in passages if passage.page == citation.page)
    return next(filter(None, (in_passage(citation, passage) for passage in on_page)), citation)


def _with_rows(citation: Citation, blocks: list[Block]) -> Citation:
    rows = list(islice((row for run in citation.blocks for row in blocks[slice(*run)]), OPENED_ROWS))
    if not rows or not citation.text.startswith(rows[0].text):  # another version of Quoth has read the file since
        return citation
    more = [Line(Kind.PARAGRAPH, f"These are the first {OPENED_ROWS:,} rows.")] * (len(rows) == OPENED_ROWS)
    return citation.model_copy(update={"lines": (*row_lines(Block(Kind.COLUMNS, citation.lines[0].text), rows), *more)})
