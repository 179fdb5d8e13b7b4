"""The file behind a citation, and whether it is still the one that was quoted."""

import hashlib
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
from core.storage.tokens import Role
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
    path: uploads.Readable | None = None  # as `original_file` gives it


@dataclass(frozen=True)
class _IndexedFile:
    path: Path
    sha256: str

    def read_bytes(self) -> bytes:
        """Checks the very bytes that it gives, since the file may be replaced at any moment."""
        if hashlib.sha256(data := self.path.read_bytes()).hexdigest() != self.sha256:
            raise UnreadableError("The file has changed since it was indexed. Ingest it again.")
        return data


def find_original(quoth: Quoth, citation: Citation, role: Role = Role.READ) -> Original:
    document = quoth.resolve().documents.at(citation.location)
    if not document or not document.characters:
        return Original(State.REMOVED)
    file, sha256 = _locate(quoth, document)
    if not sha256:
        return Original(State.MISSING)
    return Original(
        State.SAME if sha256 == citation.sha256 else State.CHANGED, file if _may_see(role, document) else None
    )


def original_file(quoth: Quoth, document: Document, role: Role = Role.READ) -> uploads.Readable | None:
    """The bytes that were indexed, of a file of this machine or an upload: no address is fetched for a visitor."""
    return _locate(quoth, document)[0] if document.characters and _may_see(role, document) else None


def _may_see(role: Role, document: Document) -> bool:
    return role != Role.READ or not document.withheld


def _locate(quoth: Quoth, document: Document) -> tuple[uploads.Readable | None, str]:
    """Its file, if that holds the indexed bytes, and the digest of what is there now, if anything is."""
    path = Path(document.location)
    with suppress(QuothError, OSError):  # the quoted text is still shown while the store of uploads is down
        if document.location.startswith(uploads.PREFIX):
            kept = quoth.home.upload_store().find(document.sha256)
            return kept, document.sha256 if kept else ""
        if not path.is_absolute():
            return None, document.sha256
        if path.is_file():
            sha256 = file_digest(path)
            return _IndexedFile(path, sha256) if sha256 == document.sha256 else None, sha256
    return None, ""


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
