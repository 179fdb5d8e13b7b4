"""The folders that were ingested, and those inside them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import delete, insert, select

from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import folders
from core.system import batches


@dataclass(frozen=True, slots=True)
class Folder:
    location: str
    inode: str = ""  # stays when the folder is renamed, and differs when another takes its place
    is_mount: bool = False
    meta: dict[str, list[str]] = field(default_factory=dict)  # for the files that come into it


@dataclass(frozen=True)
class Sources:
    catalog: Catalog
    collection_id: int

    def folders(self) -> dict[str, Folder]:
        found = select(*folders.c["location", "inode", "is_mount", "meta"]).filter_by(collection_id=self.collection_id)
        return {row.location: Folder(*row) for row in self.catalog.rows(found)}

    def save_folders(self, changed: list[Folder]) -> None:
        with self.catalog.write() as connection:
            self.forget_folders(folder.location for folder in changed)
            connection.execute(insert(folders).values(collection_id=self.collection_id), list(map(asdict, changed)))

    def forget_folders(self, locations: Iterable[str]) -> None:
        own = delete(folders).filter_by(collection_id=self.collection_id)
        for batch in batches(list(locations)):
            self.catalog.change(own.where(folders.c.location.in_(batch)))
