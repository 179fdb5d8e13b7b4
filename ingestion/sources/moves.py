"""Recognizes folders and files that were moved or renamed, so that they leave no copy and keep their fields."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from core.storage.documents import Document
from core.storage.sources import Folder
from ingestion.sources.locations import ancestors

Digest = Callable[[str], str]  # of the file at a location; empty if it cannot be read


def by_folder(documents: Iterable[Document]) -> dict[str, list[Document]]:
    """The documents anywhere below each folder."""
    below = defaultdict(list)
    for document in documents:
        for folder in ancestors(document.location):
            below[folder].append(document)
    return below


def moved_folders(
    absent: Iterable[Folder],
    held: Mapping[str, list[Document]],
    new: list[str],
    seen: Mapping[str, Folder],
    digest: Digest,
) -> dict[str, str]:
    """Where each absent folder is now. `held` has their documents, and `new` the files that are not stored yet."""
    holders = defaultdict(list)
    for location in new:
        for folder in ancestors(location):
            holders[location[len(folder) :]].append(folder)
    moves = {}
    for old in absent:
        alike = defaultdict(list)
        for document in held.get(old.location, ()):
            for folder in holders.get(path := document.location[len(old.location) :], ()):
                alike[folder].append((document, folder + path))
        for folder, pairs in sorted(alike.items(), key=lambda item: -len(item[1])):
            is_renamed = folder in seen and seen[folder].inode == old.inode and not old.is_mount
            # Between disks a move is a copy, which only its content gives away.
            if is_renamed or (
                2 * len(pairs) > len(held[old.location])
                and 2 * sum(digest(location) == document.sha256 for document, location in pairs) >= len(pairs)
            ):
                moves[old.location] = folder
                break
    return moves


def moved_files(
    absent: Iterable[Document], new: list[str], folder_moves: Mapping[str, str], digest: Digest
) -> dict[str, Document]:
    """By its new location, each absent document that went with its folder, or whose bytes are there."""
    moves, by_content, arrived = {}, {}, set(new)
    for document in absent:
        old = next((folder for folder in ancestors(document.location) if folder in folder_moves), None)
        if old and (location := folder_moves[old] + document.location[len(old) :]) in arrived:
            moves[location] = document
        elif document.sha256:
            by_content[document.sha256] = document
    for location in new:
        if by_content and location not in moves and (found := by_content.pop(digest(location), None)):
            moves[location] = found
    return moves
