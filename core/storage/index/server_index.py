"""A generation's index on a Qdrant server, which any host may bring up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from qdrant_client import QdrantClient, models
from sqlalchemy import select

from core.storage.catalog import schema
from core.storage.catalog.database import Catalog, catalog_id
from core.storage.generations import Generation, RetiredError, generation_ids
from core.storage.index.index import Index
from core.storage.index.server import MissingError, Server
from core.storage.index.server_shard import ServerShard

_BATCH = 1000
_PATIENCE_SECONDS = 300
_BUSY = "Another Quoth process has been writing to the index for five minutes. If it is suspended, resume or end it."
_NAMING = "qdrant-names"  # held while collections are made or dropped, so that none is made for an erased generation
_UNUSABLE = -1  # the cursor of a shard that is missing, or holds changes that the catalog has lost


class ServerIndex(Index[ServerShard]):
    def __init__(self, server: Server, generation: Generation) -> None:
        self._catalog, self._server, self._generation = generation.catalog, server, generation
        self._applying = threading.Lock()  # so that waiting threads do not each hold a connection to the catalog

    def optimize(self, *, after: int = 0) -> None:
        """The server builds HNSW by itself. What is left is to erase what it missed while it was down."""
        self.catch_up()
        tidy(self._catalog, self._server)

    @contextmanager
    def _turn(self) -> Iterator[tuple[ServerShard, int, int]]:
        """Searches take no lock."""
        epoch, last_change = self._generation.log_end()
        shard = ServerShard(self._server, _name(epoch, self._generation.id))
        try:
            yield shard, self._cursor(shard, last_change), last_change
        except MissingError:
            self._last_change(shard)  # it is no fault if another host has just ended the generation
            raise

    def _advance(self, shard: ServerShard, target: int) -> None:
        job = f"apply-{self._generation.id}"
        with self._applying, self._catalog.exclusive(job, seconds=_PATIENCE_SECONDS, busy=_BUSY):
            cursor = self._cursor(shard, self._last_change(shard))  # another host may have moved it
            if cursor == _UNUSABLE:
                self._create(shard)
            elif cursor < target:
                shard.set_cursor(self._apply(shard, cursor, _BATCH)[0])

    def _cursor(self, shard: ServerShard, last_change: int) -> int:
        cursor = shard.cursor()
        return _UNUSABLE if cursor is None or (cursor > last_change and cursor > self._last_change(shard)) else cursor

    def _last_change(self, shard: ServerShard) -> int:
        epoch, last_change = self._generation.log_end()
        if _name(epoch, self._generation.id) != shard.name:  # a restore came between
            raise RetiredError
        return last_change

    def _create(self, shard: ServerShard) -> None:
        with self._catalog.exclusive(_NAMING):
            self._last_change(shard)
            if shard.cursor() is not None:
                shard.drop()
            shard.create(self._generation.recipe.dimension)
            _tidy(self._catalog, self._server)
            shard.set_cursor(0)


def tidy(catalog: Catalog, server: Server) -> None:
    """Points each alias at the generation that answers, then drops the catalog's Qdrant collections that have ended."""
    with catalog.exclusive(_NAMING):
        _tidy(catalog, server)


def _tidy(catalog: Catalog, server: Server) -> None:
    with catalog.read():
        epoch = catalog.epoch()
        live = {_name(epoch, generation_id) for generation_id in generation_ids(catalog)}
        rows = catalog.rows(select(schema.collections))
    answering = {f"{_prefix(epoch)}-{row.name}": _name(epoch, row.generation_id) for row in rows}
    listed = server.call(QdrantClient.get_collections).collections
    own = {each.name for each in listed if each.name.startswith(f"{_prefix(epoch)}_")}
    aliases = {each.alias_name: each.collection_name for each in server.call(QdrantClient.get_aliases).aliases}
    swaps = [
        models.CreateAliasOperation(create_alias=models.CreateAlias(collection_name=name, alias_name=alias))
        for alias, name in answering.items()
        if name in own and aliases.get(alias) != name
    ]
    if swaps:  # making an alias that exists moves it, in one step
        server.call(lambda client: client.update_collection_aliases(swaps, timeout=server.settings.timeout))
    for name in own - live:
        ServerShard(server, name).drop()


def _name(epoch: str, generation_id: int) -> str:
    return f"{_prefix(epoch)}_{epoch[-8:]}_{generation_id}"


def _prefix(epoch: str) -> str:
    return f"quoth_{catalog_id(epoch)}"
