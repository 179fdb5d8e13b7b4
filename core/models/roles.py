"""The model for each role, as the settings and the language choose it."""

import logging
import math
import time
from functools import cache, partial

from core import default_models
from core.errors import ModelError
from core.models import served
from core.models.built_in import BuiltIn
from core.models.cross_encoders import Entailment, Reranker
from core.models.encoder import Encoder
from core.models.network import Task
from core.models.store import ModelStore
from core.settings import Settings
from core.text.language import ENGLISH

_RETRY_SECONDS = 3600

log = logging.getLogger("quoth")


class Models:
    def __init__(self, settings: Settings, store: ModelStore) -> None:
        self.store, self.cache, self._names = store, settings.cache, settings.models
        self._served = cache(partial(served.served_model, settings.embeddings))
        self._retry_at = -math.inf

    def encoder(self, name: str, revision: str | None = None) -> Encoder:
        load = self._served if name.startswith(served.PREFIX) else partial(self.store.load, Task.ENCODE)
        return Encoder(load(name, revision))

    def reranker(self, language: str) -> Reranker:
        """While the multilingual one cannot be had, as without a network, the English one stands in."""
        if language != ENGLISH and not self._names.reranker and time.monotonic() >= self._retry_at:
            try:
                return Reranker(self.store.load(Task.CLASSIFY, default_models.MULTILINGUAL_RERANKER))
            except ModelError as error:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                log.warning("%s Until then, passages that are not in English are ranked less well.", error)
        return Reranker(self.store.load(Task.CLASSIFY, self._names.reranker or default_models.RERANKER))

    def selector(self, language: str) -> Reranker:
        """Scores whether a sentence answers, and not only whether it is on the subject. It knows only English."""
        if language != ENGLISH:
            return self.reranker(language)
        return Reranker(self.store.load(Task.CLASSIFY, self._names.selector))

    def built_in(self) -> BuiltIn:
        return self.store.built_in(self._names.writer)

    def entailment(self) -> Entailment:
        return Entailment(self.store.load(Task.CLASSIFY, self._names.checker))
