"""Reads uploads and embeds backlogs in one background thread, for every collection of a home."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from filelock import FileLock

from core.background import in_background
from core.config import collection_name
from core.errors import QuothError, first_line
from core.home import Home
from core.storage.uploads import PREFIX
from ingestion.embed import embed_collection
from ingestion.job import Job, StoppedError
from ingestion.sources import uploads
from ingestion.sources.outdated import outdated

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
    def __init__(self, home: Home, first: str) -> None:
        """The collection `first` is embedded before the others."""
        self._home, self._first = home, first
        self._news, self._stopping = threading.Event(), threading.Event()
        self._problems: dict[str, str] = {}
        self._idle = self._has_mended = False
        self.resume()  # whatever the last process left
        self._thread = in_background(self._work)

    def add(
        self, collection: str, name: str, data: bytes, *, replace: bool = False, source: str = ""
    ) -> uploads.Receipt:
        """Another upload of this name stays beside it, unless `replace` is set. `source` says which, of several."""
        receipt = uploads.receive(self._home, collection_name(collection), name, data, replace=replace, source=source)
        self.resume()
        return receipt

    def resume(self) -> None:
        self._problems.clear()
        self._news.set()

    def activity(self, collection: str) -> Activity:
        # In this order, or a file could be missed on its way from one to the other.
        names = [upload.name for upload in uploads.waiting(self._home) if upload.collection == collection]
        found = self._home.collections.find(collection)
        counts = (found.generation.count(), found.generation.count(only_pending=True)) if found else (0, 0)
        problem = self._problems.get(collection, "")
        if counts[1] and not problem and self._idle:
            self._news.set()  # another process has left it
        return Activity(names, *counts, problem)

    def close(self) -> None:
        self._stopping.set()
        self._news.set()
        self._thread.join(_STOPPING_SECONDS)

    def _work(self) -> None:
        while self._news.wait() and not self._stopping.is_set():
            self._idle = False
            self._news.clear()
            for name in dict.fromkeys(upload.collection for upload in uploads.waiting(self._home)):
                self._attempt(self._read, name)
            self._attempt(self._mend_outdated, self._first)
            self._attempt(self._embed_backlogs, self._first)
            self._idle = True

    def _attempt(self, step: Callable[[str], object], collection: str) -> None:
        try:
            step(collection)
        except StoppedError:
            return
        except Exception as error:  # the thread must outlive any one job
            self._problems[collection] = str(error) if isinstance(error, QuothError) else first_line(error)
            log.warning("Indexing of '%s' has stopped: %s", collection, self._problems[collection])

    def _mend_outdated(self, _: str) -> None:
        """Reads again what older readers read, once, since whoever only uploads never runs a job that would."""
        if not self._has_mended:
            for each in self._home.collections.every():
                if any(outdated(self._home, each.documents.located_under(PREFIX))):
                    Job(self._home, each.name, self._give_way).run([])
            self._has_mended = True

    def _embed_backlogs(self, first: str) -> None:
        for each in sorted(self._home.collections.every(), key=lambda each: each.name != first):
            if each.generation.count(only_pending=True) and each.name not in self._problems:
                self._attempt(lambda name: embed_collection(self._home, name, self._give_way), each.name)

    def _read(self, collection: str) -> None:
        # Two servers may share a home, and must not both take one file.
        with FileLock(self._home.settings.home / "reading.lock"):
            while any(upload.collection == collection for upload in uploads.waiting(self._home)):
                Job(self._home, collection, stop=self._stopping).run(
                    [uploads.Uploads(self._home, collection)], embed=False
                )

    def _give_way(self, stage: str, done: int, total: int | None) -> None:
        """A new upload can be found by keyword at once, instead of waiting behind a long backlog."""
        if self._news.is_set():
            raise StoppedError
