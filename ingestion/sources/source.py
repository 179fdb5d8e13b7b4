"""What a source of documents gives the job: a plan of what to read and what to forget."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from core.errors import UnreadableError, cannot_open
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from core.storage.sources import Folder, Sync
from ingestion.digests import file_digest
from ingestion.report import Note

Meta = Mapping[str, list[str]]


@dataclass(frozen=True)
class Content:
    name: str  # whose extension tells the format
    data: Path | bytes
    learnt: dict[str, Any] = field(default_factory=dict)  # what fetching told of the document
    sha256: str = ""  # where more than the data makes two versions differ

    def digest(self, settings: IngestSettings) -> str:
        """Refuses what is too large before it reads any of it."""
        data = self.data
        try:
            require_size(len(data) if isinstance(data, bytes) else data.stat().st_size, settings)
        except OSError as error:
            raise UnreadableError(cannot_open(error)) from error
        return self.sha256 or (hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else file_digest(data))


def as_it_is(document: Document, has_text: bool) -> AbstractContextManager[Document | None]:
    return nullcontext(document)


@dataclass(frozen=True)
class Candidate:
    document: Document  # as it would be stored, without what parsing tells
    stored: Document | None
    fetch: Callable[[], Content | None]  # None if the source says that the stored version stands
    # Held while the outcome is stored. It is told whether there is text, and gives the document to store, or none.
    storing: Callable[[Document, bool], AbstractContextManager[Document | None]] = as_it_is


@dataclass
class Plan:
    candidates: dict[str, Candidate] = field(default_factory=dict)
    gone: dict[str, Document] = field(default_factory=dict)
    missing: dict[str, Document] = field(default_factory=dict)  # kept, though their files are out of reach
    folders: dict[str, Folder] = field(default_factory=dict)  # as they were seen
    gone_folders: set[str] = field(default_factory=set)
    syncs: dict[str, Sync] = field(default_factory=dict)
    failed: list[Note] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)

    def include(self, other: "Plan") -> None:
        for name, own in vars(self).items():
            (own.extend if isinstance(own, list) else own.update)(getattr(other, name))


@dataclass(frozen=True)
class Stored:
    """What the collection holds when a job begins, by location."""

    documents: dict[str, Document]
    folders: dict[str, Folder]
    syncs: dict[str, Sync]

    def sync(self, location: str, meta: Meta, errors: Sequence[Note]) -> Sync:
        """The record of a sync that is made now."""
        last = self.syncs.get(location, Sync(location, None))
        told = [each.reason if each.source == location else f"{each.source}: {each.reason}" for each in errors[:1]]
        return Sync(location, last.succeeded if errors else time.time(), "".join(told), {**last.meta, **meta})

    def inherited(self, location: str, root: str, meta: Meta) -> dict[str, list[str]]:
        """A document's fields: those that it has, or else its source's, under those that are given now."""
        earlier = self.documents.get(location) or self.syncs.get(root)
        return {**(earlier.meta if earlier else {}), **meta}


class Source(Protocol):
    def plan(self, stored: Stored, settings: Settings) -> Plan: ...


def require_size(size: int, settings: IngestSettings) -> None:
    if size > settings.max_megabytes * 10**6:
        raise UnreadableError(
            f"It is larger than {settings.max_megabytes} MB. Split it, or raise ingest.max_megabytes."
        )
