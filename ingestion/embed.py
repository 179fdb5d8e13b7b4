"""Fills in dense vectors, and builds new generations. Either can stop at any moment and go on later."""

import logging
from contextlib import suppress

from core.background import Progress
from core.errors import ModelError
from core.home import Home
from core.storage.collections import Collection
from core.storage.documents import Document
from core.storage.generations import Generation, RetiredError
from core.system import require_space
from core.text.language import ENGLISH
from ingestion.recipes import make_chunks, needs_multilingual_encoder, wanted_recipe, warn_of_unused_settings

_APPLY_EVERY = 500  # vectors; applying takes the index from a chat, and a search applies this many in a moment

log = logging.getLogger("quoth")


def embed_collection(home: Home, name: str, progress: Progress) -> int:
    """Embeds what is pending, with the encoder that the languages call for. Returns how many texts that took."""
    while True:
        with suppress(RetiredError):
            collection = home.collections.get(name)
            if needs_multilingual_encoder(home.settings, collection):
                log.info("Much of '%s' is not in English, so it gets a multilingual encoder.", name)
                try:
                    wanted_recipe(home, collection)
                except ModelError as error:
                    log.warning("%s Until a later job gets it, the English encoder is used.", error)
                else:
                    return reindex(home, collection, progress) + embed_collection(home, name, progress)
            warn_of_unused_settings(home.settings, collection)
            embedded = embed_pending(home, collection.generation, progress)
            for language in set(collection.languages) - {ENGLISH} if embedded else ():
                with suppress(ModelError):  # now, and not in the middle of a question
                    home.models.reranker(language)
            return embedded


def embed_pending(home: Home, generation: Generation, progress: Progress) -> int:
    index = home.indexes.open(generation)
    index.catch_up(building=True)
    encoder = home.models.encoder(*generation.recipe.model)
    done = embedded = applied = 0
    while True:
        if generation.pending(1):
            home.priority.wait_for_questions()
        # Jobs take turns, so that two never embed the same chunks.
        with home.catalog.exclusive(f"embedding-{generation.id}"):
            left, texts = generation.count(only_pending=True), generation.pending(min(16 * encoder.at_once, 1024))
            if done or left:
                progress("Embedding", done, done + left)
            if not texts:
                break
            # Longest first, so that no core waits for one long text at the end.
            digests = sorted(texts, key=lambda digest: -len(texts[digest]))
            vectors = encoder.embed_documents([texts[key] for key in digests])
            require_space(home.settings.home)
            done += generation.set_vectors(dict(zip(digests, vectors, strict=True)))
        embedded += len(texts)
        if done - applied >= _APPLY_EVERY:
            index.catch_up(building=True)
            applied = done
    index.optimize()
    return embedded


def reindex(home: Home, collection: Collection, progress: Progress) -> int:
    """Builds a generation from the stored blocks, with the present settings, while the old one goes on answering."""
    recipe = wanted_recipe(home, collection)
    busy = f"'{collection.name}' is being reindexed already. Wait for that to end."
    with home.catalog.exclusive(f"reindex-{collection.id}", seconds=0, busy=busy):
        collection = collection.latest()
        new = collection.begin_generation(recipe)
        embedded = embed_pending(home, new, progress)
        while lacking := collection.replace_generation(new):  # again for documents that were ingested meanwhile
            for done, document in enumerate(lacking, 1):
                _rechunk(home, collection, document, new)
                progress("Chunking", done, len(lacking))
            embedded += embed_pending(home, new, progress)
        home.erase_deleted()
    return embedded


def _rechunk(home: Home, collection: Collection, document: Document, new: Generation) -> None:
    require_space(home.settings.home)
    old = collection.generation
    made = make_chunks(home.models, new.recipe, collection.documents.blocks(document.id), document.title)
    new.add_if_lacking(document.id, made, old.known_vectors(made) if old.recipe.model == new.recipe.model else {})
