"""What is known of a collection's sources: their folders, and their last syncs."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import delete, insert, select

from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import folders, syncs
from core.system import batches


@dataclass(frozen=True, slots=True)
class Folder:
    location: str
    inode: str = ""  # stays when the folder is renamed, and differs when another takes its place
    is_mount: bool = False
    meta: dict[str, list[str]] = field(default_factory=dict)  # for the files that come into it


@dataclass(frozen=True)
class Sync:
    location: str  # of a folder, a store or a sitemap
    succeeded: float | None  # when it was last listed to its end
    error: str = ""  # why the last try did not get that far
    meta: dict[str, list[str]] = field(default_factory=dict)  # for the documents that come later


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

    def syncs(self) -> dict[str, Sync]:
        found = select(*syncs.c["location", "succeeded", "error", "meta"]).filter_by(collection_id=self.collection_id)
        return {row.location: Sync(*row) for row in self.catalog.rows(found.order_by(syncs.c.location))}

    def save_syncs(self, latest: Iterable[Sync]) -> None:
        for sync in latest:
            with self.catalog.write():
                self.forget_sync(sync.location)
                self.catalog.add(syncs, **asdict(sync), collection_id=self.collection_id)

    def forget_sync(self, location: str) -> None:
        self.catalog.change(delete(syncs).filter_by(collection_id=self.collection_id, location=location))

    def forget_folders(self, locations: Iterable[str]) -> None:
        own = delete(folders).filter_by(collection_id=self.collection_id)
        for batch in batches(list(locations)):
            self.catalog.change(own.where(folders.c.location.in_(batch)))
