"""Chunks, their dense vectors, and the log that tells the index of every change to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from core.catalog.database import batches
from core.catalog.schema import changes, chunks, documents
from core.chunks import Chunk, Passage
from core.models.network import Floats
from core.text.paths import path_words

_CHUNK = TypeAdapter(Chunk)
_FLOAT = np.dtype("<f4")
_WITH_DOCUMENT = chunks.join(documents)
_LOGGED = (chunks.c.generation_id, chunks.c.id)

# Each search runs these, and building a statement takes longer than running it.
_OWN = chunks.c.generation_id == bindparam("generation")
_COUNT = select(func.count()).select_from(chunks).where(_OWN)
_COUNT_PENDING = _COUNT.where(chunks.c.vector.is_(None))
# The order makes PostgreSQL use an index, and not read through the chunks of other collections.
_FIRST = select(chunks.c.digest).where(_OWN).order_by(chunks.c.digest).limit(1)
_BY_IDS = select(chunks.c.id).select_from(_WITH_DOCUMENT).where(chunks.c.id.in_(bindparam("ids", expanding=True)))
_POSITIONS = _BY_IDS.add_columns(documents.c.source, chunks.c.start, chunks.c.digest)
_PASSAGES = _BY_IDS.add_columns(
    *chunks.c["document_id", "chunk"], *documents.c["source", "title", "language", "error", "location", "digest"]
)
_LAST_CHANGE = select(func.max(changes.c.sequence)).where(changes.c.generation_id == bindparam("generation"))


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


def add(
    connection: Connection,
    generation_id: int,
    document_id: int,
    new: Sequence[Chunk],
    vectors: Mapping[bytes, bytes],
) -> None:
    for batch in batches(new, 500):
        rows = [
            {
                "generation_id": generation_id,
                "document_id": document_id,
                "start": chunk.start,
                "digest": (digest := chunk.digest),
                "vector": vectors.get(digest),
                "chunk": _CHUNK.dump_json(chunk, exclude_defaults=True),
            }
            for chunk in batch
        ]
        _log(connection, connection.execute(insert(chunks).returning(*_LOGGED), rows).all())


def remove(connection: Connection, document_ids: Sequence[int]) -> None:
    removed = delete(chunks).where(chunks.c.document_id.in_(document_ids))
    _log(connection, connection.execute(removed.returning(*_LOGGED)).all())


def index_again(connection: Connection, document_id: int) -> None:
    _log(connection, connection.execute(select(*_LOGGED).filter_by(document_id=document_id)).all())


def known_vectors(connection: Connection, generation_id: int, digests: Sequence[bytes]) -> dict[bytes, bytes]:
    found = select(chunks.c.digest, chunks.c.vector).where(
        chunks.c.generation_id == generation_id, chunks.c.vector.is_not(None)
    )
    return {
        row.digest: row.vector
        for batch in batches(digests)
        for row in connection.execute(found.where(chunks.c.digest.in_(batch)))
    }


def pending(connection: Connection, generation_id: int, limit: int) -> dict[bytes, str]:
    """Texts to embed, by digest. Newest first, so that one edit does not wait behind a large backlog."""
    found = select(chunks.c.digest, chunks.c.chunk).where(
        chunks.c.generation_id == generation_id, chunks.c.vector.is_(None)
    )
    rows = connection.execute(found.order_by(chunks.c.id.desc()).limit(limit))
    return {row.digest: _model_text(row.chunk) for row in rows}


def set_vectors(connection: Connection, generation_id: int, vectors: Mapping[bytes, Floats]) -> int:
    """Gives each vector to every chunk with its digest, and says how many chunks that was."""
    filled = (
        update(chunks)
        .where(chunks.c.generation_id == generation_id, chunks.c.digest == bindparam("wanted"))
        .returning(*_LOGGED)
    )
    rows = [
        row
        for digest, vector in vectors.items()
        for row in connection.execute(filled, {"wanted": digest, "vector": vector.astype(_FLOAT).tobytes()})
    ]
    _log(connection, rows)
    return len(rows)


def count(connection: Connection, generation_id: int, *, only_pending: bool = False) -> int:
    return connection.execute(_COUNT_PENDING if only_pending else _COUNT, {"generation": generation_id}).scalar_one()


def any_in(connection: Connection, generation_id: int) -> bool:
    return connection.scalar(_FIRST, {"generation": generation_id}) is not None


def count_by_document(connection: Connection, generation_id: int) -> dict[int, int]:
    counted = select(chunks.c.document_id, func.count()).where(chunks.c.generation_id == generation_id)
    return dict(connection.execute(counted.group_by(chunks.c.document_id)).all())


def positions(connection: Connection, ids: Sequence[int]) -> dict[int, Position]:
    return {
        chunk_id: Position(source, start, digest)
        for batch in batches(ids)
        for chunk_id, source, start, digest in connection.execute(_POSITIONS, {"ids": batch}).all()
    }


def passages(connection: Connection, ids: Sequence[int]) -> dict[int, Passage]:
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
        for row in connection.execute(_PASSAGES, {"ids": batch})
    }


def of_document(
    connection: Connection, generation_id: int, document_id: int, around: int | None = None, reach: int = 2
) -> list[Passage]:
    """In the order of the text: all, or the chunk `around` with `reach` on either side."""
    found = select(chunks.c.id).filter_by(document_id=document_id, generation_id=generation_id)
    ids = connection.scalars(found.order_by(chunks.c.start, chunks.c.id)).all()
    if around is not None:
        ids = ids[max(ids.index(around) - reach, 0) : ids.index(around) + reach + 1] if around in ids else []
    by_id = passages(connection, ids)
    return [by_id[chunk_id] for chunk_id in ids]


def entries(connection: Connection, ids: Sequence[int]) -> list[Entry]:
    found = select(chunks, documents.c.source, documents.c.file_type, documents.c.language)
    return [
        Entry(
            row.id,
            row.document_id,
            # Only the keyword leg sees the names of the file and its folders, so that a rename costs no embedding.
            f"{path_words(row.source) if row.file_type else ''}\n{_model_text(row.chunk)}",
            row.language,
            None if row.vector is None else np.frombuffer(row.vector, _FLOAT),
        )
        for row in connection.execute(found.select_from(_WITH_DOCUMENT).where(chunks.c.id.in_(ids)))
    ]


def changes_after(connection: Connection, generation_id: int, cursor: int, limit: int) -> list[tuple[int, int]]:
    """Pairs of sequence number and chunk id, oldest first."""
    found = select(changes.c.sequence, changes.c.chunk_id).where(
        changes.c.generation_id == generation_id, changes.c.sequence > cursor
    )
    return [(row[0], row[1]) for row in connection.execute(found.order_by(changes.c.sequence).limit(limit))]


def only_removals_after(connection: Connection, generation_id: int, cursor: int) -> bool:
    written = select(chunks.c.id).join(changes, changes.c.chunk_id == chunks.c.id)
    found = written.where(changes.c.generation_id == generation_id, changes.c.sequence > cursor)
    return connection.scalar(found.limit(1)) is None


def last_change(connection: Connection, generation_id: int) -> int:
    return connection.scalar(_LAST_CHANGE, {"generation": generation_id}) or 0


def _model_text(stored: bytes) -> str:
    return _CHUNK.validate_json(stored).model_text


def _log(connection: Connection, changed: Iterable[Sequence[int]]) -> None:
    if rows := [{"generation_id": generation_id, "chunk_id": chunk_id} for generation_id, chunk_id in changed]:
        connection.execute(delete(changes).where(changes.c.chunk_id == bindparam("chunk_id")), rows)
        connection.execute(insert(changes), rows)
