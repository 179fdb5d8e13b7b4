"""Keeps a collection up to date while its files change."""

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
from ingestion.sources.targets import sources_for
from ingestion.sources.web import is_address

_TICK_SECONDS = 1
_RESCAN_SECONDS = 300  # network drives report no changes


def follow(job: Job, targets: Sequence[str | Path], meta: Meta) -> Iterator[Report]:
    """Addresses are fetched once. A file that fails is tried again when it changes."""
    roots = [location_of(target) for target in targets if not is_address(target)]
    last: Report | None = None
    for _ in _changes(roots, job.home.settings.home, job.stop):
        try:
            report = replace(job, retry_failed=not last).run(sources_for(roots if last else targets, meta))
        except StoppedError:
            return
        except (QuothError, OSError) as error:  # a full disk must not end the watch
            report = Report(failed=[Note(job.name, str(error))])
        new_failures = last and set(report.failed) - set(last.failed)
        if not last or new_failures or report.added or report.updated or report.removed:
            yield report
        last = report


def _changes(roots: Sequence[Path], home: Path, stop: threading.Event) -> Iterator[None]:
    """Yields once when watching has begun, so that nothing is missed, and then after each burst of changes."""
    while not stop.is_set():
        marks, synced = _marks(roots), None
        for changed in _ticks([root for root in roots if root.is_dir()], home.resolve(), stop):
            if _marks(roots) != marks:
                break  # a folder came back or was replaced, and the old watch is deaf to it
            if changed or synced is None or time.monotonic() - synced > _RESCAN_SECONDS:
                yield
                synced = time.monotonic()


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
            marks.append((status.st_dev, status.st_ino, 0 if root.is_dir() else status.st_ctime_ns))
        except OSError:
            marks.append(())
    return marks
