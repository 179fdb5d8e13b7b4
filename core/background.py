"""Long work: how it tells its progress, runs in a thread, and is stopped."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

POLL_SECONDS = 0.1
_REPEAT_SECONDS = 1
T = TypeVar("T")

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


# The stage's name, the steps done, and the steps in all where that is known.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of callers that show no progress."""


class Stopped(BaseException):
    """Nobody waits for this work any more. Like a cancellation, it passes every handler of errors."""


def in_background(work: Callable[[], object]) -> threading.Thread:
    """The thread does not keep the process alive."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def raise_if_stopped() -> None:
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise Stopped


@contextmanager
def stopped_by(stop: threading.Event) -> Iterator[None]:
    """Inside it, `raise_if_stopped` heeds this event."""
    earlier = _abandoned.set(stop)
    try:
        yield
    finally:
        _abandoned.reset(earlier)


def until(stop: threading.Event, stream: Iterable[T]) -> Generator[T, None, None]:
    """The stream is read in a thread, which also gives it up when the reader goes away.

    The latest item comes again after each second of silence, so that the reader has a chance to go away.
    """
    items: queue.SimpleQueue[list[T] | BaseException] = queue.SimpleQueue()  # an empty list ends it
    abandoned = threading.Event()

    def read() -> None:
        _abandoned.set(abandoned)
        try:
            for item in stream:
                raise_if_stopped()
                items.put([item])
            items.put([])
        except Stopped:
            items.put([])
            if isinstance(stream, Generator):
                stream.close()
        except BaseException as error:  # such as a panic in a Rust library
            items.put(error)

    in_background(read)
    latest: list[T] = []
    given = time.monotonic()
    try:
        while not stop.is_set():
            try:
                arrived = items.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if not latest or time.monotonic() - given < _REPEAT_SECONDS:
                    continue
                arrived = latest
            if isinstance(arrived, BaseException):
                raise arrived
            if not arrived:
                return
            latest, given = arrived, time.monotonic()
            yield arrived[0]
    finally:
        abandoned.set()
