"""Names a catalog's collections and aliases on a Qdrant server, and takes away those that have ended."""

from contextlib import AbstractContextManager

from qdrant_client import QdrantClient, models

from core.catalog import collections
from core.catalog.database import Catalog, catalog_id, epoch
from core.index.server import Server
from core.index.server_shard import ServerShard


def index_name(current_epoch: str, generation_id: int) -> str:
    return f"{_prefix(current_epoch)}_{current_epoch[-8:]}_{generation_id}"


def naming(catalog: Catalog) -> AbstractContextManager[None]:
    """Held while collections are made or dropped, so that none is made for a generation that was just erased."""
    return catalog.exclusive("qdrant-names")


def tidy(catalog: Catalog, server: Server) -> None:
    """Points each alias at the generation that answers, then drops what has ended. For the holder of `naming`."""
    with catalog.read() as connection:
        now = epoch(connection)
        live = {index_name(now, generation_id) for generation_id in collections.generation_ids(connection)}
        answering = {
            f"{_prefix(now)}-{each.name}": index_name(now, each.generation.id) for each in collections.every(connection)
        }
    listed = server.call(QdrantClient.get_collections).collections
    own = {each.name for each in listed if each.name.startswith(f"{_prefix(now)}_")}
    aliases = {each.alias_name: each.collection_name for each in server.call(QdrantClient.get_aliases).aliases}
    swaps = [
        models.CreateAliasOperation(create_alias=models.CreateAlias(collection_name=name, alias_name=alias))
        for alias, name in answering.items()
        if name in own and aliases.get(alias) != name
    ]
    if swaps:  # making an alias that exists moves it, in one step
        server.call(lambda client: client.update_collection_aliases(swaps))
    for name in own - live:
        ServerShard(server, name).drop()


def _prefix(current_epoch: str) -> str:
    return f"quoth_{catalog_id(current_epoch)}"
