"""Finds what older readers read, so that the next job mends it whichever paths that is given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core import uploads
from core.catalog.documents import Document
from core.errors import QuothError
from core.workspace import Workspace
from ingestion.digests import file_digest, is_outdated
from ingestion.discover import File
from ingestion.plan import Candidate


def outdated(workspace: Workspace, stored: Iterable[Document]) -> Iterator[Candidate]:
    """Only where the same bytes are at hand. A changed file waits until its own path is ingested."""
    for document in stored:
        if document.error or not is_outdated(document, workspace.settings.ingest):
            continue
        path = Path(document.location)
        origin: File | uploads.Readable | None = None
        with suppress(QuothError, OSError):
            if document.location.startswith(uploads.PREFIX):
                origin = workspace.upload_store().find(document.sha256)
            elif path.is_absolute() and path.is_file() and file_digest(path) == document.sha256:
                origin = File(path, path.stat().st_size, document.modified, "")
        if origin:
            # With no stamp, the next walk looks at the file afresh, and may find that it is one to leave out.
            yield Candidate(replace(document, stamp=""), document, origin)
