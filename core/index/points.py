"""Turns entries of the catalog's log into the points that an index must write and delete."""

from dataclasses import dataclass

from core.catalog import chunks
from core.catalog.collections import Generation
from core.catalog.database import Catalog
from core.index.shard import Point
from core.text import analyzer, bm25


@dataclass(frozen=True)
class Changed:
    points: list[Point]
    deleted: list[int]
    cursor: int  # the last entry that they cover


def changed_points(catalog: Catalog, generation: Generation, cursor: int, limit: int) -> Changed | None:
    """Whole points from the catalog's present state, so that applying twice does no harm. None if the log ends."""
    with catalog.read() as connection:
        changed = chunks.changes_after(connection, generation.id, cursor, limit)
        entries = chunks.entries(connection, [chunk_id for _, chunk_id in changed])
    if not changed:
        return None
    deleted = {chunk_id for _, chunk_id in changed} - {entry.id for entry in entries}
    return Changed([_point(entry, generation) for entry in entries], sorted(deleted), changed[-1][0])


def _point(entry: chunks.Entry, generation: Generation) -> Point:
    terms = analyzer.document_terms(entry.text, entry.language)
    sparse = bm25.document_vector(terms, generation.recipe.average_length)
    return Point(entry.id, entry.document_id, sparse, entry.vector)
