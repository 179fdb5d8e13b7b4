"""Files that arrive as bytes. They wait on disk until they are read, so a restart loses none."""

import hashlib
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path, PurePosixPath
from uuid import uuid4

from filelock import FileLock

from core.errors import UsageError
from core.home import Home
from core.settings import Settings
from core.storage.documents import Document
from core.storage.uploads import PREFIX
from core.system import require_space, write_atomically
from core.text.paths import composed
from ingestion.sources.locations import file_type
from ingestion.sources.source import Candidate, Plan, Stored, read_file

_LONGEST_NAME = 200
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Outcome(StrEnum):
    ADDED = "added"
    RENAMED = "renamed"  # another file has its name, and both are kept
    REPLACED = "replaced"
    UNCHANGED = "unchanged"


class WhichUploadError(UsageError):
    """Several uploads have arrived under one name, so it does not say which of them to replace."""

    def __init__(self, name: str, sources: list[str]) -> None:
        super().__init__(f"{name} could replace {' or '.join(sources)}, so nothing was changed.")
        self.sources = sources


@dataclass(frozen=True)
class Receipt:
    name: str
    source: str
    outcome: Outcome


@dataclass(frozen=True)
class Upload:
    collection: str
    name: str
    path: Path
    sha256: str = ""
    replace: bool = False

    @property
    def ticket(self) -> Path:
        return self.path.with_suffix(".json")

    def discard(self) -> None:
        self.ticket.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def receive(home: Home, collection: str, name: str, data: bytes, *, replace: bool = False, source: str = "") -> Receipt:
    """Raises `WhichUploadError` if it is to replace one of several, and `source` is not one of them."""
    folder, name, sha256 = _waiting_room(home), _label(name), hashlib.sha256(data).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    require_space(folder, 2 * len(data))
    with FileLock(home.settings.home / "receiving.lock"):
        taken = _taken(home, collection)
        wanted = _to_replace(name, sha256, taken, source) if replace else name
        kept_as, outcome = _settle_name(wanted, sha256, taken, replace)
        path = folder / f"{time.time_ns()}-{uuid4().hex}"
        path.write_bytes(data)
        ticket = {"collection": collection, "name": kept_as, "sha256": sha256, "replace": replace}
        write_atomically(path.with_suffix(".json"), json.dumps(ticket))
    return Receipt(name, _document(kept_as).source, outcome)


def require_replaceable(home: Home, collection: str, name: str, data: bytes, source: str = "") -> None:
    """Raises what `receive` would, so that several files can be refused before any is taken."""
    _to_replace(_label(name), hashlib.sha256(data).hexdigest(), _taken(home, collection), source)


def waiting(home: Home) -> list[Upload]:
    """The waiting uploads, oldest first, so that the last replacement is the one that stays."""
    found = []
    for ticket in sorted(_waiting_room(home).glob("*.json")):
        try:
            found.append(Upload(**json.loads(ticket.read_text(encoding="utf-8")), path=ticket.with_suffix("")))
        except FileNotFoundError:
            continue  # read meanwhile
    return found


@dataclass(frozen=True)
class Uploads:
    """The oldest waiting upload of each name. A job's files end in any order, so a later one needs a later job."""

    home: Home
    collection: str

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan = Plan()
        for upload in (each for each in waiting(self.home) if each.collection == self.collection):
            document, fetch = _document(upload.name), partial(read_file, upload.name, upload.path, settings.ingest)
            plan.candidates.setdefault(document.location, Candidate(document, None, fetch, partial(self._kept, upload)))
        return plan

    @contextmanager
    def _kept(self, upload: Upload, document: Document, has_text: bool) -> Iterator[Document | None]:
        with self.home.keeping_uploads():
            if not upload.ticket.exists():  # its collection was removed meanwhile
                yield None
                return
            # Once more, since another host may have taken the name meanwhile.
            sha256 = document.sha256 or upload.sha256
            name, _ = _settle_name(upload.name, sha256, _stored(self.home, self.collection), upload.replace)
            if has_text:
                self.home.upload_store().put(sha256, upload.path)
            yield replace(_document(name), digest=document.digest)
            upload.discard()


def _to_replace(name: str, sha256: str, taken: dict[str, str], source: str) -> str:
    path = PurePosixPath(composed(name))
    numbered = re.compile(rf"{re.escape(path.stem)}(?: \(\d+\))?{re.escape(path.suffix)}")
    namesakes = {_document(each).source: each for each in sorted(taken, key=len) if numbered.fullmatch(composed(each))}
    if source in namesakes:
        return namesakes[source]
    if source and not namesakes:
        raise UsageError(f"No upload is called {name}, so it cannot replace {source}. Leave the source out.")
    if not source and (same := next((each for each in namesakes.values() if taken[each] == sha256), None)):
        return same
    if source or any(composed(each) != str(path) for each in namesakes.values()):
        raise WhichUploadError(name, list(namesakes))
    return name


def _taken(home: Home, collection: str) -> dict[str, str]:
    # In this order, or a file could be missed on its way from one to the other.
    queued = {each.name: each.sha256 for each in waiting(home) if each.collection == collection}
    return _stored(home, collection) | queued


def _settle_name(name: str, sha256: str, taken: dict[str, str], replace: bool) -> tuple[str, Outcome]:
    """`taken` has the digest of each upload by its name."""
    spellings, path = {composed(each): each for each in taken}, PurePosixPath(name)
    wanted, number = name, 1
    while held := spellings.get(composed(wanted)):
        if taken[held] == sha256:
            return held, Outcome.UNCHANGED
        if replace:
            return held, Outcome.REPLACED
        number += 1
        wanted = f"{path.stem} ({number}){path.suffix}"
    return wanted, Outcome.ADDED if wanted == name else Outcome.RENAMED


def _stored(home: Home, name: str) -> dict[str, str]:
    """The digest of each upload by its name, without those that failed, whose names are free."""
    collection = home.collections.find(name)
    stored = collection.documents.located_under(PREFIX) if collection else []
    return {each.location.removeprefix(PREFIX): each.sha256 for each in stored if each.characters}


def _document(name: str) -> Document:
    return Document(PREFIX + name, PREFIX + name, f"uploads/{name}", file_type(name), time.time())


def _waiting_room(home: Home) -> Path:
    return home.settings.home / "uploads" / "waiting"


def _label(name: str) -> str:
    """What people see. It never becomes a path."""
    return _CONTROLS.sub("", re.split(r"[/\\]", name)[-1]).strip()[-_LONGEST_NAME:] or "unnamed"
