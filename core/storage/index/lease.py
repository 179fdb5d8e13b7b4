"""Lets processes take turns with something that admits one at a time and is slow to reopen."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from core.background import in_background
from core.errors import QuothError

_POLL_SECONDS = 0.02
_SHORTEST_TURN, _LONGEST_TURN = 0.2, 1.0  # seconds
_PATIENCE_SECONDS = 300


class Lease:
    """The holder keeps the lease between uses. Whoever wants it takes a second lock, which the holder watches."""

    def __init__(self, path: Path, on_release: Callable[[], None]) -> None:
        self._held, self._wanted = (
            FileLock(path.with_suffix(suffix), _PATIENCE_SECONDS, thread_local=False, poll_interval=_POLL_SECONDS)
            for suffix in (".held", ".wanted")
        )
        self._on_release = on_release
        self._using = threading.Lock()
        self._released = threading.Event()
        self._turn_ends = 0.0

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._using:
            self._give_way()  # threads that never pause could keep the watcher out
            if self._held.is_locked:
                yield
                return
            self._acquire()
            began = time.monotonic()
            yield
            # The first use reopens. It earns a turn of its own length, or reopening would be all that anyone did.
            ended = time.monotonic()
            self._turn_ends = ended + min(max(ended - began, _SHORTEST_TURN), _LONGEST_TURN)

    def release(self) -> None:
        with self._using:
            self._release()

    def _acquire(self) -> None:
        try:
            with self._wanted:
                self._held.acquire()
        except Timeout:
            raise QuothError(
                "Another Quoth process has held the index for five minutes. If it is suspended, resume or end it."
            ) from None
        self._released = released = threading.Event()
        in_background(lambda: self._watch(released))

    def _watch(self, released: threading.Event) -> None:
        while not released.wait(_POLL_SECONDS * 2):
            with self._using:
                self._give_way()

    def _give_way(self) -> None:
        if self._held.is_locked and time.monotonic() > self._turn_ends:
            try:
                self._wanted.acquire(blocking=False)
                self._wanted.release()
            except OSError:  # a Timeout, or the folder is gone
                self._release()

    def _release(self) -> None:
        if self._held.is_locked:
            try:
                self._on_release()
            finally:
                self._released.set()
                self._held.release()
