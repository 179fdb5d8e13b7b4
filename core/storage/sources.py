"""What is known of a collection's sources: where they led, their folders, and their last syncs."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

from sqlalchemy import Column, delete, insert, select

from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import folders, syncs, targets
from core.system import batches


@dataclass(frozen=True, slots=True)
class Folder:
    location: str
    inode: str = ""  # with its time of birth: stays when the folder is renamed, and differs for any other
    is_mount: bool = False
    meta: dict[str, list[str]] = field(default_factory=dict)  # for the files that come into it


@dataclass(frozen=True)
class Sync:
    location: str  # of a folder, a store or a site
    succeeded: float | None  # when a sync last ended with no error
    error: str = ""  # what the last one could not list or fetch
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

    def targets(self) -> dict[str, str]:
        """The root that each path or address led to."""
        found = select(*targets.c["target", "root"]).filter_by(collection_id=self.collection_id)
        return {row.target: row.root for row in self.catalog.rows(found)}

    def save_targets(self, changed: Mapping[str, str]) -> None:
        rows = [{"target": target, "root": root} for target, root in changed.items()]
        with self.catalog.write() as connection:
            self.forget_targets(changed)
            connection.execute(insert(targets).values(collection_id=self.collection_id), rows)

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
        self._forget(folders.c.location, locations)

    def forget_targets(self, names: Iterable[str]) -> None:
        self._forget(targets.c.target, names)

    def _forget(self, key: Column[str], values: Iterable[str]) -> None:
        own = delete(key.table).filter_by(collection_id=self.collection_id)
        for batch in batches(list(values)):
            self.catalog.change(own.where(key.in_(batch)))
