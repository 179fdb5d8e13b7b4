"""Where uploaded files are kept. Each is named by its content, so neither its name nor the home's path matters."""

import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

from sqlalchemy import select

from core.errors import QuothError
from core.settings import CatalogSettings
from core.storage.catalog.database import Catalog, catalog_id
from core.storage.catalog.schema import documents

PREFIX = "upload:/"  # of an uploaded document's location
FOLDER = "uploads"  # in the home
KEPT_NAME = re.compile(r"[0-9a-f]{64}(\.draft)?")


class Readable(Protocol):
    def read_bytes(self) -> bytes: ...


class Store(Protocol):
    def put(self, sha256: str, file: Path) -> None: ...

    def find(self, sha256: str) -> Readable | None: ...

    def names(self) -> list[str]: ...

    def erase(self, name: str) -> None: ...


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def put(self, sha256: str, file: Path) -> None:
        with self._explained():
            self._path.mkdir(exist_ok=True)  # not its parents, or a share that is not mounted would go unnoticed
            shutil.copyfile(file, draft := self._path / f"{sha256}.draft")
            draft.replace(self._path / sha256)

    def find(self, sha256: str) -> Path | None:
        with self._explained():
            return self._path / sha256 if (self._path / sha256).is_file() else None

    def names(self) -> list[str]:
        with self._explained():
            return [path.name for path in self._path.glob("*")]

    def erase(self, name: str) -> None:
        with self._explained():
            (self._path / name).unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise QuothError(
                f"Cannot keep uploads in {self._path.parent}: {error.strerror}. "
                "Check that the folder exists, its permissions and the free space."
            ) from error


def open_store(home: Path, settings: CatalogSettings, catalog: Catalog) -> Store:
    if not settings.uploads and not settings.url:
        return Folder(home / FOLDER)
    # A folder for each catalog, since a catalog erases whatever it has no document for.
    own = catalog_id(catalog.epoch())
    if not settings.uploads:
        return Folder(home / f"{FOLDER}-{own}")
    if "://" not in (address := settings.uploads.get_secret_value()):
        return Folder(home / Path(address).expanduser() / own)
    from core.storage.object_store import ObjectStore

    return ObjectStore(address, own)


def keeping(catalog: Catalog) -> AbstractContextManager[None]:
    """Held from a file's arrival until its document is stored, since it looks unused in between."""
    return catalog.exclusive("uploads")


def in_use(catalog: Catalog) -> set[str]:
    uploaded = select(documents.c.digest).where(documents.c.location.startswith(PREFIX))
    return {row.digest.rpartition(":")[2] for row in catalog.rows(uploaded) if row.digest}


def erase_unused(store: Store, catalog: Catalog) -> None:
    if kept := set(filter(KEPT_NAME.fullmatch, store.names())):
        with keeping(catalog):
            for name in kept - in_use(catalog):
                store.erase(name)
