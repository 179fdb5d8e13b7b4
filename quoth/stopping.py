"""Stops waiting for a stream at once, even while its server is silent."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

_POLL_SECONDS = 0.1
T = TypeVar("T")


def until(stop: threading.Event, stream: Iterable[T]) -> Iterator[T]:
    """The stream is read in a thread, which lets go of it at its next item."""
    items: queue.SimpleQueue[list[T] | Exception] = queue.SimpleQueue()  # an empty list ends it

    def read() -> None:
        try:
            for item in stream:
                if stop.is_set():
                    return
                items.put([item])
            items.put([])
        except Exception as error:
            items.put(error)

    threading.Thread(target=read, daemon=True).start()
    while not stop.is_set():
        with suppress(queue.Empty):
            arrived = items.get(timeout=_POLL_SECONDS)
            if isinstance(arrived, Exception):
                raise arrived
            if not arrived:
                return
            yield arrived[0]
