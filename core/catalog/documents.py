"""Documents and their parsed blocks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from core.catalog import chunks as chunk_store
from core.catalog.database import batches
from core.catalog.schema import chunks, contents, documents
from core.documents import Block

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
        """Of the bytes that were indexed."""
        return self.digest.rpartition(":")[2]

    @property
    def state(self) -> str:
        return "indexed" if not self.error else "stale" if self.characters else "failed"


def every(connection: Connection, collection_id: int) -> list[Document]:
    found = select(documents).where(documents.c.collection_id == collection_id)
    return [_document(row) for row in connection.execute(found.order_by(documents.c.source, documents.c.id))]


def find(connection: Connection, collection_id: int, location: str) -> Document | None:
    found = select(documents).filter_by(collection_id=collection_id, location=location)
    row = connection.execute(found).first()
    return _document(row) if row else None


def by_id(connection: Connection, document_id: int) -> Document | None:
    row = connection.execute(select(documents).filter_by(id=document_id)).first()
    return _document(row) if row else None


def located_under(connection: Connection, prefix: str, collection_id: int | None = None) -> list[Document]:
    """The documents of one collection, or else of all, whose locations begin with the prefix."""
    found = select(documents).where(documents.c.location.startswith(prefix, autoescape=True))
    found = found if collection_id is None else found.filter_by(collection_id=collection_id)
    return [_document(row) for row in connection.execute(found)]


def exists(connection: Connection, document_id: int) -> bool:
    return connection.scalar(select(documents.c.id).filter_by(id=document_id)) is not None


def add(connection: Connection, collection_id: int, document: Document, blocks: list[Block]) -> Document:
    values = asdict(document) | {"collection_id": collection_id}
    del values["id"]
    document_id = connection.execute(insert(documents).returning(documents.c.id), values).scalar_one()
    if blocks:
        stored = _BLOCKS.dump_json(blocks, exclude_defaults=True)
        connection.execute(insert(contents), {"document_id": document_id, "blocks": stored})
    return replace(document, id=document_id)


def amend(connection: Connection, document_id: int, **values: Any) -> None:
    """For what no chunk depends on."""
    connection.execute(update(documents).where(documents.c.id == document_id).values(**values))
    if "source" in values:  # its words are keywords of every chunk
        chunk_store.index_again(connection, document_id)


def remove(connection: Connection, document_ids: Sequence[int]) -> None:
    for batch in batches(document_ids):
        chunk_store.remove(connection, batch)
        connection.execute(delete(documents).where(documents.c.id.in_(batch)))


def blocks(connection: Connection, document_id: int) -> list[Block]:
    stored = connection.scalar(select(contents.c.blocks).where(contents.c.document_id == document_id))
    return _BLOCKS.validate_json(stored) if stored else []


def characters_by_language(connection: Connection, collection_id: int) -> dict[str, int]:
    sizes = select(documents.c.language, func.sum(documents.c.characters)).filter_by(collection_id=collection_id)
    return {language: int(size) for language, size in connection.execute(sizes.group_by(documents.c.language))}


def without_chunks(connection: Connection, collection_id: int, generation_id: int) -> list[Document]:
    chunked = select(chunks.c.id).where(chunks.c.document_id == documents.c.id, chunks.c.generation_id == generation_id)
    found = select(documents).where(
        documents.c.collection_id == collection_id, documents.c.characters > 0, ~chunked.exists()
    )
    return [_document(row) for row in connection.execute(found.order_by(documents.c.id))]


def _document(row: Row[Any]) -> Document:
    values = row._mapping
    return Document(**{column.name: values[column.name] for column in fields(Document)})
