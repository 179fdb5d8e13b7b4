"""Removes documents on purpose. The user's files are never touched; Quoth's copy of an upload is erased."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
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
from ingestion.sources.locations import ancestors, as_named, as_text, is_within, location_of, without_final_slash
from ingestion.sources.stores import root_of
from ingestion.sources.targets import is_address, is_web_address


def remove_documents(home: Home, collection: Collection, targets: Sequence[str], *, exactly: bool = False) -> list[str]:
    """Returns the sources that were removed. If one target names nothing, nothing is removed."""
    with home.catalog.write():
        stored = collection.documents.every()
        syncs, led_to = collection.sources.syncs(), collection.sources.targets()
        roots = {target: _root(target, led_to) for target in targets}
        # The first page of a site whose links are followed has the address of the whole.
        among = [each for each in stored if each.location in targets] if exactly else stored
        chosen = {each.id: each.source for target in targets for each in _named(target, roots[target], among, syncs)}
        collection.documents.remove(list(chosen))
        kept = [document for document in stored if document.id not in chosen]
        parents = {document.location.rpartition("/")[0] for document in kept}
        held = parents.union(*map(ancestors, parents))
        emptied = {document.root for document in stored} - {document.root for document in kept}
        for location in syncs.keys() & {*emptied, *(() if exactly else roots.values())}:
            collection.sources.forget_sync(location)
        collection.sources.forget_folders(collection.sources.folders().keys() - held)
        in_use = held.union(*((document.location, document.root) for document in kept))
        collection.sources.forget_targets(name for name, root in led_to.items() if root not in in_use)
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


def _root(target: str, led_to: Mapping[str, str]) -> str:
    """What the target stood for when it was ingested, even if it is a link that has come to lead elsewhere."""
    if is_web_address(target):
        return address_identity(target)
    if not is_address(target):
        return led_to.get(as_named(target)) or as_text(location_of(target))
    is_as_shown = any(is_within(target, root) for root in led_to.values())
    return without_final_slash(target) if is_as_shown else root_of(target, led_to)


def _named(target: str, root: str, stored: list[Document], syncs: Container[str]) -> list[Document]:
    """Looks by path, else by source, else by pattern, else by the end of a source if that leaves no doubt."""
    if not target.strip():
        raise UsageError("An empty name would match anything. Name a file, a folder or a source.")
    name, location = composed(target), composed(root)
    found = (
        [document for document in stored if document.root.rstrip("/") == root.rstrip("/") and is_web_address(target)]
        or [document for document in stored if document.location == target]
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
