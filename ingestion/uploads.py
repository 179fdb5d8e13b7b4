"""Files that arrive as bytes. They wait on disk until they are read, so a restart loses none."""

import hashlib
import json
import re
import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath
from uuid import uuid4

from filelock import FileLock

from core import uploads
from core.catalog import collections, documents
from core.catalog.documents import Document
from core.documents import Parsed
from core.errors import UnreadableError
from core.system import require_space, write_atomically
from core.text.paths import composed
from core.workspace import Workspace
from ingestion.digests import document_digest, file_digest
from ingestion.fetch import require_size
from ingestion.locations import file_type
from ingestion.parsers import Parsers
from ingestion.writer import Writer

_LONGEST_NAME = 200
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Outcome(StrEnum):
    ADDED = "added"
    RENAMED = "renamed"  # another file has its name, and both are kept
    REPLACED = "replaced"
    UNCHANGED = "unchanged"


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


def receive(workspace: Workspace, collection: str, name: str, data: bytes, *, replace: bool = False) -> Receipt:
    folder, name, sha256 = _waiting_room(workspace), _label(name), hashlib.sha256(data).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    require_space(folder, 2 * len(data))
    with FileLock(workspace.settings.home / "receiving.lock"):
        # In this order, or a file could be missed on its way from one to the other.
        queued = {each.name: each.sha256 for each in waiting(workspace) if each.collection == collection}
        kept_as, outcome = _settle_name(name, sha256, _stored(workspace, collection) | queued, replace)
        path = folder / f"{time.time_ns()}-{uuid4().hex}"
        path.write_bytes(data)
        ticket = {"collection": collection, "name": kept_as, "sha256": sha256, "replace": replace}
        write_atomically(path.with_suffix(".json"), json.dumps(ticket))
    return Receipt(name, _document(kept_as).source, outcome)


def waiting(workspace: Workspace) -> list[Upload]:
    """Oldest first, so that the last replacement is the one that stays."""
    found = []
    for ticket in sorted(_waiting_room(workspace).glob("*.json")):
        try:
            found.append(Upload(**json.loads(ticket.read_text(encoding="utf-8")), path=ticket.with_suffix("")))
        except FileNotFoundError:
            continue  # read meanwhile
    return found


def read_upload(workspace: Workspace, upload: Upload, parsers: Parsers) -> None:
    """Stores its text, or the reason why it has none. Embedding is left to the caller."""
    settings, writer = workspace.settings, Writer(workspace, upload.collection)
    sha256 = upload.sha256
    outcome: Parsed | str
    try:
        sha256 = file_digest(upload.path)
        require_size(upload.path.stat().st_size, settings.ingest)
        outcome = parsers.parse(upload.name, upload.path)
    except (UnreadableError, FileNotFoundError) as error:
        outcome = str(error)
    with uploads.keeping(workspace.catalog):
        if not upload.ticket.exists():
            return  # its collection was removed meanwhile
        # Once more, since another host may have taken the name meanwhile.
        name, _ = _settle_name(upload.name, sha256, _stored(workspace, upload.collection), upload.replace)
        if isinstance(outcome, Parsed):
            workspace.upload_store().put(sha256, upload.path)
            writer.store(_document(name, document_digest(sha256, settings.ingest)), outcome)
        else:
            writer.fail(_document(name), outcome, keep_text=True)  # there may be no other copy
        upload.discard()
        writer.apply(writer.collection())
    workspace.erase_deleted()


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


def _stored(workspace: Workspace, name: str) -> dict[str, str]:
    """Without the uploads that failed, whose names are free."""
    with workspace.catalog.read() as connection:
        collection = collections.find(connection, name)
        stored = documents.located_under(connection, uploads.PREFIX, collection.id) if collection else []
    return {each.location.removeprefix(uploads.PREFIX): each.sha256 for each in stored if each.characters}


def _document(name: str, digest: str = "") -> Document:
    location = uploads.PREFIX + name
    return Document(location, location, f"uploads/{name}", file_type(name), time.time(), digest=digest)


def _waiting_room(workspace: Workspace) -> Path:
    return workspace.settings.home / "uploads" / "waiting"


def _label(name: str) -> str:
    """What people see. It never becomes a path."""
    return _CONTROLS.sub("", re.split(r"[/\\]", name)[-1]).strip()[-_LONGEST_NAME:] or "unnamed"
