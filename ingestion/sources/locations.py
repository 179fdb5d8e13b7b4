"""One spelling for the place of each file, and the source by which people know it."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from core.storage.documents import Document


def location_of(path: str | Path) -> Path:
    """A link to a file keeps its own name."""
    path = Path(path).expanduser().absolute()
    return path.parent.resolve() / path.name if os.path.isfile(path) else Path(os.path.realpath(path))  # noqa: PTH113


def as_named(path: str | Path) -> str:
    """The whole path with its links unresolved, also those through which the shell entered the working folder."""
    whole = Path(os.environ.get("PWD", ""), Path(path).expanduser())
    plain = Path(os.path.abspath(whole))  # noqa: PTH100
    return as_text(plain if location_of(plain) == location_of(path) else Path(path).expanduser().absolute())


def as_text(path: PurePath) -> str:
    """File names need not be valid UTF-8, but whatever is stored or shown must be."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def is_path(location: str) -> bool:
    return PurePath(location).is_absolute()


def is_absent(location: str) -> bool:
    """False for what is no path, and for a name whose bytes `as_text` has spelled out."""
    return is_path(location) and "\\x" not in location and not os.path.exists(location)  # noqa: PTH110


def file_type(name: str) -> str:
    return PurePath(name).suffix.lower().removeprefix(".")


def is_within(location: str, folder: str) -> bool:
    if _is_remote(folder):  # whose path from the top of its disk, after a slash, is another place
        return location.startswith(folder) and not location.startswith(folder + "/")
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def below(folder: str, name: str) -> str:
    return folder + name if _is_remote(folder) else f"{folder.rstrip('/')}/{name}"


def without_final_slash(address: str) -> str:
    bare = address.rstrip("/")
    return f"{bare}/" if _is_remote(bare) and bare != address else bare


def _is_remote(location: str) -> bool:
    """Whether it is a remote of rclone's with no path."""
    return location.startswith("rclone:") and location.find(":", len("rclone:")) == len(location) - 1


def ancestors(location: str) -> Iterator[str]:
    """The folders around it, the nearest first."""
    while (cut := location.rfind("/")) > 0:
        yield (location := location[:cut])
    if location.startswith("rclone:"):
        remote = location[: location.find(":", len("rclone:")) + 1]
        yield f"{remote}/" if location == remote else remote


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
