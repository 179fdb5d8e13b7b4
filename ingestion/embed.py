"""Fills in the dense vectors that a generation lacks. It can stop at any moment and go on later."""

from core.catalog import chunks
from core.catalog.collections import Generation
from core.progress import Progress
from core.system import require_space
from core.workspace import Workspace

_APPLY_EVERY = 500  # vectors; applying takes the index from a chat, and a search applies this many in a moment


def embed_pending(workspace: Workspace, generation: Generation, progress: Progress) -> int:
    """Returns when no chunk is pending, with the number of texts that this call embedded."""
    catalog, index = workspace.catalog, workspace.index(generation)
    index.keep_up()
    encoder = workspace.encoder(generation.recipe)
    done = embedded = applied = 0
    while True:
        # Jobs take turns, so that two never embed the same chunks.
        with catalog.exclusive(f"embedding-{generation.id}"):
            with catalog.read() as connection:
                left = chunks.count(connection, generation.id, only_pending=True)
                texts = chunks.pending(connection, generation.id, min(16 * encoder.at_once, 1024))
            if done or left:
                progress("Embedding", done, done + left)
            if not texts:
                break
            # Longest first, so that no core waits for one long text at the end.
            digests = sorted(texts, key=lambda digest: -len(texts[digest]))
            vectors = encoder.embed_documents([texts[key] for key in digests])
            require_space(workspace.settings.home)
            with catalog.write() as connection:
                done += chunks.set_vectors(connection, generation.id, dict(zip(digests, vectors, strict=True)))
        embedded += len(texts)
        if done - applied >= _APPLY_EVERY:
            index.keep_up()
            applied = done
    index.optimize()
    return embedded
