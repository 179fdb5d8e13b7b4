"""Keeps each generation's collection on a Qdrant server in step with the catalog, from whichever host uses it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.catalog import chunks, collections
from core.catalog.collections import Generation
from core.catalog.database import Catalog, epoch
from core.index.index import RetiredError
from core.index.points import changed_points
from core.index.server import MissingError, Server
from core.index.server_names import index_name, naming, tidy
from core.index.server_shard import ServerShard
from core.settings import QdrantSettings

_BATCH = 1000
_PATIENCE_SECONDS = 300
_BUSY = "Another Quoth process has been writing to the index for five minutes. If it is suspended, resume or end it."


class ServerIndexes:
    """Those of one catalog."""

    def __init__(self, catalog: Catalog, settings: QdrantSettings) -> None:
        self._catalog, self._server = catalog, Server(settings)

    def index(self, generation: Generation) -> "ServerIndex":
        return ServerIndex(self._catalog, self._server, generation)

    def tidy(self) -> None:
        with naming(self._catalog):
            tidy(self._catalog, self._server)

    def close(self) -> None:
        self._server.close()


class ServerIndex:
    def __init__(self, catalog: Catalog, server: Server, generation: Generation) -> None:
        self._catalog, self._server, self._generation = catalog, server, generation
        self._applying = threading.Lock()  # so that waiting threads do not each hold a connection to the catalog

    @contextmanager
    def current(self) -> Iterator[ServerShard]:
        """The shard, with every change that was committed before this call. Searches take no lock."""
        shard, target = self._look_up()
        try:
            while not self._holds(shard, target):
                job = f"apply-{self._generation.id}"  # taken anew for each batch, so that others get their turns
                with self._applying, self._catalog.exclusive(job, seconds=_PATIENCE_SECONDS, busy=_BUSY):
                    self._apply_batch(shard, target)
            yield shard
        except MissingError:
            self._last_change(shard)  # it is no fault if another host has just ended the generation
            raise

    def catch_up(self) -> None:
        with self.current():
            pass

    def keep_up(self) -> None:
        self.catch_up()

    def optimize(self, *, after: int = 0) -> None:
        """The server builds HNSW by itself. What is left is to erase what it missed while it was down."""
        self.catch_up()
        with naming(self._catalog):
            tidy(self._catalog, self._server)

    def close(self) -> None:
        """It holds nothing between uses."""

    def _look_up(self) -> tuple[ServerShard, int]:
        with self._catalog.read() as connection:
            if self._generation.id not in collections.generation_ids(connection):
                raise RetiredError
            name = index_name(epoch(connection), self._generation.id)
            return ServerShard(self._server, name), chunks.last_change(connection, self._generation.id)

    def _last_change(self, shard: ServerShard) -> int:
        now, last_change = self._look_up()
        if now.name != shard.name:  # a restore came between
            raise RetiredError
        return last_change

    def _holds(self, shard: ServerShard, target: int) -> bool:
        cursor = shard.cursor()
        return cursor is not None and (cursor == target or target < cursor <= self._last_change(shard))

    def _apply_batch(self, shard: ServerShard, target: int) -> None:
        cursor, last_change = shard.cursor(), self._last_change(shard)
        if last_change < target:
            raise RetiredError
        if cursor is None or cursor > last_change:  # or it holds changes that the catalog has lost
            self._create(shard, drop=cursor is not None)
        elif cursor < target and (changed := changed_points(self._catalog, self._generation, cursor, _BATCH)):
            shard.write(changed.points, changed.deleted)
            shard.set_cursor(changed.cursor)

    def _create(self, shard: ServerShard, *, drop: bool) -> None:
        with naming(self._catalog):
            self._last_change(shard)
            if drop:
                shard.drop()
            shard.create(self._generation.recipe.dimension)
            tidy(self._catalog, self._server)
            shard.set_cursor(0)
