"""Reads uploads and embeds backlogs in one background thread, for every collection of a home."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from filelock import FileLock

from core.catalog import chunks, collections, documents
from core.errors import QuothError, first_line
from core.uploads import PREFIX
from ingestion import uploads
from ingestion.outdated import outdated
from ingestion.parsers import Parsers
from ingestion.sync import Job, StoppedError
from ingestion.writer import Writer
from quoth.library import Quoth

_STOPPING_SECONDS = 5

log = logging.getLogger("quoth")


@dataclass(frozen=True)
class Activity:
    """What is still to do for one collection."""

    waiting: list[str]  # names of uploads
    chunks: int
    dense_pending: int
    problem: str  # why the work has stopped

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self.dense_pending) and not self.problem


class Indexer:
    def __init__(self, quoth: Quoth) -> None:
        self._quoth, self._workspace = quoth, quoth.workspace
        self._news, self._stopping = threading.Event(), threading.Event()
        self._problems: dict[str, str] = {}
        self._idle = self._has_mended = False
        self._thread = threading.Thread(target=self._work, name="indexer", daemon=True)
        self.resume()  # whatever the last process left
        self._thread.start()

    def add(self, collection: str, name: str, data: bytes, *, replace: bool = False) -> uploads.Receipt:
        """Another upload of this name stays beside it, unless `replace` is set."""
        collection = self._quoth.collection(collection).name
        receipt = uploads.receive(self._workspace, collection, name, data, replace=replace)
        self.resume()
        return receipt

    def resume(self) -> None:
        self._problems.clear()
        self._news.set()

    def activity(self, collection: str) -> Activity:
        # In this order, or a file could be missed on its way from one to the other.
        names = [upload.name for upload in uploads.waiting(self._workspace) if upload.collection == collection]
        counts = self._counts(collection)
        problem = self._problems.get(collection, "")
        if counts[1] and not problem and self._idle:
            self._news.set()  # another process has left it
        return Activity(names, *counts, problem)

    def close(self) -> None:
        self._stopping.set()
        self._news.set()
        self._thread.join(_STOPPING_SECONDS)

    def _counts(self, collection: str) -> tuple[int, int]:
        """Of all chunks and of pending ones. A whole status reads every document, and this is polled."""
        with self._workspace.catalog.read() as connection:
            if not (found := collections.find(connection, collection)):
                return 0, 0
            count = partial(chunks.count, connection, found.generation.id)
            return count(), count(only_pending=True)

    def _work(self) -> None:
        while self._news.wait() and not self._stopping.is_set():
            self._idle = False
            self._news.clear()
            for name in dict.fromkeys(upload.collection for upload in uploads.waiting(self._workspace)):
                self._attempt(self._read, name)
            self._attempt(self._mend_outdated, self._quoth.name)
            self._attempt(self._embed_backlogs, self._quoth.name)
            self._idle = True

    def _attempt(self, step: Callable[[str], None], collection: str) -> None:
        try:
            step(collection)
        except StoppedError:
            return
        except Exception as error:  # the thread must outlive any one job
            self._problems[collection] = str(error) if isinstance(error, QuothError) else first_line(error)
            log.warning("Indexing of '%s' has stopped: %s", collection, self._problems[collection])

    def _mend_outdated(self, _: str) -> None:
        """Once, since whoever only uploads never runs a job that would."""
        if not self._has_mended:
            with self._workspace.catalog.read() as connection:
                uploaded = {
                    each.name: documents.located_under(connection, PREFIX, each.id)
                    for each in collections.every(connection)
                }
            for name, stored in uploaded.items():
                if any(outdated(self._workspace, stored)):
                    Job(self._workspace, name, {}, self._give_way).run([])
            self._has_mended = True

    def _embed_backlogs(self, first: str) -> None:
        for status in sorted(self._quoth.status(), key=lambda status: status.name != first):
            if status.dense_pending and status.name not in self._problems:
                self._attempt(self._embed, status.name)

    def _read(self, collection: str) -> None:
        settings = self._workspace.settings
        # Two servers may share a home, and must not both take one file.
        with FileLock(settings.home / "reading.lock"), Parsers(settings.ingest) as parsers:
            for upload in uploads.waiting(self._workspace):
                if self._stopping.is_set():
                    raise StoppedError
                if upload.collection == collection:
                    uploads.read_upload(self._workspace, upload, parsers)

    def _embed(self, collection: str) -> None:
        Writer(self._workspace, collection).finish(self._give_way)

    def _give_way(self, stage: str, done: int, total: int | None) -> None:
        """A new upload can be found by keyword at once, instead of waiting behind a long backlog."""
        if self._news.is_set():
            raise StoppedError
