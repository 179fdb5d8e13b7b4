"""Keeps a collection up to date while its files change."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from core.errors import QuothError
from ingestion.job import Job, StoppedError
from ingestion.report import Note, Report
from ingestion.sources.locations import location_of
from ingestion.sources.source import Meta
from ingestion.sources.targets import is_address, is_polled, sources_for

_TICK_SECONDS = 1
_RESCAN_SECONDS = 300  # network drives report no changes


def follow(job: Job, targets: Sequence[str | Path], meta: Meta) -> Iterator[Report]:
    """A single page is fetched once. A file that cannot be read is tried again when it changes."""
    roots = [location_of(target) for target in targets if not is_address(target)]
    polled, interval = list(filter(is_polled, targets)), job.home.settings.ingest.poll_seconds
    sources_for(targets, meta)  # a missing driver is told at once, and ends the watch
    if polled:
        job.collection()  # so that the Documents page can tell of a source that never answers
    failures: dict[bool, set[Note]] = {}  # of the last sync with, and without, the polled sources
    polled_at = -math.inf
    for has_changed in _changes(roots, job.home.settings.home, job.stop):
        is_first, polls = not failures, bool(polled) and time.monotonic() - polled_at > interval
        if not (has_changed or polls):
            continue
        due = targets if is_first else [*roots, *polled] if polls else roots
        try:
            report = replace(job, retry_failed=is_first).run(sources_for(due, meta))
        except StoppedError:
            return
        except (QuothError, OSError) as error:  # a full disk must not end the watch
            report = Report(failed=[Note(job.name, str(error))])
        polled_at = time.monotonic() if polls else polled_at
        new_failures = set(report.failed).difference(*failures.values())
        failures[polls] = set(report.failed)
        if is_first or new_failures or report.added or report.updated or report.removed:
            yield report


def _changes(roots: Sequence[Path], home: Path, stop: threading.Event) -> Iterator[bool]:
    """Says at each tick whether the folders need a sync. They do once watching has begun, so that nothing is missed."""
    while not stop.is_set():
        marks, synced = _marks(roots), -math.inf
        for changed in _ticks([root for root in roots if root.is_dir()], home.resolve(), stop):
            if _marks(roots) != marks:
                break  # a folder came back or was replaced, and the old watch is deaf to it
            yield (is_due := changed or time.monotonic() - synced > _RESCAN_SECONDS)
            synced = time.monotonic() if is_due else synced


def _ticks(folders: list[Path], home: Path, stop: threading.Event) -> Iterator[bool]:
    from watchfiles import watch

    if not folders:
        while not stop.wait(_TICK_SECONDS):
            yield False
        return
    events = watch(
        *folders,
        watch_filter=lambda _, path: not Path(path).is_relative_to(home) and ".git" not in Path(path).parts,
        step=200,
        rust_timeout=1000 * _TICK_SECONDS,
        yield_on_timeout=True,
        stop_event=stop,
        ignore_permission_denied=True,
    )
    yield from map(bool, events)


def _marks(roots: Sequence[Path]) -> list[tuple[int, ...]]:
    """Files that are named outright are polled, since editors save by replacing them."""
    marks: list[tuple[int, ...]] = []
    for root in roots:
        try:
            status = root.stat()
            marks.append(
                (status.st_dev, status.st_ino, *(() if root.is_dir() else (status.st_ctime_ns, status.st_mtime_ns)))
            )
        except OSError:
            marks.append(())
    return marks
