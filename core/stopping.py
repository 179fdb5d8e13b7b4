"""Stops a stream: its reader at once, and the work behind it at that work's next look."""

import queue
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

POLL_SECONDS = 0.1
_REPEAT_SECONDS = 1
T = TypeVar("T")

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


class Stopped(BaseException):
    """Nobody waits for this work any more. Like a cancellation, it passes every handler of errors."""


def raise_if_stopped() -> None:
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise Stopped


def until(stop: threading.Event, stream: Iterable[T]) -> Iterator[T]:
    """The stream is read in a thread, which also gives it up when the reader goes away.

    The latest item comes again after each second of silence, so that the reader has a chance to go away.
    """
    items: queue.SimpleQueue[list[T] | Exception] = queue.SimpleQueue()  # an empty list ends it
    abandoned = threading.Event()

    def read() -> None:
        _abandoned.set(abandoned)
        try:
            for item in stream:
                raise_if_stopped()
                items.put([item])
            items.put([])
        except Stopped:
            if isinstance(stream, Generator):
                stream.close()
        except Exception as error:
            items.put(error)

    threading.Thread(target=read, daemon=True).start()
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
            if isinstance(arrived, Exception):
                raise arrived
            if not arrived:
                return
            latest, given = arrived, time.monotonic()
            yield arrived[0]
    finally:
        abandoned.set()
