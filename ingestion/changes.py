"""Tells when files and folders on this machine may have changed."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.errors import first_line
from ingestion.sources.inodes import inode_of
from ingestion.sources.locations import location_of

_TICK_SECONDS = 1
_RESCAN_SECONDS = 300  # network drives report no changes
_UNWATCHED_TICKS = 10  # between two syncs of folders that the system refuses to watch

log = logging.getLogger("quoth")


def changes(paths: Sequence[str | Path], home: Path, stop: threading.Event) -> Iterator[bool]:
    """Says at each tick whether the folders need a sync. They do once watching has begun, so that nothing is missed."""
    while not stop.is_set():
        marks, synced = _marks(paths), -math.inf
        for changed in _ticks([root for root in map(location_of, paths) if root.is_dir()], home.resolve(), stop):
            if _marks(paths) != marks:
                break  # a folder came back or was replaced, or a link leads elsewhere, and the old watch is deaf to it
            yield (is_due := changed or time.monotonic() - synced > _RESCAN_SECONDS)
            synced = time.monotonic() if is_due else synced


def _ticks(folders: list[Path], home: Path, stop: threading.Event) -> Iterator[bool]:
    """Ends when the watch fails, as it does at each change to a name that is not UTF-8."""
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
    has_begun = False
    try:
        for changed in events:
            has_begun = True
            yield bool(changed)
    except Exception as error:  # it has no one type for them
        log.debug("The watch of the folders has failed: %s.", first_line(error))
        for _ in range(0 if has_begun else _UNWATCHED_TICKS):
            if not stop.wait(_TICK_SECONDS):
                yield False


def _marks(paths: Sequence[str | Path]) -> list[tuple[object, ...]]:
    """Files that are named outright are polled, since editors save by replacing them."""
    marks: list[tuple[object, ...]] = []
    for root in map(location_of, paths):
        try:
            status = root.stat()
            marks.append(
                (
                    root,
                    status.st_dev,
                    inode_of(root),
                    *(() if root.is_dir() else (status.st_ctime_ns, status.st_mtime_ns)),
                )
            )
        except OSError:
            marks.append(())
    return marks
