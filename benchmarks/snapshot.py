"""What a collection holds, in a form that does not depend on how it got there."""

from typing import Any

import qdrant_edge as edge
from sqlalchemy import select

from core.storage.catalog import schema
from core.storage.index.shard import Shard
from quoth import Quoth


def snapshot(quoth: Quoth) -> list[tuple[Any, ...]]:
    """Each point of the index, with the chunk that it stands for. Fails if the two differ in any id."""
    generation = quoth.resolve().generation
    with quoth.resolve().index.current() as shard:
        assert isinstance(shard, Shard)
        points: Any
        points, _ = shard._shard.scroll(edge.ScrollRequest(limit=1_000_000, with_vector=True, with_payload=True))
    with quoth.home.catalog.read() as connection:
        ids = connection.scalars(select(schema.chunks.c.id).filter_by(generation_id=generation.id)).all()
        passages = generation.passages(ids)
    assert sorted(point.id for point in points) == sorted(ids)
    rows = []
    for point in points:
        passage, sparse = passages[point.id], point.vector["bm25"]
        assert point.payload == {"document": passage.document_id}
        vectors = sorted(zip(sparse.indices, sparse.values, strict=True)), point.vector.get("dense")
        rows.append((passage.source, passage.chunk.start, passage.chunk.model_text, *vectors))
    return sorted(rows)
