"""Writes a collection's documents: each new version replaces the old one in one transaction."""

import logging
import time
from contextlib import suppress
from dataclasses import replace

from core.catalog import chunks, collections, documents
from core.catalog.collections import Collection
from core.catalog.documents import Document
from core.chunks import document_text
from core.documents import Parsed
from core.index.index import RetiredError
from core.progress import Progress
from core.system import require_space
from core.text.language import detect_language
from core.workspace import Workspace
from ingestion.embed import embed_pending
from ingestion.recipes import make_chunks, needs_multilingual_encoder, wanted_encoder, wanted_recipe
from ingestion.reindex import reindex

_APPLY_SECONDS = 1.0
_BYTES_A_CHARACTER = 12  # blocks, chunks, vectors and the log's copy of them

log = logging.getLogger("quoth")


class Writer:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._name = name
        self._applied = time.monotonic()

    def store(self, document: Document, parsed: Parsed) -> bool:
        """Says whether it replaced the text of an earlier version."""
        text = document_text(parsed.blocks)
        require_space(self._workspace.settings.home, len(text) * _BYTES_A_CHARACTER)
        document = replace(document, title=parsed.title, fields=parsed.fields, warnings=parsed.warnings)
        document = replace(document, characters=len(text), language=detect_language(text))
        while True:
            collection = self.collection()
            generation = collection.generation
            new = make_chunks(self._workspace, generation.recipe, parsed.blocks, parsed.title)
            with self._workspace.catalog.write() as connection:
                if collections.find(connection, self._name) != collection:
                    continue  # reindexed meanwhile
                vectors = chunks.known_vectors(connection, generation.id, [chunk.digest for chunk in new])
                if old := documents.find(connection, collection.id, document.location):
                    documents.remove(connection, [old.id])
                collections.note_language(connection, collection, document.language)
                stored = documents.add(connection, collection.id, document, parsed.blocks)
                chunks.add(connection, generation.id, stored.id, new, vectors)
            if time.monotonic() - self._applied > _APPLY_SECONDS:
                self.apply(collection)
            return bool(old and old.characters)

    def fail(self, document: Document, reason: str, *, keep_text: bool) -> None:
        """Records why a file cannot be read. With `keep_text`, its last good version still answers."""
        collection = self.collection()
        with self._workspace.catalog.write() as connection:
            old = documents.find(connection, collection.id, document.location)
            if old and keep_text:
                documents.amend(connection, old.id, error=reason, stamp=document.stamp)
            else:
                documents.remove(connection, [old.id] if old else [])
                documents.add(connection, collection.id, replace(document, error=reason, digest=""), [])

    def finish(self, progress: Progress) -> int:
        """Embeds what is pending, and returns how many texts that took."""
        while True:
            with suppress(RetiredError):
                collection = self._workspace.collection(self._name)
                if needs_multilingual_encoder(self._workspace, collection):
                    log.info("Much of '%s' is not in English, so it gets a multilingual encoder.", self._name)
                    recipe = wanted_recipe(self._workspace, collection)
                    embedded = reindex(self._workspace, self._name, recipe, progress)
                    return embedded + self.finish(progress)
                self._warn_of_unused_settings(collection)
                return embed_pending(self._workspace, collection.generation, progress)

    def collection(self) -> Collection:
        """The collection, which is made if there is none."""
        with self._workspace.catalog.read() as connection:
            if found := collections.find(connection, self._name):
                return found
        recipe = wanted_recipe(self._workspace, None)
        with self._workspace.catalog.write() as connection:
            return collections.find_or_create(connection, self._name, recipe)

    def apply(self, collection: Collection) -> None:
        with suppress(RetiredError):
            self._workspace.index(collection.generation).keep_up()
        self._applied = time.monotonic()

    def _warn_of_unused_settings(self, collection: Collection) -> None:
        settings, recipe = self._workspace.settings, collection.generation.recipe
        chosen = settings.embeddings.model or settings.models.encoder
        other_encoder = chosen and wanted_encoder(self._workspace, None) != recipe.encoder
        other_size = settings.ingest.chunk_tokens != recipe.chunk_tokens
        if other_encoder or (other_size and "chunk_tokens" in settings.ingest.model_fields_set):
            log.warning(
                "'%s' keeps the encoder %s and chunks of %d tokens. `quoth reindex` applies your settings.",
                *(collection.name, recipe.encoder, recipe.chunk_tokens),
            )
