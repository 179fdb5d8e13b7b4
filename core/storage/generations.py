"""A generation's chunks, their dense vectors, and the log that tells the index of every change to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from core.chunks import Chunk, Passage
from core.models.network import Floats
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import changes, chunks, collections, documents, generations, identity
from core.system import batches
from core.text.paths import path_words

_CHUNK = TypeAdapter(Chunk)
_OF_A_CARD = b'"kind":"summary"'  # spares parsing each candidate; in a chunk's own text, quotation marks are escaped
_FLOAT = np.dtype("<f4")
_WITH_DOCUMENT = chunks.join(documents)
LOGGED = (chunks.c.generation_id, chunks.c.id)

# Each search runs these, and building a statement takes longer than running it.
_OWN = chunks.c.generation_id == bindparam("generation")
_COUNT = select(func.count()).select_from(chunks).where(_OWN)
_COUNT_PENDING = _COUNT.where(chunks.c.vector.is_(None))
# The order makes PostgreSQL use an index, and not read through the chunks of other collections.
_FIRST = select(chunks.c.digest).where(_OWN).order_by(chunks.c.digest).limit(1)
_BY_IDS = select(chunks.c.id).select_from(_WITH_DOCUMENT).where(chunks.c.id.in_(bindparam("ids", expanding=True)))
_POSITIONS = _BY_IDS.add_columns(documents.c.source, chunks.c.start, chunks.c.digest, chunks.c.chunk)
_PASSAGES = _BY_IDS.add_columns(
    *chunks.c["document_id", "chunk"], *documents.c["source", "title", "language", "error", "location", "digest"]
)
_LAST_CHANGE = select(func.max(changes.c.sequence)).where(changes.c.generation_id == bindparam("generation"))
_LOG_END = select(select(identity.c.epoch).scalar_subquery(), _LAST_CHANGE.scalar_subquery()).where(
    generations.c.id == bindparam("generation")
)


class RetiredError(Exception):
    """A reindex or a removal ended this generation after the caller looked it up."""


@dataclass(frozen=True)
class Recipe:
    encoder: str
    revision: str
    dimension: int
    chunk_tokens: int
    analyzer: int
    average_length: float  # BM25's; a constant, so that no score depends on the order of ingestion

    @property
    def model(self) -> tuple[str, str]:
        return self.encoder, self.revision


@dataclass(frozen=True, slots=True)
class Entry:
    """What the index needs to know of a chunk."""

    id: int
    document_id: int
    text: str
    language: str
    vector: Floats | None


@dataclass(frozen=True, slots=True)
class Position:
    """What ranking needs to know of a chunk."""

    source: str
    start: int
    digest: bytes
    is_card: bool = False


@dataclass(frozen=True)
class Generation:
    """The chunks that one recipe made of a collection's documents."""

    catalog: Catalog
    id: int
    recipe: Recipe

    def add(self, new: Mapping[int, Sequence[Chunk]], vectors: Mapping[bytes, bytes]) -> None:
        """`new` has the chunks by their document's id."""
        with self.catalog.write() as connection:
            for batch in batches([(key, chunk) for key, own in new.items() for chunk in own], 500):
                rows = [
                    {
                        "generation_id": self.id,
                        "document_id": document_id,
                        "start": chunk.start,
                        "digest": (digest := chunk.digest),
                        "vector": vectors.get(digest),
                        "chunk": _CHUNK.dump_json(chunk, exclude_defaults=True),
                    }
                    for document_id, chunk in batch
                ]
                log_changes(connection, connection.execute(insert(chunks).returning(*LOGGED), rows).all())

    def add_if_lacking(self, document_id: int, new: Sequence[Chunk], vectors: Mapping[bytes, bytes]) -> None:
        """The document may have gone, or another host may have come in, since a lock ends with its connection."""
        held = select(chunks.c.id).filter_by(generation_id=self.id, document_id=document_id).exists()
        with self.catalog.write():
            if self.catalog.rows(select(documents.c.id).where(documents.c.id == document_id, ~held)):
                self.add({document_id: new}, vectors)

    def known_vectors(self, wanted: Sequence[Chunk]) -> dict[bytes, bytes]:
        found = select(chunks.c.digest, chunks.c.vector).where(_OWN, chunks.c.vector.is_not(None))
        return {
            row.digest: row.vector
            for batch in batches([chunk.digest for chunk in wanted])
            for row in self.catalog.rows(found.where(chunks.c.digest.in_(batch)), generation=self.id)
        }

    def pending(self, limit: int) -> dict[bytes, str]:
        """Texts to embed, by digest. Newest first, so that one edit does not wait behind a large backlog."""
        found = select(chunks.c.digest, chunks.c.chunk).where(_OWN, chunks.c.vector.is_(None))
        rows = self.catalog.rows(found.order_by(chunks.c.id.desc()).limit(limit), generation=self.id)
        return {row.digest: _CHUNK.validate_json(row.chunk).model_text for row in rows}

    def set_vectors(self, vectors: Mapping[bytes, Floats]) -> int:
        """Gives each vector to every chunk with its digest, and says how many chunks that was."""
        filled = update(chunks).filter_by(generation_id=self.id, digest=bindparam("wanted")).returning(*LOGGED)
        with self.catalog.write() as connection:
            rows = [
                row
                for digest, vector in vectors.items()
                for row in connection.execute(filled, {"wanted": digest, "vector": vector.astype(_FLOAT).tobytes()})
            ]
            log_changes(connection, rows)
        return len(rows)

    def count(self, *, only_pending: bool = False) -> int:
        return int(self.catalog.value(_COUNT_PENDING if only_pending else _COUNT, generation=self.id))

    def is_empty(self) -> bool:
        return not self.catalog.rows(_FIRST, generation=self.id)

    def count_by_document(self) -> dict[int, int]:
        counted = select(chunks.c.document_id, func.count()).where(_OWN).group_by(chunks.c.document_id)
        return {row[0]: row[1] for row in self.catalog.rows(counted, generation=self.id)}

    def positions(self, ids: Sequence[int]) -> dict[int, Position]:
        return {
            key: Position(source, start, digest, _OF_A_CARD in chunk)
            for batch in batches(ids)
            for key, source, start, digest, chunk in self.catalog.rows(_POSITIONS, ids=batch)
        }

    def passages(self, ids: Sequence[int]) -> dict[int, Passage]:
        return {
            row.id: Passage(
                row.id,
                row.document_id,
                row.source,
                row.title,
                _CHUNK.validate_json(row.chunk),
                row.language,
                bool(row.error),
                row.location,
                row.digest.rpartition(":")[2],
            )
            for batch in batches(ids)
            for row in self.catalog.rows(_PASSAGES, ids=batch)
        }

    def passages_of(self, document_id: int, around: int | None = None, reach: int = 2) -> list[Passage]:
        """A document's passages in order: all, or the chunk `around` with `reach` on either side.

        They are of the generation that answers now, so a reindex in the middle of a question leaves it some.
        """
        answering = chunks.c.generation_id.in_(select(collections.c.generation_id))
        found = select(chunks.c.id).where(chunks.c.document_id == document_id, answering)
        with self.catalog.read() as connection:
            ids = connection.scalars(found.order_by(chunks.c.start, chunks.c.id)).all()
            if around is not None:
                ids = ids[max(ids.index(around) - reach, 0) : ids.index(around) + reach + 1] if around in ids else []
            by_id = self.passages(ids)
        return [by_id[chunk_id] for chunk_id in ids]

    def log_end(self) -> tuple[str, int]:
        """The catalog's epoch and the number of the last change. Raises `RetiredError`."""
        for epoch, last in self.catalog.rows(_LOG_END, generation=self.id):
            return epoch, last or 0
        raise RetiredError

    def changes_after(self, cursor: int, limit: int) -> tuple[dict[int, int], list[Entry]]:
        """Chunk ids by the number of their change, and the entries of those chunks that still exist."""
        later = select(changes.c.sequence, changes.c.chunk_id).filter_by(generation_id=self.id)
        later = later.where(changes.c.sequence > cursor).order_by(changes.c.sequence).limit(limit)
        found = select(chunks, *documents.c["source", "file_type", "language"]).select_from(_WITH_DOCUMENT)
        with self.catalog.read() as connection:
            changed = dict(connection.execute(later).all())
            rows = connection.execute(found.where(chunks.c.id.in_(list(changed.values())))).all()
        return changed, [
            Entry(
                row.id,
                row.document_id,
                # Only keyword search sees the names of the file and its folders, so that a rename costs no embedding.
                f"{path_words(row.source) if row.file_type else ''}\n{_CHUNK.validate_json(row.chunk).model_text}",
                row.language,
                None if row.vector is None else np.frombuffer(row.vector, _FLOAT),
            )
            for row in rows
        ]

    def only_removals_after(self, cursor: int) -> bool:
        written = select(chunks.c.id).join(changes, changes.c.chunk_id == chunks.c.id)
        return not self.catalog.rows(written.where(_OWN, changes.c.sequence > cursor).limit(1), generation=self.id)


def generation_ids(catalog: Catalog) -> set[int]:
    return {row.id for row in catalog.rows(select(generations.c.id))}


def log_changes(connection: Connection, changed: Iterable[Sequence[int]]) -> None:
    """Takes the columns `LOGGED` of each chunk that was added, changed or deleted."""
    if rows := [{"generation_id": generation_id, "chunk_id": chunk_id} for generation_id, chunk_id in changed]:
        connection.execute(delete(changes).where(changes.c.chunk_id == bindparam("chunk_id")), rows)
        connection.execute(insert(changes), rows)
