"""Deleting files leaves their folder. Unmounting takes the folder away, or leaves another, bare one in its place."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from core.storage.documents import Document
from core.storage.sources import Folder
from ingestion.sources.discover import Listing
from ingestion.sources.inodes import are_different
from ingestion.sources.locations import as_text, is_within, lies_in
from ingestion.sources.moves import by_folder
from ingestion.sources.proof import is_bare
from ingestion.sources.source import Candidate

_EMPTY = "It holds no document any more, so nothing was removed. If that is meant, use `quoth remove`."
_UNMOUNTED = "Its drive seems to be unmounted, so nothing was removed. Mount it, or use `quoth remove`."


def unproven_folders(
    listing: Listing, known: Mapping[str, Folder], held: list[Document], listed: Mapping[str, Candidate]
) -> list[tuple[Path, str]]:
    """The folders whose listing does not prove that their documents are gone, each with the reason."""

    def is_swapped(at: str) -> bool:
        return at in known and at in listing.folders and are_different(known[at].inode, listing.folders[at].inode)

    found, unproven = {as_text(path) for path, _ in listing.unreachable}, []
    held_below, listed_below = by_folder(held), cache(lambda: by_folder(each.document for each in listed.values()))
    for at, documents in sorted(held_below.items()):
        if not is_within(at, listing.root) or lies_in(at, found):
            continue
        if at in known and known[at].is_mount and not (at in listing.folders and listing.folders[at].is_mount):
            is_unmounted = 2 * sum(each.location in listed for each in documents) <= len(documents)
        elif is_swapped(at) and not is_swapped(at.rpartition("/")[0]):  # or it came anew with the folder around it
            is_unmounted = is_bare([listed[each.location] for each in listed_below()[at]], documents)
        else:
            is_unmounted = False
        if is_unmounted:
            found.add(at)
            unproven.append((Path(at), _UNMOUNTED))
    if listing.root in held_below and not listed and listing.root not in found:
        unproven.append((Path(listing.root), _EMPTY))
    return unproven


def was_deleted(folder: Folder) -> bool:
    """Of one that is absent: whether what was around it is still there, as it is not when a drive is unplugged."""
    with suppress(OSError):
        return not folder.is_mount and any(Path(folder.location).parent.iterdir())
    return False
