"""One home's settings, storage and models, opened once and shared by every part of a process."""

from contextlib import AbstractContextManager

from core.models.roles import Models
from core.models.store import ModelStore
from core.priority import Priority
from core.settings import CatalogSettings, QdrantSettings, Settings
from core.storage import uploads
from core.storage.catalog.database import Catalog
from core.storage.collections import Collections
from core.storage.index.indexes import Indexes
from core.storage.scratch import erase_abandoned
from core.storage.tokens import Tokens


class Home:
    def __init__(self, settings: Settings, store: ModelStore | None = None) -> None:
        """Homes that are given one `store` share its loaded models."""
        self.settings = settings
        self.catalog = Catalog(settings.home, settings.catalog.url)
        self.indexes = Indexes(self.catalog, settings)
        self.collections = Collections(self.catalog, self.indexes)
        self.tokens = Tokens(self.catalog)
        self.models = Models(settings, store or ModelStore(settings.cache, settings.models.runtime))
        self.priority = Priority(settings.home)
        self._scratch: Home | None = None

    def scratch(self) -> "Home":
        """A home inside this one for data sets, which no list, chat or backup shows."""
        apart = {"home": self.settings.home / "scratch", "catalog": CatalogSettings(), "qdrant": QdrantSettings()}
        self._scratch = self._scratch or Home(self.settings.model_copy(update=apart), self.models.store)
        return self._scratch

    def upload_store(self) -> uploads.Store:
        return uploads.open_store(self.settings.home, self.settings.catalog, self.catalog)

    def keeping_uploads(self) -> AbstractContextManager[None]:
        return uploads.keeping(self.catalog)

    def erase_deleted(self) -> None:
        """Takes what was deleted off the disk: the catalog's log and stray copies, uploads, and ended indexes."""
        self.catalog.erase_deleted()
        erase_abandoned(self.settings.home)
        self.indexes.erase_ended_shards()
        try:
            uploads.erase_unused(self.upload_store(), self.catalog)
        finally:  # either may be down
            self.indexes.tidy_server()

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()
        self.indexes.close()
        self.catalog.close()
