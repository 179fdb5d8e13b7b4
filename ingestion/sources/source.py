"""What a source of documents gives the job: a plan of what to read and what to forget."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from core.errors import UnreachableError, UnreadableError, cannot_open
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from core.storage.sources import Folder, Sync
from ingestion.report import Note

Meta = Mapping[str, list[str]]


@dataclass(frozen=True)
class Content:
    """The job digests and parses these very bytes, since a file may change between two reads."""

    name: str  # whose extension tells the format
    data: bytes
    learnt: dict[str, Any] = field(default_factory=dict)  # what fetching told of the document
    sha256: str = ""  # where more than the data makes two versions differ
    doubt: str = ""  # why it seems to be something else in the document's place
    may_be_stand_in: bool = False  # as any page may, which only its text can show

    @cached_property
    def digest(self) -> str:
        return self.sha256 or hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True)
class Unchanged:
    """The source says that the stored version stands."""

    stamp: str


def as_it_is(document: Document, has_text: bool) -> AbstractContextManager[Document | None]:
    return nullcontext(document)


@dataclass(frozen=True)
class Candidate:
    document: Document  # as it would be stored, without what parsing tells
    stored: Document | None
    fetch: Callable[[], Content | Unchanged]
    # Held while the outcome is stored. It is told whether there is text, and gives the document to store, or none.
    storing: Callable[[Document, bool], AbstractContextManager[Document | None]] = as_it_is
    origin: str = ""  # the folder, store or site whose sync it is part of
    supersedes: Document | None = None  # the same document under another location, which goes once this is read


@dataclass
class Plan:
    candidates: dict[str, Candidate] = field(default_factory=dict)
    unlisted: dict[str, Candidate] = field(default_factory=dict)  # gone, if their fetch bears that out
    gone: dict[str, Document] = field(default_factory=dict)
    missing: dict[str, Document] = field(default_factory=dict)  # kept, though their files are out of reach
    folders: dict[str, Folder] = field(default_factory=dict)  # as they were seen
    gone_folders: set[str] = field(default_factory=set)
    targets: dict[str, str] = field(default_factory=dict)  # the root that each led to
    syncs: dict[str, Sync] = field(default_factory=dict)
    failed: list[Note] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)
    sequels: list[Callable[[], "Plan"]] = field(default_factory=list)  # what reading the candidates has led to

    def include(self, other: "Plan") -> None:
        for name, own in vars(self).items():
            (own.extend if isinstance(own, list) else own.update)(getattr(other, name))


@dataclass(frozen=True)
class Stored:
    """What the collection holds when a sync begins, by location."""

    documents: dict[str, Document]
    folders: dict[str, Folder]
    syncs: dict[str, Sync]
    targets: dict[str, str]

    def sync(self, location: str, meta: Meta, errors: Sequence[Note]) -> Sync:
        """The record of a listing that is made now. The job adds how the sync has ended."""
        last = self.syncs.get(location, Sync(location, None))
        told = [each.reason if each.source == location else f"{each.source}: {each.reason}" for each in errors[:1]]
        return Sync(location, last.succeeded, "".join(told), {**last.meta, **meta})

    def inherited(self, location: str, root: str, meta: Meta) -> dict[str, list[str]]:
        """A document's fields: those that it has, or else its source's, under those that are given now."""
        earlier = self.documents.get(location) or self.syncs.get(root)
        return {**(earlier.meta if earlier else {}), **meta}


class Source(Protocol):
    def plan(self, stored: Stored, settings: Settings) -> Plan: ...


@dataclass(frozen=True)
class Together:
    """Sources that are synced as one, since a document may pass from one to another."""

    sources: Sequence[Source]

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan = Plan()
        for source in self.sources:
            known = replace(stored, targets=stored.targets | plan.targets) if plan.targets else stored
            plan.include(source.plan(known, settings))
        return plan


def read_file(name: str, path: Path, settings: IngestSettings) -> Content:
    """Refuses what is too large before it reads any of it."""
    try:
        require_size(path.stat().st_size, settings)
        return Content(name, path.read_bytes())
    except OSError as error:
        raise UnreachableError(cannot_open(error)) from error


def require_size(size: int, settings: IngestSettings) -> None:
    if size > settings.max_megabytes * 10**6:
        raise UnreadableError(
            f"It is larger than {settings.max_megabytes} MB. Split it, or raise ingest.max_megabytes."
        )
