"""One home's catalog, indexes and models, opened once and shared by every part of a process."""

import shutil
import threading
from functools import cache, partial
from typing import TYPE_CHECKING

from core import uploads
from core.catalog import collections
from core.catalog.collections import Collection, Generation, Recipe
from core.catalog.database import Catalog
from core.errors import QuothError
from core.index.index import Index, lease
from core.index.interface import AnyIndex
from core.models import defaults, served
from core.models.built_in import BuiltIn
from core.models.encoder import Encoder
from core.models.entailment import Entailment
from core.models.network import Task
from core.models.reranker import Reranker
from core.models.store import ModelStore
from core.scratch import erase_abandoned
from core.settings import Settings
from core.text import analyzer
from core.text.language import ENGLISH

if TYPE_CHECKING:
    from core.index.server_index import ServerIndexes


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = Catalog(settings.home, settings.catalog.url)
        self.models = ModelStore(settings.cache, settings.models.runtime)
        self._served_model = cache(partial(served.served_model, settings.embeddings))
        self._indexes: dict[Generation, AnyIndex] = {}
        self._server: ServerIndexes | None = None
        self._opening = threading.Lock()

    def collection(self, name: str) -> Collection:
        with self.catalog.read() as connection:
            found = collections.find(connection, name)
        if not found:  # the others go unnamed, since a token may not reach them
            raise QuothError(f"The collection '{name}' has no documents. Run `quoth ingest PATH`, or `quoth status`.")
        return found

    def index(self, generation: Generation) -> AnyIndex:
        if generation.recipe.analyzer != analyzer.VERSION:
            raise QuothError("Another version of Quoth indexed this collection. Run `quoth reindex`.")
        if self.settings.catalog.url and generation not in self._indexes:
            self._erase_ended_shards()  # the host that ended them could not reach this one's
        server = self._on_server()
        with self._opening:
            if generation not in self._indexes:
                opened = server.index(generation) if server else Index(self.catalog, self.settings.home, generation)
                self._indexes[generation] = opened
            return self._indexes[generation]

    def upload_store(self) -> uploads.Store:
        return uploads.open_store(self.settings.home, self.settings.catalog, self.catalog)

    def encoder(self, recipe: Recipe) -> Encoder:
        return self.named_encoder(recipe.encoder, recipe.revision)

    def named_encoder(self, name: str, revision: str | None = None) -> Encoder:
        if name.startswith(served.PREFIX):
            return Encoder(self._served_model(name, revision))
        return Encoder(self.models.load(Task.ENCODE, name, revision))

    def reranker(self, language: str) -> Reranker:
        fitting = defaults.RERANKER if language == ENGLISH else defaults.MULTILINGUAL_RERANKER
        return Reranker(self.models.load(Task.CLASSIFY, self.settings.models.reranker or fitting))

    def selector(self, language: str) -> Reranker:
        """Scores whether a sentence answers, and not only whether it is on the subject. It knows only English."""
        if language != ENGLISH:
            return self.reranker(language)
        return Reranker(self.models.load(Task.CLASSIFY, self.settings.models.selector))

    def built_in(self) -> BuiltIn:
        return self.models.built_in(self.settings.models.writer)

    def entailment(self) -> Entailment:
        return Entailment(self.models.load(Task.CLASSIFY, self.settings.models.checker))

    def erase_deleted(self) -> None:
        """Takes what was deleted off the disk: the catalog's log and stray copies, uploads, and ended indexes."""
        self.catalog.erase_deleted()
        erase_abandoned(self.settings.home)
        self._erase_ended_shards()
        try:
            uploads.erase_unused(self.upload_store(), self.catalog)
        finally:  # either may be down
            if server := self._on_server():
                server.tidy()

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()
        if self._server:
            self._server.close()
        self.catalog.close()

    def _on_server(self) -> "ServerIndexes | None":
        with self._opening:
            if self.settings.qdrant.url and not self._server:
                from core.index.server_index import ServerIndexes  # qdrant-client takes a second

                self._server = ServerIndexes(self.catalog, self.settings.qdrant)
            return self._server

    def _erase_ended_shards(self) -> None:
        folders = [path for path in (self.settings.home / "indexes").glob("*") if path.name.isdigit()]
        with self.catalog.read() as connection:  # after the listing, or a new generation could look ended
            live = collections.generation_ids(connection)
        for folder in folders:
            if int(folder.name) not in live:
                turn = lease(self.settings.home, int(folder.name))
                with turn.hold():
                    shutil.rmtree(folder, ignore_errors=True)
                turn.release()
