"""What a collection holds, in numbers."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from core.catalog import chunks, documents
from core.catalog.collections import Collection


@dataclass(frozen=True)
class CollectionStatus:
    name: str
    documents: int
    stale: int
    failed: int
    chunks: int
    dense_pending: int
    encoder: str
    chunk_tokens: int
    tuned: dict[str, Any]


def collection_status(connection: Connection, collection: Collection) -> CollectionStatus:
    states = Counter(document.state for document in documents.every(connection, collection.id))
    generation = collection.generation
    return CollectionStatus(
        name=collection.name,
        documents=states["indexed"] + states["stale"],
        stale=states["stale"],
        failed=states["failed"],
        chunks=chunks.count(connection, generation.id),
        dense_pending=chunks.count(connection, generation.id, only_pending=True),
        encoder=generation.recipe.encoder,
        chunk_tokens=generation.recipe.chunk_tokens,
        tuned=collection.tuned,
    )
