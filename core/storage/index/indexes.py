"""Opens each generation's index once, in this process or on the Qdrant server."""

import shutil
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from core.errors import QuothError
from core.settings import Settings
from core.storage.catalog.database import Catalog
from core.storage.generations import Generation, generation_ids
from core.storage.index.edge_index import EdgeIndex, lease
from core.storage.index.index import Index
from core.text import analyzer

if TYPE_CHECKING:  # qdrant-client takes a second to import
    from core.storage.index.server import Server


class Indexes:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self._opened: dict[Generation, Index[Any]] = {}
        self._opening = threading.Lock()

    def open(self, generation: Generation) -> Index[Any]:
        if generation.recipe.analyzer != analyzer.VERSION:
            raise QuothError("Another version of Quoth indexed this collection. Run `quoth reindex`.")
        if self._settings.catalog.url and generation not in self._opened:
            self.erase_ended_shards()  # the host that ended them could not reach this one's
        with self._opening:
            if generation not in self._opened and self._settings.qdrant.url:
                from core.storage.index.server_index import ServerIndex

                self._opened[generation] = ServerIndex(self._server, generation)
            elif generation not in self._opened:
                self._opened[generation] = EdgeIndex(self._settings.home, generation)
            return self._opened[generation]

    def erase_ended_shards(self) -> None:
        folders = [path for path in (self._settings.home / "indexes").glob("*") if path.name.isdigit()]
        live = generation_ids(self._catalog)  # after the listing, or a new generation could look ended
        for folder in folders:
            if int(folder.name) not in live:
                turn = lease(self._settings.home, int(folder.name))
                with turn.hold():
                    shutil.rmtree(folder, ignore_errors=True)
                turn.release()

    def tidy_server(self) -> None:
        if self._settings.qdrant.url:
            from core.storage.index.server_index import tidy

            tidy(self._catalog, self._server)

    def close(self) -> None:
        for index in self._opened.values():
            index.close()
        if "_server" in vars(self):
            self._server.close()

    @cached_property
    def _server(self) -> "Server":
        from core.storage.index.server import Server

        return Server(self._settings.qdrant)
