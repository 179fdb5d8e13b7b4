"""What the rest of Quoth asks of an index, in process or on a server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from core.index.shard import Point, Scores
from core.models.network import Floats
from core.text.bm25 import SparseVector


class AnyShard(Protocol):
    def write(self, points: Sequence[Point], deleted: Sequence[int]) -> None: ...

    def keyword(self, query: SparseVector, limit: int, documents: list[int] | None) -> Scores: ...

    def dense(self, query: Floats, limit: int, documents: list[int] | None, exact: bool) -> Scores: ...

    def count(self) -> int: ...


class AnyIndex(Protocol):
    def current(self) -> AbstractContextManager[AnyShard]:
        """The shard, with every change that was committed before this call. Raises `RetiredError`."""

    def catch_up(self) -> None: ...

    def keep_up(self) -> None:
        """Catches up as a job does, which also takes the time for a step of building when one is due."""

    def optimize(self, *, after: int = ...) -> None:
        """Upkeep at the end of a job."""

    def close(self) -> None: ...
