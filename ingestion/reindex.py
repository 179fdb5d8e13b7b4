"""Builds a new generation from the stored blocks, while the old one goes on answering."""

from core.catalog import chunks, collections, documents
from core.catalog.collections import Collection, Generation, Recipe
from core.catalog.documents import Document
from core.progress import Progress
from core.system import require_space
from core.workspace import Workspace
from ingestion.embed import embed_pending
from ingestion.recipes import make_chunks


def reindex(workspace: Workspace, name: str, recipe: Recipe, progress: Progress) -> int:
    """Returns the number of texts that were embedded."""
    busy = f"'{name}' is being reindexed already. Wait for that to end."
    with workspace.catalog.exclusive(f"reindex-{workspace.collection(name).id}", seconds=0, busy=busy):
        return _rebuild(workspace, workspace.collection(name), recipe, progress)


def _rebuild(workspace: Workspace, collection: Collection, recipe: Recipe, progress: Progress) -> int:
    with workspace.catalog.write() as connection:
        new = collections.begin_generation(connection, collection.id, recipe)
    embedded = 0
    while True:  # again for documents that were ingested meanwhile
        embedded += embed_pending(workspace, new, progress)
        with workspace.catalog.write() as connection:
            waiting = documents.without_chunks(connection, collection.id, new.id)
            if not waiting:
                collections.activate(connection, collection.id, new.id)
                break
        for done, document in enumerate(waiting, 1):
            _rechunk(workspace, document, collection.generation, new)
            progress("Chunking", done, len(waiting))
    workspace.erase_deleted()
    return embedded


def _rechunk(workspace: Workspace, document: Document, old: Generation, new: Generation) -> None:
    require_space(workspace.settings.home)
    with workspace.catalog.read() as connection:
        blocks = documents.blocks(connection, document.id)
    made = make_chunks(workspace, new.recipe, blocks, document.title)
    same_encoder = (old.recipe.encoder, old.recipe.revision) == (new.recipe.encoder, new.recipe.revision)
    with workspace.catalog.write() as connection:
        # A lock ends with its connection, so another host may have come in.
        if documents.exists(connection, document.id) and not chunks.of_document(connection, new.id, document.id):
            digests = [chunk.digest for chunk in made] if same_encoder else []
            chunks.add(connection, new.id, document.id, made, chunks.known_vectors(connection, old.id, digests))
