"""Decides how a new generation is built."""

import logging
from pathlib import Path

from core import default_models
from core.chunks import Chunk
from core.documents import Block
from core.home import Home
from core.models import hub, served
from core.models.roles import Models
from core.settings import Settings
from core.storage.collections import Collection
from core.storage.generations import Recipe
from core.text import analyzer
from core.text.language import ENGLISH
from ingestion.chunker import chunk_document

_FOREIGN_SHARE = 0.2  # of the text; the English encoder is the better one for English
_TERMS_A_TOKEN = 0.5  # chunks are about two-thirds full, and a word takes more than one token


def wanted_encoder(settings: Settings, collection: Collection | None) -> str:
    if name := settings.embeddings.model:
        return served.PREFIX + name
    if name := settings.models.encoder:
        return str(Path(name).expanduser().resolve()) if hub.is_folder(name) else name
    if collection is None:
        return default_models.ENCODER
    sizes = collection.documents.characters_by_language()
    foreign = sum(size for language, size in sizes.items() if language != ENGLISH)
    return (
        default_models.MULTILINGUAL_ENCODER
        if foreign > _FOREIGN_SHARE * sum(sizes.values())
        else default_models.ENCODER
    )


def needs_multilingual_encoder(settings: Settings, collection: Collection) -> bool:
    """The one change of encoder that nobody has to ask for. It is never undone unasked."""
    unchosen = not settings.models.encoder and collection.generation.recipe.encoder == default_models.ENCODER
    return unchosen and wanted_encoder(settings, collection) == default_models.MULTILINGUAL_ENCODER


def warn_of_unused_settings(settings: Settings, collection: Collection) -> None:
    recipe, chosen = collection.generation.recipe, settings.embeddings.model or settings.models.encoder
    other_size = (
        "chunk_tokens" in settings.ingest.model_fields_set and settings.ingest.chunk_tokens != recipe.chunk_tokens
    )
    if other_size or (chosen and wanted_encoder(settings, None) != recipe.encoder):
        logging.getLogger("quoth").warning(
            "'%s' keeps the encoder %s and chunks of %d tokens. `quoth reindex` applies your settings.",
            *(collection.name, recipe.encoder, recipe.chunk_tokens),
        )


def wanted_recipe(home: Home, collection: Collection | None) -> Recipe:
    name = wanted_encoder(home.settings, collection)
    encoder = home.models.encoder(name)
    tokens = min(home.settings.ingest.chunk_tokens, encoder.max_tokens)
    return Recipe(name, encoder.revision, encoder.dimension, tokens, analyzer.VERSION, tokens * _TERMS_A_TOKEN)


def make_chunks(models: Models, recipe: Recipe, blocks: list[Block], title: str) -> list[Chunk]:
    encoder = models.encoder(*recipe.model)
    return chunk_document(blocks, title, encoder.tokenizer, recipe.chunk_tokens - encoder.reserved_tokens)
