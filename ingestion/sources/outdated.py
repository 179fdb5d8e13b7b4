"""Finds what older readers read, so that the next job mends it whichever paths that is given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.errors import QuothError
from core.home import Home
from core.settings import IngestSettings
from core.storage import uploads
from core.storage.documents import Document
from ingestion.digests import file_digest, is_outdated
from ingestion.sources.source import Candidate, Content, Unchanged, read_file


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
            fetch = partial(_content, document, origin, home.settings.ingest)
            yield Candidate(replace(document, stamp="", title=""), document, fetch)


def _content(document: Document, origin: uploads.Readable, settings: IngestSettings) -> Content | Unchanged:
    name = Path(document.location).name
    content = read_file(name, origin, settings) if isinstance(origin, Path) else Content(name, origin.read_bytes())
    return content if content.digest == document.sha256 else Unchanged("")
