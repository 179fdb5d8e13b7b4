"""One spelling for the place of each file, and the source by which people know it."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from core.storage.documents import Document


def location_of(path: str | Path) -> Path:
    """A link to a file keeps its own name."""
    path = Path(path).expanduser().absolute()
    return path.parent.resolve() / path.name if os.path.isfile(path) else Path(os.path.realpath(path))  # noqa: PTH113


def as_text(path: PurePath) -> str:
    """File names need not be valid UTF-8, but whatever is stored or shown must be."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def is_absent(location: str) -> bool:
    """False for what is no path, and for a name whose bytes `as_text` has spelled out."""
    return PurePath(location).is_absolute() and "\\x" not in location and not os.path.exists(location)  # noqa: PTH110


def file_type(name: str) -> str:
    return PurePath(name).suffix.lower().removeprefix(".")


def is_within(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def ancestors(location: str) -> Iterator[str]:
    """The folders around it, the nearest first."""
    while (cut := location.rfind("/")) > 0:
        yield (location := location[:cut])


def lies_in(location: str, places: set[str]) -> bool:
    return bool(places) and not places.isdisjoint((location, *ancestors(location)))


def root_label(root: Path, others: list[Document]) -> PurePath:
    """The root's own name, with as many parents as it takes to tell it from other roots."""
    root_text = as_text(root)
    # A folder that was ingested before, this one or one around it, has already settled the name.
    if own := next((document for document in others if is_within(root_text, document.root)), None):
        return PurePath(*root.parts[len(PurePath(own.location).parts) - len(PurePath(own.source).parts) :])
    foreign = [document.source for document in others if not is_within(document.location, root_text)]
    for depth in range(1, len(root.parts)):
        label = as_text(PurePath(*root.parts[-depth:]))
        if not any(is_within(source, label) for source in foreign):
            return PurePath(label)
    return root
