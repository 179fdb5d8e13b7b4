"""Lets questions go ahead of embedding, in every process that uses a home."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_LONGEST_WAIT = 60  # seconds before each batch, so that endless questions do not end all embedding


class Priority:
    """The lock is only a signal: no question waits for it."""

    def __init__(self, home: Path) -> None:
        self._path = home / "answering.lock"
        self._answering = FileLock(self._path, timeout=0.01, thread_local=False)
        self._questions, self._counting = 0, threading.Lock()

    @contextmanager
    def question(self) -> Iterator[None]:
        with self._counting, suppress(OSError):  # another process gives the signal
            self._questions += 1
            if not self._answering.is_locked:
                self._answering.acquire()
        try:
            yield
        finally:
            with self._counting:
                self._questions -= 1
                if not self._questions:
                    self._answering.release()

    def wait_for_questions(self) -> None:
        with suppress(OSError), FileLock(self._path, timeout=_LONGEST_WAIT):
            pass
