"""A collection's documents and their parsed blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, cast
from uuid import uuid4

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from core.documents import Block
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import chunks, collections, contents, documents, identity, tables
from core.storage.generations import LOGGED, log_changes
from core.system import batches
from core.tables import OUTLINES, TableOutline, table_outlines

T = TypeVar("T")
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
    withheld: bool = False  # its file holds more than was indexed
    id: int = 0

    @property
    def sha256(self) -> str:
        """The digest of the bytes that were indexed."""
        return self.digest.rpartition(":")[2]

    @property
    def has_stored_values(self) -> bool:
        """Readers before version 3 kept a workbook's cells only as it shows them."""
        return not self.digest.startswith(("1:", "2:"))

    @property
    def state(self) -> str:
        return "indexed" if not self.error else "stale" if self.characters else "failed"


_NAMES = [each.name for each in fields(Document)]
_ROWS = select(*(documents.c[name] for name in _NAMES))
_REVISION = select(collections.c.revision, select(identity.c.epoch).scalar_subquery()).where(
    collections.c.id == bindparam("collection")
)


@dataclass(frozen=True)
class Documents:
    catalog: Catalog
    collection_id: int

    def every(self) -> list[Document]:
        """The documents by their source. They are read again only after a change."""
        return list(self.memo("every", self._where))

    def memo(self, name: str, make: Callable[[], T]) -> T:
        """What `make` gives, kept in memory until the documents change."""
        with self.catalog.read():
            revision = self.revision()
            made_at, made = self.catalog.memos.get(self.collection_id, (None, {}))
            if made_at != revision:
                self.catalog.memos[self.collection_id] = revision, (made := {})
            if name not in made:
                made[name] = make()
            return cast(T, made[name])

    def revision(self) -> object:
        """Differs after each change to the documents, by any process, and after a restore."""
        return tuple(self.catalog.rows(_REVISION, collection=self.collection_id))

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

    def tables(self) -> list[tuple[Document, list[TableOutline]]]:
        """The documents that have tables, by their source."""

        def read() -> list[tuple[Document, list[TableOutline]]]:
            found = select(tables).join(documents).where(documents.c.collection_id == self.collection_id)
            outlines = {row.document_id: OUTLINES.validate_json(row.outlines) for row in self.catalog.rows(found)}
            return [(each, outlines[each.id]) for each in self.every() if each.id in outlines]

        return self.memo("tables", read)

    def characters_by_language(self) -> dict[str, int]:
        sizes = select(documents.c.language, func.sum(documents.c.characters)).group_by(documents.c.language)
        return {row[0]: int(row[1]) for row in self.catalog.rows(sizes.filter_by(collection_id=self.collection_id))}

    def put(self, new: Sequence[tuple[Document, list[Block]]]) -> tuple[list[int], list[Document]]:
        """Returns their ids, and the earlier versions that they replaced."""
        rows = [{name: getattr(document, name) for name in _NAMES if name != "id"} for document, _ in new]
        added = insert(documents).values(collection_id=self.collection_id).returning(*documents.c["location", "id"])
        with self._writing() as connection:
            replaced = self._where(documents.c.location.in_([document.location for document, _ in new]))
            self.remove([old.id for old in replaced])
            ids = {row.location: row.id for row in connection.execute(added, rows)}
            if stored := [
                {"document_id": ids[document.location], "blocks": _BLOCKS.dump_json(blocks, exclude_defaults=True)}
                for document, blocks in new
                if blocks
            ]:
                connection.execute(insert(contents), stored)
            if outlined := [
                {"document_id": ids[document.location], "outlines": OUTLINES.dump_json(found, exclude_defaults=True)}
                for document, blocks in new
                if (found := table_outlines(blocks))
            ]:
                connection.execute(insert(tables), outlined)
        return [ids[document.location] for document, _ in new], replaced

    def amend(self, document_ids: Sequence[int], **values: Any) -> None:
        """Changes what no chunk depends on."""
        for batch in batches(document_ids):
            with self._writing() as connection:
                connection.execute(update(documents).where(documents.c.id.in_(batch)).values(**values))
                if "source" in values:  # its words are keywords of every chunk
                    log_changes(connection, self.catalog.rows(select(*LOGGED).where(chunks.c.document_id.in_(batch))))

    def remove(self, document_ids: Sequence[int]) -> None:
        if document_ids:
            with self._writing() as connection:
                for batch in batches(document_ids):
                    removed = delete(chunks).where(chunks.c.document_id.in_(batch)).returning(*LOGGED)
                    log_changes(connection, connection.execute(removed).all())
                    connection.execute(delete(documents).where(documents.c.id.in_(batch)))

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self.catalog.write() as connection:
            yield connection
            connection.execute(update(collections).filter_by(id=self.collection_id).values(revision=uuid4().hex))
        self.catalog.memos.pop(self.collection_id, None)

    def _where(self, *conditions: ColumnElement[bool]) -> list[Document]:
        found = _ROWS.where(documents.c.collection_id == self.collection_id, *conditions)
        return [Document(*row) for row in self.catalog.rows(found.order_by(documents.c.source, documents.c.id))]
