"""A document's digest says which bytes were read, and how. While it stands, they are not parsed again."""

import hashlib
from pathlib import Path

from core.errors import UnreadableError, cannot_open
from core.settings import ENCODINGS, IngestSettings
from core.storage.documents import Document

READERS_VERSION = 3  # raise it when readers improve, so that unchanged files are parsed again


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise UnreadableError(cannot_open(error)) from error


def document_digest(sha256: str, settings: IngestSettings) -> str:
    encodings = "" if settings.encodings == ENCODINGS else ",".join(settings.encodings)
    return f"{READERS_VERSION}:{settings.ocr_language}:{encodings}:{sha256}"


def is_current(document: Document, settings: IngestSettings) -> bool:
    return document.digest == document_digest(document.sha256, settings)


def is_outdated(document: Document, settings: IngestSettings) -> bool:
    """Whether older readers read it, in the language that would be used now."""
    version, _, rest = document.digest.partition(":")
    return version != str(READERS_VERSION) and rest.startswith(f"{settings.ocr_language}:")
