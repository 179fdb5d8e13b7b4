"""Parses files in child processes, so that a crash or a hang costs one file."""

import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self, TypeVar

from core.background import POLL_SECONDS, in_background, raise_if_stopped, stopped_by
from core.documents import Parsed
from core.errors import UnreadableError
from core.settings import IngestSettings
from core.system import child_command, cores

_MOST_WORKERS = 4  # each may hold a few hundred megabytes
_DOWNLOADS = 4  # files in hand at least, since a thread may be waiting for a server
_MOMENT_SECONDS = 0.05
# Without a process group of its own, Ctrl-C would look like a crash on the file in hand.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

Item = TypeVar("Item")
Result = TypeVar("Result")


class Parsers:
    def __init__(self, settings: IngestSettings, at_once: int | None = None) -> None:
        self._workers = [_Worker(settings) for _ in range(at_once or min(cores(), _MOST_WORKERS))]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._at_once = max(len(self._workers) + 1, _DOWNLOADS)
        self._closed = threading.Event()

    def parse(self, name: str, content: bytes) -> Parsed:
        worker = self._idle.get()
        try:
            return worker.parse(name, content)
        finally:
            self._idle.put(worker)

    def each(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[list[tuple[Item, Future[Result]]]]:
        """Finished work in any order, never far ahead of the caller. What ends within a moment comes together."""
        waiting, ended = iter(items), queue.SimpleQueue[Future[Result]]()
        running: dict[Future[Result], Item] = {}
        finished: list[tuple[Item, Future[Result]]] = []
        due = 0.0
        while True:
            while len(running) < self._at_once and (item := next(waiting, None)) is not None:
                running[future := self._start(work, item)] = item
                future.add_done_callback(ended.put)
            if finished and (not running or time.monotonic() >= due):
                yield finished
                finished = []
            if not running:
                return
            raise_if_stopped()
            with suppress(queue.Empty):
                future = ended.get(timeout=max(due - time.monotonic(), 0) if finished else POLL_SECONDS)
                due = due if finished else time.monotonic() + _MOMENT_SECONDS
                finished.append((running.pop(future), future))

    def _start(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        """Not in a pool, whose threads would keep the process alive after Ctrl-C for as long as a server drips."""
        future: Future[Result] = Future()

        def run() -> None:
            try:
                with stopped_by(self._closed):
                    future.set_result(work(item))
            except BaseException as error:
                future.set_exception(error)

        in_background(run)
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for worker in self._workers:
            worker.retire()


class _Worker:
    def __init__(self, settings: IngestSettings) -> None:
        self._timeout = settings.timeout
        self._options = {
            "max_pages": settings.max_pages,
            "max_unpacked_bytes": settings.max_unpacked_megabytes * 10**6,
            "ocr_language": settings.ocr_language,
            "ocr_data": settings.ocr_data,
            "encodings": settings.encodings,
        }
        self._process: Any = None
        self._retired = False
        self._starting = threading.Lock()

    def parse(self, name: str, content: bytes) -> Parsed:
        process = self._running()
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            process.kill()

        try:
            pickle.dump((name, content, self._options), process.stdin)
            process.stdin.flush()
            reply = None
            while reply is None:  # a sign of life
                timer = threading.Timer(self._timeout, give_up)
                timer.daemon = True
                timer.start()
                try:
                    reply = pickle.load(process.stdout)
                finally:
                    timer.cancel()
        except (EOFError, OSError, pickle.UnpicklingError):
            _end(process)
            raise UnreadableError(
                f"Its parser made no progress for {self._timeout:g} seconds. Split it, or raise ingest.timeout."
                if overdue.is_set()
                else "Its parser crashed. Open it in its own program and save a new copy."
            ) from None
        if isinstance(reply, Parsed):
            return reply
        raise reply

    def retire(self) -> None:
        with self._starting:
            self._retired = True
            if self._process:
                _end(self._process)

    def _running(self) -> Any:
        with self._starting:
            if self._retired:
                raise UnreadableError("The job was stopped.")
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    child_command("ingestion.worker"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    **_OWN_GROUP,
                )
            return self._process


def _end(process: Any) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()
