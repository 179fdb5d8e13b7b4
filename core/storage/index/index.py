"""The loop that keeps a generation's index in step with the catalog's log, in process or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Generic, Protocol, TypeVar

from core.models.network import Floats
from core.storage.generations import Generation, RetiredError
from core.storage.index.shard import Point, Scores
from core.text import analyzer, bm25

# Counts writes of points. A new chunk is written twice: by keyword, and then with its dense vector.
OPTIMIZE_AFTER = 20_000  # below it, comparing with each vector takes a few milliseconds


class AnyShard(Protocol):
    def write(self, points: Sequence[Point], deleted: Sequence[int]) -> None: ...

    def keyword(self, query: bm25.SparseVector, limit: int, documents: list[int] | None) -> Scores: ...

    def dense(self, query: Floats, limit: int, documents: list[int] | None, exact: bool) -> Scores: ...

    def count(self) -> int: ...


ShardT = TypeVar("ShardT", bound=AnyShard)


class Index(ABC, Generic[ShardT]):
    _generation: Generation

    @contextmanager
    def current(self, *, building: bool = False) -> Iterator[ShardT]:
        """The shard, with every change that was committed before this call. Raises `RetiredError`.

        A job is `building`: between batches it takes the time for a step of HNSW when one is due.
        """
        target = None
        while True:
            with self._turn() as (shard, cursor, last_change):  # taken anew for each batch, so that others get theirs
                target = last_change if target is None else min(target, last_change)  # a restore can shorten the log
                if cursor >= target or (not building and self._can_wait()):
                    yield shard
                    return
                self._advance(shard, target)
            if building:
                self._build_if_due()

    def catch_up(self, *, building: bool = False) -> None:
        with self.current(building=building):
            pass

    @abstractmethod
    def optimize(self, *, after: int = OPTIMIZE_AFTER) -> None:
        """Does the upkeep at the end of a job."""

    @abstractmethod
    def _turn(self) -> AbstractContextManager[tuple[ShardT, int, int]]:
        """The shard, the last change that it holds, and the log's last change."""

    @abstractmethod
    def _advance(self, shard: ShardT, target: int) -> None:
        """Applies one batch, and records the new cursor."""

    def close(self) -> None:
        return None

    def _can_wait(self) -> bool:
        return False

    def _build_if_due(self) -> None:
        return None

    def _apply(self, shard: ShardT, cursor: int, limit: int) -> tuple[int, int]:
        """Writes whole points from the catalog's present state, so that applying twice does no harm.

        Returns the new cursor and the number of points written.
        """
        changed, entries = self._generation.changes_after(cursor, limit)
        if not changed:
            raise RetiredError
        length, points = self._generation.recipe.average_length, []
        for entry in entries:
            sparse = bm25.document_vector(analyzer.document_terms(entry.text, entry.language), length)
            points.append(Point(entry.id, entry.document_id, sparse, entry.vector))
        shard.write(points, sorted(set(changed.values()) - {entry.id for entry in entries}))
        return max(changed), len(points)
