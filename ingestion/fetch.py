"""Downloads an address that the user has named."""

import mimetypes
import time
from pathlib import PurePosixPath

from core.errors import UnreadableError
from core.redaction import redacted
from core.settings import IngestSettings
from ingestion.readers.formats import is_supported

_VAGUE_TYPES = ("", "application/octet-stream", "text/plain")  # servers say these of any file


def is_address(target: object) -> bool:
    return isinstance(target, str) and target.lower().startswith(("http://", "https://"))


def fetch(address: str, settings: IngestSettings) -> tuple[str, bytes]:
    """A name whose extension tells the format, and the content."""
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
            return name, bytes(content)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = redacted(error, address=address)
        raise UnreadableError(f"It cannot be downloaded ({cause}). Check the address.") from None


def require_size(size: int, settings: IngestSettings) -> None:
    if size > settings.max_megabytes * 10**6:
        raise UnreadableError(
            f"It is larger than {settings.max_megabytes} MB. Split it, or raise ingest.max_megabytes."
        )


def _name(path: str, content_type: str) -> str:
    kind = content_type.partition(";")[0].strip().lower()
    by_type, by_path = f"page{mimetypes.guess_extension(kind) or ''}", PurePosixPath(path).name
    names = (by_path, by_type) if kind in _VAGUE_TYPES else (by_type, by_path)
    if name := next(filter(is_supported, names), None):
        return name
    raise UnreadableError(f"It is {kind or 'of no stated type'}, which Quoth does not read. Name a page or a document.")
