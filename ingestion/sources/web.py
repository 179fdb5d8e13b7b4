"""A web address that the user has named, and how any page is downloaded."""

import json
import mimetypes
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from core.errors import UnreachableError, UnreadableError
from core.redaction import address_identity, public_address, redacted
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.readers.formats import is_supported
from ingestion.sources.locations import file_type
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, require_size

if TYPE_CHECKING:
    from httpx2 import Response

PATIENCE_SECONDS = 30
_VAGUE_TYPES = ("", "application/octet-stream", "text/plain")  # servers say these of any file
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class UnsupportedError(UnreadableError):
    """The address holds something other than a page or a document."""


@dataclass(frozen=True)
class Page:
    address: str
    meta: Meta

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        at = address_identity(self.address)
        meta = stored.inherited(at, at, self.meta)
        document = Document(at, at, public_address(self.address), modified=time.time(), meta=meta)
        return Plan({at: Candidate(document, stored.documents.get(at), partial(self._fetch, settings.ingest))})

    def _fetch(self, settings: IngestSettings) -> Content:
        import httpx2

        options = {"follow_redirects": True, "timeout": min(settings.timeout, PATIENCE_SECONDS)}
        with explained(self.address), httpx2.stream("GET", self.address, **options) as response:  # type: ignore[arg-type]
            return content_of(response, settings)


def is_web_address(target: object) -> bool:
    return isinstance(target, str) and target.lower().startswith(("http://", "https://"))


@contextmanager
def explained(address: str) -> Iterator[None]:
    import httpx2

    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = redacted(error, address=address)
        raise UnreachableError(f"It cannot be downloaded ({cause}). Check the address.") from None


def content_of(response: "Response", settings: IngestSettings) -> Content:
    """Its stamp holds the headers with which to ask whether it has changed."""
    require_success(response)
    name = _name(response.url.path, response.headers.get("content-type", ""))
    conditions = {asked: response.headers[told] for told, asked in _CONDITIONS.items() if told in response.headers}
    return Content(name, body_of(response, settings), {"file_type": file_type(name), "stamp": json.dumps(conditions)})


def require_success(response: "Response") -> None:
    if not response.is_success:
        raise UnreachableError(f"The server answered {response.status_code}. Check the address.")


def body_of(response: "Response", settings: IngestSettings) -> bytes:
    require_size(int(response.headers.get("content-length", 0)), settings)
    deadline, body = time.monotonic() + settings.timeout, bytearray()
    for piece in response.iter_bytes():
        body += piece
        require_size(len(body), settings)
        if time.monotonic() > deadline:
            raise UnreachableError("The download takes too long. Save the file, or raise ingest.timeout.")
    return bytes(body)


def _name(path: str, content_type: str) -> str:
    """A name whose extension tells the format."""
    kind = content_type.partition(";")[0].strip().lower()
    by_type, by_path = f"page{mimetypes.guess_extension(kind) or ''}", PurePosixPath(path).name
    names = (by_path, by_type) if kind in _VAGUE_TYPES else (by_type, by_path)
    if name := next(filter(is_supported, names), None):
        return name
    raise UnsupportedError(
        f"It is {kind or 'of no stated type'}, which Quoth does not read. Name a page or a document."
    )
