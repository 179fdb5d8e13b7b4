"""One collection on a Qdrant server. Like an Edge shard, it holds vectors and document ids, and no text."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from qdrant_client import QdrantClient, models

from core.models.network import Floats
from core.storage.index.server import MissingError, Server
from core.storage.index.shard import Point, Scores
from core.system import batches
from core.text.bm25 import SparseVector

# No chunk has this id. Its point holds the cursor and no vector, so no search finds it, and whatever
# loses or brings back the collection does the same to the cursor.
_CURSOR = 0
_MOST_POINTS = 256
_MOST_NUMBERS = 300_000  # under 8 MB as JSON; a server takes 32 MB


class ServerShard:
    def __init__(self, server: Server, name: str) -> None:
        self._server = server
        self.name = name
        self._timeout = server.settings.timeout  # the server has a limit of its own for each call that names none

    def create(self, dimension: int) -> None:
        """Makes the collection, or finishes one that was left half made. It has no cursor yet."""
        settings, cold = self._server.settings, models.Memory.COLD
        # As in Edge: HNSW is walked on int8 copies, and the whole vectors stay on disk.
        int8 = models.ScalarQuantizationConfig(type=models.ScalarType.INT8, memory=models.Memory.CACHED)
        dense = models.VectorParams(
            size=dimension,
            distance=models.Distance.DOT,
            quantization_config=models.ScalarQuantization(scalar=int8),
            memory=cold,
        )
        sparse = models.SparseVectorParams(modifier=models.Modifier.IDF, index=models.SparseIndexParams(memory=cold))

        def create_once(client: QdrantClient) -> None:
            if not client.collection_exists(self.name):
                client.create_collection(
                    self.name,
                    vectors_config={"dense": dense},
                    sparse_vectors_config={"bm25": sparse},
                    shard_number=settings.shards,
                    replication_factor=settings.replicas,
                    write_consistency_factor=(settings.replicas + 1) // 2,
                    timeout=self._timeout,
                )

        self._server.call(create_once)
        self._server.update(
            lambda client: client.create_payload_index(
                self.name, "document", models.PayloadSchemaType.INTEGER, timeout=self._timeout
            )
        )

    def drop(self) -> None:
        self._server.call(lambda client: client.delete_collection(self.name, timeout=self._timeout))

    def cursor(self) -> int | None:
        """The last change that it is known to hold. None until it has been made."""
        try:
            found = self._server.call(lambda client: client.retrieve(self.name, [_CURSOR], timeout=self._timeout))
        except MissingError:
            return None
        return int(found[0].payload["cursor"]) if found and found[0].payload else None

    def set_cursor(self, cursor: int) -> None:
        self._upsert([models.PointStruct(id=_CURSOR, vector={}, payload={"cursor": cursor})], models.UpdateMode.UPSERT)

    def write(self, points: Sequence[Point], deleted: Sequence[int]) -> None:
        # A request that timed out can still land after later ones. It must not take a dense vector away again.
        for batch in _bounded([point for point in points if point.dense is None]):
            self._upsert(batch, models.UpdateMode.INSERT_ONLY)
        for batch in _bounded([point for point in points if point.dense is not None]):
            self._upsert(batch, models.UpdateMode.UPSERT)
        for ids in batches(deleted, _MOST_POINTS):
            chosen = models.PointIdsList(points=list(ids))
            self._server.update(
                partial(QdrantClient.delete, collection_name=self.name, points_selector=chosen, timeout=self._timeout)
            )

    def keyword(self, query: SparseVector, limit: int, documents: list[int] | None) -> Scores:
        # The running IDF goes stale after deletes; naming a corpus, even the whole one, makes the server count.
        params = models.SearchParams(idf=models.IdfCorpusParams(corpus=models.Filter()))
        return self._search(_sparse(query), "bm25", limit, documents, params) if query else {}

    def dense(self, query: Floats, limit: int, documents: list[int] | None, exact: bool) -> Scores:
        rescored = models.QuantizationSearchParams(ignore=exact, rescore=True)
        params = models.SearchParams(hnsw_ef=max(2 * limit, 128), exact=exact, quantization=rescored)
        return self._search(query.tolist(), "dense", limit, documents, params)

    def count(self) -> int:
        chunks = models.Filter(must_not=[models.HasIdCondition(has_id=[_CURSOR])])
        return self._server.call(
            lambda client: client.count(self.name, chunks, exact=True, timeout=self._timeout)
        ).count

    def _upsert(self, points: list[models.PointStruct], mode: models.UpdateMode) -> None:
        self._server.update(
            lambda client: client.upsert(self.name, points, wait=True, update_mode=mode, timeout=self._timeout)
        )

    def _search(
        self,
        query: models.SparseVector | list[float],
        using: str,
        limit: int,
        documents: list[int] | None,
        params: models.SearchParams,
    ) -> Scores:
        within = None
        if documents is not None:
            within = models.Filter(must=[models.FieldCondition(key="document", match=models.MatchAny(any=documents))])
        found = self._server.call(
            lambda client: client.query_points(
                self.name,
                query,
                using,
                query_filter=within,
                search_params=params,
                limit=limit,
                with_payload=False,
                timeout=self._timeout,
            )
        )
        return {int(point.id): point.score for point in found.points}


def _bounded(points: Sequence[Point]) -> Iterator[list[models.PointStruct]]:
    largest = max((2 * len(each.sparse) + (0 if each.dense is None else len(each.dense)) for each in points), default=0)
    size = min(max(_MOST_NUMBERS // (largest + 1), 1), _MOST_POINTS)
    return ([_point(point) for point in batch] for batch in batches(points, size))


def _point(point: Point) -> models.PointStruct:
    vectors: dict[str, Any] = {"bm25": _sparse(point.sparse)}
    if point.dense is not None:
        vectors["dense"] = point.dense.tolist()
    return models.PointStruct(id=point.id, vector=vectors, payload={"document": point.document_id})


def _sparse(vector: SparseVector) -> models.SparseVector:
    return models.SparseVector(indices=list(vector), values=list(vector.values()))
