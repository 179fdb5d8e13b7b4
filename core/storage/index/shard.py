"""One Qdrant Edge shard. It holds vectors and document ids, and no text."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import qdrant_edge as edge

from core.models.network import Floats
from core.text.bm25 import SparseVector

ENGINE = "0.9.0"  # the qdrant-edge-py that is pinned; a shard of any other is built again

_SEGMENT_VECTORS = 200_000  # bounds the time and memory of one step of building HNSW
# The largest files of a segment, which Edge never changes once it has built it.
_WRITTEN_ONCE = ("matrix.dat", "quantized.data", "inverted_index.dat", "links_compressed.bin", "page_*.dat")

Scores = dict[int, float]  # by chunk id, best first


@dataclass(frozen=True, slots=True)
class Point:
    id: int
    document_id: int
    sparse: SparseVector
    dense: Floats | None


class Shard:
    def __init__(self, shard: edge.EdgeShard) -> None:
        self._shard = shard

    @classmethod
    def create(cls, folder: Path, dimension: int) -> Self:
        folder.mkdir(parents=True)
        # HNSW is walked on int8 copies of the vectors. The whole ones stay on disk, and order the last few.
        int8 = edge.ScalarQuantizationConfig(edge.ScalarType.Int8, memory=edge.Memory.Cached)
        dense = edge.EdgeVectorParams(dimension, edge.Distance.Dot, quantization_config=int8, memory=edge.Memory.Cold)
        config = edge.EdgeConfig(
            vectors={"dense": dense},
            sparse_vectors={"bm25": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=edge.Memory.Cold)},
            optimizers=edge.EdgeOptimizersConfig(max_segment_size=_SEGMENT_VECTORS * dimension * 4 // 1024),
        )
        shard = edge.EdgeShard.create(str(folder), config)
        shard.update(edge.UpdateOperation.create_field_index("document", edge.PayloadSchemaType.Integer))
        shard.flush()
        return cls(shard)

    @classmethod
    def load(cls, folder: Path) -> Self:
        # Edge drops the page cache when it closes, and would fetch these again a page at a time.
        for path in folder.glob("segments/*/*/quantized.data"):
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
        return cls(edge.EdgeShard.load(str(folder)))

    def write(self, points: Sequence[Point], deleted: Sequence[int]) -> None:
        if points:
            self._shard.update(edge.UpdateOperation.upsert_points([_point(point) for point in points]))
        if deleted:
            self._shard.update(edge.UpdateOperation.delete_points(list(deleted)))
        self._shard.flush()

    def keyword(self, query: SparseVector, limit: int, documents: list[int] | None) -> Scores:
        # Edge's running IDF goes stale after deletes; naming a corpus, even the whole one, makes it count.
        params = edge.SearchParams(idf=edge.IdfParams(edge.Filter()))
        return self._search(edge.Query.Nearest(_sparse(query), using="bm25"), limit, documents, params)

    def dense(self, query: Floats, limit: int, documents: list[int] | None, exact: bool) -> Scores:
        rescored = edge.QuantizationSearchParams(ignore=exact, rescore=True)
        params = edge.SearchParams(hnsw_ef=max(2 * limit, 128), exact=exact, quantization=rescored)
        return self._search(edge.Query.Nearest(query.tolist(), using="dense"), limit, documents, params)

    def count(self) -> int:
        return self._shard.count(edge.CountRequest(exact=True))

    def optimize(self) -> None:
        """Builds HNSW. It holds the GIL throughout, so it belongs in a process of its own."""
        self._shard.optimize()

    def close(self) -> None:
        self._shard.close()

    def _search(self, query: edge.Query, limit: int, documents: list[int] | None, params: edge.SearchParams) -> Scores:
        within = None
        if documents is not None:
            within = edge.Filter(must=[edge.FieldCondition("document", match=edge.MatchAny(documents))])
        request = edge.QueryRequest(limit, query=query, filter=within, params=params, with_payload=False)
        return {int(point.id): point.score for point in self._shard.query(request)}


def copy_closed(original: Path, copy: Path) -> None:
    """Links what cannot change, so that searches do not wait while a large shard is copied."""
    built = [matrix.parents[1] for matrix in original.glob("segments/*/*/matrix.dat")]
    fixed = {path for segment in built for name in _WRITTEN_ONCE for path in segment.rglob(name)}

    def copy_file(source: str, target: str) -> None:
        if Path(source) in fixed:
            with suppress(OSError):  # not every file system has links
                return os.link(source, target)
        shutil.copy(source, target)
        return None

    shutil.copytree(original, copy, copy_function=copy_file)


def _point(point: Point) -> edge.Point:
    vectors: dict[str, Any] = {"bm25": _sparse(point.sparse)}
    if point.dense is not None:
        vectors["dense"] = point.dense.tolist()
    return edge.Point(point.id, vectors, {"document": point.document_id})


def _sparse(vector: SparseVector) -> edge.SparseVector:
    return edge.SparseVector(list(vector), list(vector.values()))


if __name__ == "__main__":
    copy = Shard.load(Path(sys.argv[1]))
    copy.optimize()
    copy.close()
