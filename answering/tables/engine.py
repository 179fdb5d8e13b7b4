"""Runs SQL on DuckDB in a child process. DuckDB's own limits cover neither long strings nor constant folding."""

import atexit
import pickle
import subprocess
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from core.background import in_background, raise_if_stopped
from core.errors import UsageError
from core.system import child_command, cores

SECONDS = 20
MEMORY = 1_000_000_000  # bytes, beyond four times those of the tables
_WATCH_SECONDS = 0.02

_turns = threading.BoundedSemaphore(cores())
_idle: list[subprocess.Popen[bytes]] = []


class QueryError(UsageError):
    """A query cannot be run. The message is for whoever wrote it, a person or a model."""


class Output(NamedTuple):
    names: list[str]
    rows: list[tuple[Any, ...]]  # one more than were asked for, if there are more
    probed: list[Any]  # an Arrow table for each probe, or None if it failed


def warm_up() -> None:
    """Starts the process, so that it loads while the caller does other work."""
    if not _idle:
        _idle.append(_start())


def execute(tables: dict[str, Any], query: str, probes: list[str], most_rows: int) -> Output:
    """`tables` are Arrow's, each with a `rowid`. `probes` are further queries on them."""
    while not _turns.acquire(timeout=_WATCH_SECONDS):
        raise_if_stopped()
    try:
        worker = _take()
        try:
            reply = _exchange(worker, (tables, query, probes, most_rows), sum(each.nbytes for each in tables.values()))
        except BaseException:
            _end(worker)
            raise
        _idle.append(worker)
    finally:
        _turns.release()
    if isinstance(reply, str):
        raise QueryError(" ".join(reply.partition("\n\nLINE")[0].split())[:400])
    return Output(*reply)


def _exchange(worker: subprocess.Popen[bytes], request: object, size: int) -> Any:
    replies: list[Any] = []

    def talk() -> None:
        assert worker.stdin and worker.stdout  # noqa: PT018
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):  # it has been ended
            pickle.dump(request, worker.stdin, pickle.HIGHEST_PROTOCOL)
            worker.stdin.flush()
            replies.append(pickle.load(worker.stdout))

    talking, deadline = in_background(talk), time.monotonic() + SECONDS
    while talking.is_alive():
        raise_if_stopped()
        if time.monotonic() > deadline:
            raise QueryError(f"The query was stopped after {SECONDS} seconds. Make it simpler, or narrow it.")
        with suppress(psutil.Error):
            family = [parent := psutil.Process(worker.pid), *parent.children()]  # Windows starts Python by a launcher
            if sum(each.memory_info().rss for each in family) > MEMORY + 4 * size:
                raise QueryError(f"The query needs more than {MEMORY // 10**9} GB of memory. Narrow it.")
        talking.join(_WATCH_SECONDS)
    if not replies:
        raise QueryError("DuckDB ended while it ran the query, perhaps for lack of memory. Make it simpler.")
    return replies[0]


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    return _start()


def _start() -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        child_command("answering.tables.worker"), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    )


def _end(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())
