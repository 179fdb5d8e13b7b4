"""Files that arrive as bytes. They wait on disk until they are read, so a restart loses none."""

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from core import uploads
from core.catalog.documents import Document
from core.errors import EmptiedError, UnreadableError
from core.system import require_space, write_atomically
from core.workspace import Workspace
from ingestion.fetch import require_size
from ingestion.parsers import Parsers
from ingestion.plan import file_type
from ingestion.sync import file_digest
from ingestion.writer import READERS_VERSION, Writer

_LONGEST_NAME = 200
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    collection: str
    name: str
    path: Path


def receive(workspace: Workspace, collection: str, name: str, data: bytes) -> None:
    folder = _waiting_room(workspace)
    folder.mkdir(parents=True, exist_ok=True)
    require_space(folder, 2 * len(data))
    path = folder / f"{time.time_ns()}-{uuid4().hex}"
    path.write_bytes(data)
    write_atomically(path.with_suffix(".json"), json.dumps({"collection": collection, "name": _label(name)}))


def waiting(workspace: Workspace) -> list[Upload]:
    """Oldest first, so that the last upload of a name is the one that stays."""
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
    location = uploads.PREFIX + upload.name
    known = (location, location, f"uploads/{upload.name}", file_type(upload.name), time.time())
    try:
        sha256 = file_digest(upload.path)
        require_size(upload.path.stat().st_size, settings.ingest)
        parsed = parsers.parse(upload.name, upload.path)
    except UnreadableError as error:
        writer.fail(Document(*known), str(error), keep_text=not isinstance(error, EmptiedError))
    else:
        with uploads.keeping(workspace.catalog):
            workspace.upload_store().put(sha256, upload.path)
            writer.store(Document(*known, digest=f"{READERS_VERSION}:{settings.ingest.ocr_language}:{sha256}"), parsed)
    for path in (upload.path.with_suffix(".json"), upload.path):
        path.unlink(missing_ok=True)
    workspace.erase_deleted()
    writer.apply(writer.collection())


def _waiting_room(workspace: Workspace) -> Path:
    return workspace.settings.home / "uploads" / "waiting"


def _label(name: str) -> str:
    """What people see. It never becomes a path."""
    return _CONTROLS.sub("", re.split(r"[/\\]", name)[-1]).strip()[-_LONGEST_NAME:] or "unnamed"
