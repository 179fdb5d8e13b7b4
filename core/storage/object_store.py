"""Uploaded files in whatever fsspec can reach, such as an S3 bucket."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import fsspec  # type: ignore[import-untyped]

from core.errors import QuothError, UnreadableError
from core.proxies import exempt_loopback
from core.redaction import public_address, redacted


class ObjectStore:
    def __init__(self, address: str, folder: str) -> None:
        self._address = address
        exempt_loopback()
        with self._explained():
            self._files, root = fsspec.url_to_fs(address, use_listings_cache=False)  # other hosts write there too
        self._folder = f"{root.rstrip('/')}/{folder}"

    def put(self, sha256: str, file: Path) -> None:
        path = f"{self._folder}/{sha256}"
        with self._explained():
            if not self._files.exists(path) or self._files.size(path) != file.stat().st_size:
                self._files.makedirs(self._folder, exist_ok=True)
                self._files.put_file(str(file), path)

    def find(self, sha256: str) -> "StoredFile | None":
        with self._explained(), suppress(FileNotFoundError):
            self._files.info(f"{self._folder}/{sha256}")  # `exists` would also say no for a store that is down
            return StoredFile(sha256, self)
        return None

    def read(self, sha256: str) -> bytes:
        with self._explained(UnreadableError):
            return bytes(self._files.cat_file(f"{self._folder}/{sha256}"))

    def names(self) -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            return [path.rpartition("/")[2] for path in self._files.ls(self._folder, detail=False)]
        return []

    def erase(self, name: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._files.rm_file(f"{self._folder}/{name}")

    @contextmanager
    def _explained(self, kind: type[QuothError] = QuothError) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each of fsspec's drivers has errors of its own
            reason = redacted(error, address=self._address)
            raise kind(
                f"Cannot use {public_address(self._address)} for uploads: {reason}. "
                "Check catalog.uploads, the store and its credentials."
            ) from None


@dataclass(frozen=True)
class StoredFile:
    """Fetched for each use, so that no host keeps a copy that a removal would miss."""

    sha256: str
    store: ObjectStore = field(compare=False)

    def read_bytes(self) -> bytes:
        return self.store.read(self.sha256)
