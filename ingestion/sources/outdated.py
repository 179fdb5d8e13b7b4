"""Finds what older readers read, so that the next job mends it whichever paths that is given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.errors import QuothError
from core.home import Home
from core.storage import uploads
from core.storage.documents import Document
from ingestion.digests import file_digest, is_outdated
from ingestion.sources.source import Candidate, Content


def outdated(home: Home, stored: Iterable[Document]) -> Iterator[Candidate]:
    """Yields those of which the same bytes are at hand. A changed file waits until its own path is ingested."""
    for document in stored:
        if document.error or not is_outdated(document, home.settings.ingest):
            continue
        path = Path(document.location)
        origin: uploads.Readable | None = None
        with suppress(QuothError, OSError):
            if document.location.startswith(uploads.PREFIX):
                origin = home.upload_store().find(document.sha256)
            elif path.is_absolute() and path.is_file() and file_digest(path) == document.sha256:
                origin = path
        if origin:
            # With no stamp, the next walk looks at the file afresh, and may find that it is one to leave out.
            yield Candidate(replace(document, stamp="", title=""), document, partial(_content, path.name, origin))


def _content(name: str, origin: uploads.Readable) -> Content:
    return Content(name, origin if isinstance(origin, Path) else origin.read_bytes())
