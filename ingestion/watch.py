"""Keeps a collection up to date while its files change. Each server has a thread, so that it holds up no other."""

import queue
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.background import in_background
from core.errors import QuothError, first_line
from core.redaction import address_identity, public_address
from ingestion.changes import changes
from ingestion.job import Job, StoppedError
from ingestion.report import Note, Report
from ingestion.sources.folders import Folders
from ingestion.sources.locations import as_text, location_of
from ingestion.sources.source import Meta, Source, Together
from ingestion.sources.targets import is_address, is_web_address, remote_source

_STOPPING_SECONDS = 2


def follow(job: Job, targets: Sequence[str | Path], meta: Meta, follow_links: bool = False) -> Iterator[Report]:
    """A single page is fetched until it has been read. A file that cannot be read is tried again when it changes."""
    paths = [target for target in targets if not is_address(target)]
    servers: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for address in map(str, filter(is_address, targets)):  # a missing driver is told at once, and ends the watch
        host = public_address(address).split("://")[-1].partition("/")[0]
        servers[host][address] = remote_source(address, meta, follow_links)
    if servers:
        job.collection()  # so that the Documents page can tell of a source that never answers
    ended, news, telling = _Ended(job.stop), queue.SimpleQueue[Report](), threading.Lock()

    def progress(stage: str, done: int, total: int | None) -> None:
        with telling:
            job.progress(stage, done, total)

    shared = replace(job, stop=ended, progress=progress)
    polls = [in_background(partial(_poll, replace(shared, mends=False), each, news.put)) for each in servers.values()]
    local = _Repeated(shared, is_awaited=bool(paths) or not servers)
    try:
        for has_changed in changes(paths, job.home.settings.home, ended):
            if has_changed and (report := local.sync(Folders(paths, meta), [as_text(location_of(at)) for at in paths])):
                yield report
            while not news.empty():
                yield news.get()
    except StoppedError:
        return
    finally:
        ended.set()
        for thread in polls:
            thread.join(_STOPPING_SECONDS / len(polls))


def _poll(job: Job, sources: dict[str, Source], tell: Callable[[Report], None]) -> None:
    repeated = _Repeated(job, is_awaited=True)
    with suppress(StoppedError):
        while sources:
            roots = [address_identity(address) for address in sources]
            if report := repeated.sync(Together(list(sources.values())), [*roots, *(at.rstrip("/") for at in roots)]):
                tell(report)
            if job.stop.wait(job.home.settings.ingest.poll_seconds):
                return
            sources = {address: source for address, source in sources.items() if not _is_read_page(job, address)}


def _is_read_page(job: Job, address: str) -> bool:
    with suppress(QuothError):
        if is_web_address(address) and (collection := job.home.collections.find(job.name)):
            page = collection.documents.at(at := address_identity(address))
            return bool(page and not page.error and at not in collection.sources.syncs())
    return False


class _Ended(threading.Event):
    """Counts as set when the caller's own event is, which is never set from here."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__()
        self._stop = stop

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait(timeout) or self.is_set()


class _Repeated:
    """One source's syncs, of which only those with news are reported."""

    def __init__(self, job: Job, *, is_awaited: bool) -> None:
        self._job, self._is_awaited = job, is_awaited
        self._failures: set[Note] | None = None

    def sync(self, source: Source, roots: list[str]) -> Report | None:
        job, is_first = self._job, self._failures is None
        try:
            report = replace(job, retry_failed=is_first).run([source])
        except StoppedError:
            raise
        except Exception as error:  # neither a full disk nor a fault in one sync may end the watch
            cause = str(error) if isinstance(error, QuothError) else f"The sync failed ({first_line(error)})."
            report = Report(failed=[Note(job.name, cause)])
            with suppress(QuothError, OSError):
                known = job.home.collections.get(job.name).sources
                known.save_syncs(replace(each, error=cause) for at, each in known.syncs().items() if at in roots)
        new_failures, self._failures = set(report.failed) - (self._failures or set()), set(report.failed)
        has_news = new_failures or report.added or report.updated or report.removed
        return report if has_news or (is_first and self._is_awaited) else None
