"""Removes documents on purpose. The user's files are never touched; Quoth's copy of an upload is erased."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase

from core.errors import QuothError, UsageError
from core.home import Home
from core.redaction import address_identity, public_address
from core.storage.collections import Collection
from core.storage.documents import Document
from core.storage.generations import RetiredError
from core.text.paths import composed
from ingestion.sources import uploads
from ingestion.sources.locations import ancestors, as_text, is_within, location_of
from ingestion.sources.targets import is_address


def remove_documents(home: Home, collection: Collection, targets: Sequence[str]) -> list[str]:
    """Returns the sources that were removed. If one target names nothing, nothing is removed."""
    with home.catalog.write():
        stored = collection.documents.every()
        syncs = collection.sources.syncs()
        chosen = {each.id: each.source for target in targets for each in _named(target, stored, syncs)}
        collection.documents.remove(list(chosen))
        kept = [document for document in stored if document.id not in chosen]
        parents = {document.location.rpartition("/")[0] for document in kept}
        held = parents.union(*map(ancestors, parents))
        emptied = {document.root for document in stored} - {document.root for document in kept}
        for location in syncs.keys() & {*emptied, *map(_location, targets)}:
            collection.sources.forget_sync(location)
        collection.sources.forget_folders(collection.sources.folders().keys() - held)
    with _after_removal(), suppress(RetiredError):
        home.erase_deleted()
        collection.index.catch_up()
    return list(chosen.values())


def remove_collection(home: Home, name: str) -> list[str]:
    """The uploads that wait for it go too, since they would bring it back."""
    with home.keeping_uploads():
        waiting = [upload for upload in uploads.waiting(home) if upload.collection == name]
        for upload in waiting:
            upload.discard()
        if waiting and not home.collections.find(name):
            return []
        collection = home.collections.get(name)
        sources = [document.source for document in collection.documents.every()]
        collection.drop()
    with _after_removal():
        home.erase_deleted()
    return sources


@contextmanager
def _after_removal() -> Iterator[None]:
    """A server that is down does not keep anyone from removing a document."""
    try:
        yield
    except QuothError as error:
        raise QuothError(f"Removed, but not erased everywhere until the next removal or reindex. {error}") from error


def _location(target: str) -> str:
    return public_address(target).rstrip("/") if is_address(target) else as_text(location_of(target))


def _named(target: str, stored: list[Document], syncs: Container[str]) -> list[Document]:
    """Looks by path, else by source, else by pattern, else by the end of a source if that leaves no doubt."""
    if not target.strip():
        raise UsageError("An empty name would match anything. Name a file, a folder or a source.")
    name, root = composed(target), _location(target)
    location = address_identity(target) if is_address(target) else composed(as_text(location_of(target)))
    found = (
        [document for document in stored if document.location == target]
        or [document for document in stored if document.root == root and is_address(target)]
        or [document for document in stored if is_within(composed(document.location), location)]
        or [document for document in stored if is_within(composed(document.source), name.rstrip("/"))]
    )
    if not found and root in syncs:  # a source that has given nothing yet
        return []
    # A file that exists means itself. Brackets are common in names, so they are never part of a pattern.
    if not found and not os.path.lexists(target):
        pattern = name.replace("[", "[[]")
        if found := [document for document in stored if fnmatchcase(composed(document.source), pattern)]:
            return found
        found = [document for document in stored if composed(document.source).endswith(f"/{name}")]
        if len(found) > 1:
            raise QuothError(f"'{target}' could be {found[0].source} or {found[1].source}. Give its whole source.")
    if not found:
        shown = public_address(target)
        raise QuothError(f"No document matches '{shown}', so nothing was removed. `quoth list` shows them.")
    return found
