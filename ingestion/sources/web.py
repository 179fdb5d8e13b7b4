"""A web address that the user has named."""

import mimetypes
import time
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from core.errors import UnreadableError
from core.redaction import address_identity, public_address, redacted
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.readers.formats import is_supported
from ingestion.sources.locations import file_type
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, require_size

_VAGUE_TYPES = ("", "application/octet-stream", "text/plain")  # servers say these of any file


def is_address(target: object) -> bool:
    return isinstance(target, str) and target.lower().startswith(("http://", "https://"))


@dataclass(frozen=True)
class Page:
    address: str
    meta: Meta

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        old = stored.documents.get(location := address_identity(self.address))
        meta = {**(old.meta if old else {}), **self.meta}
        document = Document(location, location, public_address(self.address), modified=time.time(), meta=meta)
        return Plan({location: Candidate(document, old, partial(fetch, self.address, settings.ingest))})


def fetch(address: str, settings: IngestSettings) -> Content:
    import httpx2

    deadline = time.monotonic() + settings.timeout
    try:
        with httpx2.stream("GET", address, follow_redirects=True, timeout=min(settings.timeout, 30)) as response:
            if not response.is_success:
                raise UnreadableError(f"The server answered {response.status_code}. Check the address.")
            name = _name(response.url.path, response.headers.get("content-type", ""))
            require_size(int(response.headers.get("content-length", 0)), settings)
            content = bytearray()
            for piece in response.iter_bytes():
                content += piece
                require_size(len(content), settings)
                if time.monotonic() > deadline:
                    raise UnreadableError("The download takes too long. Save the file, or raise ingest.timeout.")
            return Content(name, bytes(content), {"file_type": file_type(name)})
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = redacted(error, address=address)
        raise UnreadableError(f"It cannot be downloaded ({cause}). Check the address.") from None


def _name(path: str, content_type: str) -> str:
    kind = content_type.partition(";")[0].strip().lower()
    by_type, by_path = f"page{mimetypes.guess_extension(kind) or ''}", PurePosixPath(path).name
    names = (by_path, by_type) if kind in _VAGUE_TYPES else (by_type, by_path)
    if name := next(filter(is_supported, names), None):
        return name
    raise UnreadableError(f"It is {kind or 'of no stated type'}, which Quoth does not read. Name a page or a document.")
