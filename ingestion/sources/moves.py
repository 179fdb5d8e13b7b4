"""Recognizes folders and files that were moved or renamed, so that they leave no copy and keep their fields."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from core.storage.documents import Document
from core.storage.sources import Folder
from ingestion.sources.inodes import inode_of, is_unique
from ingestion.sources.locations import ancestors

Digest = Callable[[str], str | None]  # of the file at a location, if it can be read


def by_folder(documents: Iterable[Document]) -> dict[str, list[Document]]:
    """The documents anywhere below each folder."""
    below = defaultdict(list)
    for document in documents:
        for folder in ancestors(document.location):
            below[folder].append(document)
    return below


def moved_to(location: str, folder_moves: Mapping[str, str]) -> str | None:
    old = (
        next((each for each in (location, *ancestors(location)) if each in folder_moves), None)
        if folder_moves
        else None
    )
    return old and folder_moves[old] + location[len(old) :]


def renamed_folders(known: Mapping[str, Folder], seen: Mapping[str, Folder]) -> dict[str, str]:
    """Where each known folder is now, as its inode proves."""
    places = {each.inode: at for at, each in seen.items() if is_unique(each.inode) and each != known.get(at)}
    moved = {at: places[each.inode] for at, each in known.items() if places.get(each.inode, at) != at}
    return {at: new for at, new in moved.items() if not _is_in_place(known[at])}  # as a second mount of it is


def _is_in_place(folder: Folder) -> bool:
    with suppress(OSError):
        return not Path(folder.location).is_symlink() and inode_of(Path(folder.location)) == folder.inode
    return False


def copied_folders(
    absent: Iterable[str], held: Mapping[str, list[Document]], new: list[str], digest: Digest
) -> dict[str, str]:
    """Between disks a move is a copy, which only its content gives away. `new` has the files not yet stored."""
    holders = defaultdict(list)
    for location in new:
        for folder in ancestors(location):
            holders[location[len(folder) :]].append(folder)
    moves = {}
    for old in absent:
        alike = defaultdict(list)
        for document in held[old]:
            for folder in holders.get(path := document.location[len(old) :], ()):
                alike[folder].append((document, folder + path))
        for folder, pairs in sorted(alike.items(), key=lambda item: -len(item[1])):
            if 2 * len(pairs) > len(held[old]) and 2 * sum(digest(at) == each.sha256 for each, at in pairs) >= len(
                pairs
            ):
                moves[old] = folder
                break
    return moves


def moved_files(
    absent: Iterable[Document], new: list[str], folder_moves: Mapping[str, str], digest: Digest
) -> dict[str, Document]:
    """By its new location, each absent document that went with its folder, or whose bytes are there."""
    moves, arrived = {}, set(new)
    by_content: dict[str | None, Document] = {}
    for document in absent:
        if (location := moved_to(document.location, folder_moves)) and location in arrived:
            moves[location] = document
        elif document.sha256:
            by_content[document.sha256] = document
    for location in new:
        if by_content and location not in moves and (found := by_content.pop(digest(location), None)):
            moves[location] = found
    return moves
