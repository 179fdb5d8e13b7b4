"""The folders that were ingested, and those inside them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, delete, insert, select

from core.catalog.database import batches
from core.catalog.schema import folders


@dataclass(frozen=True, slots=True)
class Folder:
    location: str
    inode: str = ""  # stays when the folder is renamed, and differs when another takes its place
    is_mount: bool = False
    meta: dict[str, list[str]] = field(default_factory=dict)  # for the files that come into it


def every(connection: Connection, collection_id: int) -> dict[str, Folder]:
    found = select(*folders.c["location", "inode", "is_mount", "meta"]).filter_by(collection_id=collection_id)
    return {row.location: Folder(*row) for row in connection.execute(found)}


def save(connection: Connection, collection_id: int, changed: list[Folder]) -> None:
    remove(connection, collection_id, [folder.location for folder in changed])
    if changed:
        connection.execute(insert(folders), [asdict(folder) | {"collection_id": collection_id} for folder in changed])


def remove(connection: Connection, collection_id: int, locations: Iterable[str]) -> None:
    for batch in batches(list(locations)):
        connection.execute(delete(folders).filter_by(collection_id=collection_id).where(folders.c.location.in_(batch)))
