"""Decides how a new generation is built."""

from pathlib import Path

from core.catalog import documents
from core.catalog.collections import Collection, Recipe
from core.chunks import Chunk
from core.documents import Block
from core.models import defaults, hub, served
from core.text import analyzer
from core.text.language import ENGLISH
from core.workspace import Workspace
from ingestion.chunker import chunk_document

_FOREIGN_SHARE = 0.2  # of the text; the English encoder is the better one for English
_TERMS_A_TOKEN = 0.5  # chunks are about two-thirds full, and a word takes more than one token


def wanted_encoder(workspace: Workspace, collection: Collection | None) -> str:
    if name := workspace.settings.embeddings.model:
        return served.PREFIX + name
    if name := workspace.settings.models.encoder:
        return str(Path(name).expanduser().resolve()) if hub.is_folder(name) else name
    if collection is None:
        return defaults.ENCODER
    with workspace.catalog.read() as connection:
        sizes = documents.characters_by_language(connection, collection.id)
    foreign = sum(size for language, size in sizes.items() if language != ENGLISH)
    return defaults.MULTILINGUAL_ENCODER if foreign > _FOREIGN_SHARE * sum(sizes.values()) else defaults.ENCODER


def needs_multilingual_encoder(workspace: Workspace, collection: Collection) -> bool:
    """The one change of encoder that nobody has to ask for. It is never undone unasked."""
    unchosen = not workspace.settings.models.encoder and collection.generation.recipe.encoder == defaults.ENCODER
    return unchosen and wanted_encoder(workspace, collection) == defaults.MULTILINGUAL_ENCODER


def wanted_recipe(workspace: Workspace, collection: Collection | None) -> Recipe:
    name = wanted_encoder(workspace, collection)
    encoder = workspace.named_encoder(name)
    tokens = min(workspace.settings.ingest.chunk_tokens, encoder.max_tokens)
    return Recipe(name, encoder.revision, encoder.dimension, tokens, analyzer.VERSION, tokens * _TERMS_A_TOKEN)


def make_chunks(workspace: Workspace, recipe: Recipe, blocks: list[Block], title: str) -> list[Chunk]:
    encoder = workspace.encoder(recipe)
    return chunk_document(blocks, title, encoder.tokenizer, recipe.chunk_tokens - encoder.reserved_tokens)
