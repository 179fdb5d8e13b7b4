"""A folder in a store that fsspec reaches, such as S3 or WebDAV. It syncs as a folder on this machine does."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from core.errors import LeftOutError, UnreachableError, UnreadableError
from core.redaction import public_address, redacted
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.readers.credentials import LEFT_OUT, holds_credentials
from ingestion.readers.formats import is_supported
from ingestion.report import Note
from ingestion.sources.ignore_rules import UNSUPPORTED, IgnoreFile, ignore_names, left_out, read_rules
from ingestion.sources.locations import file_type, is_within, lies_in
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, require_size

# Each driver has its own names for them.
_TAGS = ("ETag", "etag", "md5Hash", "generation")
_TIMES = ("LastModified", "last_modified", "modified", "mtime", "updated")
_CLOCK_TICK_SECONDS = 2
_EMPTY = "The store lists nothing there, so nothing was removed. Check the address, or use `quoth remove`."

Entry = dict[str, Any]  # of fsspec's listing


@dataclass(frozen=True)
class Store:
    address: str
    meta: Meta

    def __post_init__(self) -> None:
        from ingestion.sources.drivers import require_driver

        require_driver(self.address)

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        walk = _Walk(self, stored, settings.ingest)
        plan, root = walk.plan, walk.root
        walk.begin()
        if not (plan.failed or walk.has_files):
            plan.failed.append(Note(root, _EMPTY))
        unreachable, skipped = ({note.source for note in notes} for notes in (plan.failed, plan.skipped))
        for at, document in stored.documents.items():
            is_unlisted = is_within(at, root) and at not in plan.candidates and not lies_in(at, unreachable)
            # What this walk leaves out stays if it was asked for by an address of its own.
            if is_unlisted and (document.root == root or not lies_in(document.root, skipped)):
                plan.gone[at] = document
        plan.syncs[root] = stored.sync(root, self.meta, plan.failed)
        return plan


class _Walk:
    """fsspec's own `find` passes over a folder that cannot be listed, which would look like its deletion."""

    def __init__(self, store: Store, stored: Stored, settings: IngestSettings) -> None:
        self._store, self._stored, self._settings = store, stored, settings
        self.plan, self.root, self.has_files = Plan(), public_address(store.address).rstrip("/"), False

    def begin(self) -> None:
        from ingestion.sources.drivers import is_thread_safe, open_store

        with self._noting_failure(self.root):
            self._files, path = open_store(self._store.address)
            self._turn = nullcontext() if is_thread_safe(self._files) else threading.Lock()
            entry = self._files.info(path)
            if entry["type"] == "file":
                self._file(entry | {"name": path}, self.root)
            else:
                self._folder(path, self.root, [])

    def _folder(self, path: str, location: str, rules: list[IgnoreFile]) -> None:
        # A bucket may list a folder as an object in itself.
        listed = (each for each in self._files.ls(path, detail=True) if each["name"].strip("/") != path.strip("/"))
        entries = [(each["name"].rstrip("/").rpartition("/")[2], each) for each in listed]
        for wanted in ignore_names(self._settings.gitignore):
            found = (self._files.cat_file(entry["name"]) for name, entry in entries if name == wanted)
            rules = rules + [IgnoreFile(PurePosixPath(location, wanted), read_rules(data)) for data in found]
        for name, entry in entries:
            at, is_folder = f"{location}/{name}", entry["type"] == "directory"
            self.has_files |= not is_folder and not name.startswith(".")
            if reason := left_out(PurePosixPath(at), is_folder, rules, self._settings):
                self.plan.skipped.append(Note(at, reason))
            elif is_folder:
                with self._noting_failure(at):
                    self._folder(entry["name"], at, rules)
            else:
                self._file(entry, at)

    def _file(self, entry: Entry, at: str) -> None:
        self.has_files = True
        if entry["type"] != "file" or not is_supported(at):
            self.plan.skipped.append(Note(at, UNSUPPORTED if entry["type"] == "file" else "not an ordinary file"))
            return
        old, modified = self._stored.documents.get(at), _modified(entry)
        root = old.root if old and old.root == at else self.root
        meta = self._stored.inherited(at, self.root, self._store.meta)
        document = Document(at, root, at, file_type(at), modified or time.time(), _stamp(entry, modified), meta=meta)
        self.plan.candidates[at] = Candidate(document, old, partial(self._fetch, entry, is_named=root == at))

    def _fetch(self, entry: Entry, *, is_named: bool) -> Content:
        require_size(entry.get("size") or 0, self._settings)
        try:
            with self._turn:
                content = Content(entry["name"].rpartition("/")[2], bytes(self._files.cat_file(entry["name"])))
        except Exception as error:  # each driver has errors of its own
            raise UnreachableError(f"It cannot be fetched ({self._cause(error)}). Check the store.") from None
        if not is_named and isinstance(content.data, bytes) and holds_credentials(content.name, content.data):
            raise LeftOutError(LEFT_OUT)
        return content

    @contextmanager
    def _noting_failure(self, location: str) -> Iterator[None]:
        try:
            yield
        except UnreadableError:
            self.plan.failed.append(Note(location, "An ignore file for it is not text. Mend that."))
        except Exception as error:
            cause = "it does not exist" if isinstance(error, FileNotFoundError) else self._cause(error)
            remedy = "Check the address, the network and the driver's credentials."
            self.plan.failed.append(Note(location, f"It cannot be listed ({cause}), so nothing was removed. {remedy}"))

    def _cause(self, error: Exception) -> str:
        return redacted(error, address=self._store.address)


def _modified(entry: Entry) -> float:
    """The time of its last change in seconds, or 0 if the driver does not tell."""
    moment = next((entry[name] for name in _TIMES if entry.get(name)), 0)
    try:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return moment.timestamp() if isinstance(moment, datetime) else float(moment)
    except (TypeError, ValueError):
        return 0


def _stamp(entry: Entry, modified: float) -> str:
    """Empty where a change could go unseen, as in the very second in which the file was written."""
    tag = next((entry[name] for name in _TAGS if entry.get(name)), "")
    is_settled = modified and abs(time.time() - modified) > _CLOCK_TICK_SECONDS
    return f"{entry.get('size')}:{modified}:{tag}" if tag or is_settled else ""
