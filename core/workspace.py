"""One home's catalog, indexes and models, opened once and shared by every part of a process."""

import shutil
import threading

from core import uploads
from core.catalog import collections
from core.catalog.collections import Collection, Generation, Recipe
from core.catalog.database import Catalog
from core.errors import QuothError
from core.index.index import Index, lease
from core.models import defaults
from core.models.encoder import Encoder
from core.models.entailment import Entailment
from core.models.network import Task
from core.models.reader import Reader
from core.models.reranker import Reranker
from core.models.store import ModelStore
from core.settings import Settings
from core.text import analyzer
from core.text.language import ENGLISH


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = Catalog(settings.home)
        self.models = ModelStore(settings.cache, settings.models.runtime)
        self._indexes: dict[Generation, Index] = {}
        self._opening = threading.Lock()

    def collection(self, name: str) -> Collection:
        with self.catalog.read() as connection:
            known = {collection.name: collection for collection in collections.every(connection)}
        if name not in known:
            others = f", or choose one of: {', '.join(known)}" if known else ""
            raise QuothError(f"The collection '{name}' has no documents. Run `quoth ingest PATH`{others}.")
        return known[name]

    def index(self, generation: Generation) -> Index:
        if generation.recipe.analyzer != analyzer.VERSION:
            raise QuothError("Another version of Quoth indexed this collection. Run `quoth reindex`.")
        with self._opening:
            if generation not in self._indexes:
                self._indexes[generation] = Index(self.catalog, self.settings.home, generation)
            return self._indexes[generation]

    def encoder(self, recipe: Recipe) -> Encoder:
        return Encoder(self.models.load(Task.ENCODE, recipe.encoder, recipe.revision))

    def reranker(self, language: str) -> Reranker:
        fitting = defaults.RERANKER if language == ENGLISH else defaults.MULTILINGUAL_RERANKER
        return Reranker(self.models.load(Task.CLASSIFY, self.settings.models.reranker or fitting))

    def reader(self) -> Reader:
        return Reader(self.models.load(Task.READ, self.settings.models.reader))

    def entailment(self) -> Entailment:
        return Entailment(self.models.load(Task.CLASSIFY, self.settings.models.checker))

    def erase_deleted(self) -> None:
        """Takes what was deleted off the disk: the catalog's log, uploads, and the indexes of ended generations."""
        folders = [path for path in (self.settings.home / "indexes").glob("*") if path.name.isdigit()]
        with self.catalog.read() as connection:  # after the listing, or a new generation could look ended
            live = collections.generation_ids(connection)
        for folder in folders:
            if int(folder.name) not in live:
                turn = lease(self.settings.home, int(folder.name))
                with turn.hold():
                    shutil.rmtree(folder, ignore_errors=True)
                turn.release()
        uploads.erase_unused(self.settings.home, self.catalog)
        self.catalog.erase_deleted()

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()
        self.catalog.close()
