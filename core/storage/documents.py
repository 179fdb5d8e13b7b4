"""A collection's documents and their parsed blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, select, update

from core.documents import Block
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import chunks, contents, documents
from core.storage.generations import LOGGED, log_changes
from core.system import batches

_BLOCKS = TypeAdapter(list[Block])


@dataclass(frozen=True, slots=True)
class Document:
    location: str  # an absolute path or an address: what makes two versions the same document
    root: str  # the location that was ingested to find it
    source: str  # the name that people see
    file_type: str = ""
    modified: float = 0.0
    stamp: str = ""  # size and times: while they stand, the file is not read again
    digest: str = ""  # of the bytes: while it stands, they are not parsed again
    meta: dict[str, list[str]] = field(default_factory=dict)  # given by the user
    error: str | None = None  # why its file, as it is now, could not be read
    title: str = ""
    language: str = "en"
    fields: dict[str, list[str]] = field(default_factory=dict)  # found in the file
    warnings: list[str] = field(default_factory=list)
    characters: int = 0
    id: int = 0

    @property
    def sha256(self) -> str:
        """The digest of the bytes that were indexed."""
        return self.digest.rpartition(":")[2]

    @property
    def state(self) -> str:
        return "indexed" if not self.error else "stale" if self.characters else "failed"


_NAMES = [each.name for each in fields(Document)]
_ROWS = select(*(documents.c[name] for name in _NAMES))


@dataclass(frozen=True)
class Documents:
    catalog: Catalog
    collection_id: int

    def every(self) -> list[Document]:
        return self._where()

    def at(self, location: str) -> Document | None:
        return next(iter(self._where(documents.c.location == location)), None)

    def located_under(self, prefix: str) -> list[Document]:
        return self._where(documents.c.location.startswith(prefix, autoescape=True))

    def without_chunks(self, generation_id: int) -> list[Document]:
        chunked = select(chunks.c.id).filter_by(document_id=documents.c.id, generation_id=generation_id)
        return self._where(documents.c.characters > 0, ~chunked.exists())

    def blocks(self, document_id: int) -> list[Block]:
        stored = self.catalog.value(select(contents.c.blocks).filter_by(document_id=document_id))
        return _BLOCKS.validate_json(stored) if stored else []

    def characters_by_language(self) -> dict[str, int]:
        sizes = select(documents.c.language, func.sum(documents.c.characters)).group_by(documents.c.language)
        return {row[0]: int(row[1]) for row in self.catalog.rows(sizes.filter_by(collection_id=self.collection_id))}

    def put(self, document: Document, blocks: list[Block]) -> tuple[int, Document | None]:
        """Returns its id, and the earlier version that it replaced."""
        values = {name: getattr(document, name) for name in _NAMES if name != "id"}
        with self.catalog.write():
            if old := self.at(document.location):
                self.remove([old.id])
            document_id = self.catalog.add(documents, **values, collection_id=self.collection_id)
            if blocks:
                stored = _BLOCKS.dump_json(blocks, exclude_defaults=True)
                self.catalog.add(contents, document_id=document_id, blocks=stored)
        return document_id, old

    def amend(self, document_ids: Sequence[int], **values: Any) -> None:
        """Changes what no chunk depends on."""
        for batch in batches(document_ids):
            with self.catalog.write() as connection:
                connection.execute(update(documents).where(documents.c.id.in_(batch)).values(**values))
                if "source" in values:  # its words are keywords of every chunk
                    log_changes(connection, self.catalog.rows(select(*LOGGED).where(chunks.c.document_id.in_(batch))))

    def remove(self, document_ids: Sequence[int]) -> None:
        with self.catalog.write() as connection:
            for batch in batches(document_ids):
                removed = delete(chunks).where(chunks.c.document_id.in_(batch)).returning(*LOGGED)
                log_changes(connection, connection.execute(removed).all())
                connection.execute(delete(documents).where(documents.c.id.in_(batch)))

    def _where(self, *conditions: ColumnElement[bool]) -> list[Document]:
        found = _ROWS.where(documents.c.collection_id == self.collection_id, *conditions)
        return [Document(*row) for row in self.catalog.rows(found.order_by(documents.c.source, documents.c.id))]
