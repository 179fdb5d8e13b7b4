"""How long a chat waits while another process fills its collection and builds the index."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import numpy as np
import psutil

from benchmarks.common import print_header, print_row
from benchmarks.speed.corpora import Corpora
from benchmarks.speed.systems import clear, fill_once, index_of
from core.settings import Settings
from quoth import Quoth, QuothError

_SIZE = 500_000
_PAUSE_SECONDS = 5  # between two questions


def growth(corpora: Corpora) -> None:
    corpus = corpora.filled(_SIZE)
    clear("quoth", corpus)
    home, began = index_of("quoth", corpus), time.monotonic()
    with ThreadPoolExecutor() as threads:
        job = threads.submit(fill_once, "quoth", corpus)
        memory = threads.submit(_peak_of_building, job)
        while not (home / "indexes").exists() and not job.done():
            time.sleep(1)
        with Quoth(Settings(home=home)) as quoth:
            waits = _ask_until(job, quoth, list(corpora.queries.values()))
    job.result()
    print_header(
        "growing to", "minutes", "searches", "median, s", "99th percentile, s", "longest, s", "largest step, MB"
    )
    minutes = (time.monotonic() - began) / 60
    print_row([_SIZE, minutes, len(waits), *np.percentile(waits, [50, 99, 100]), memory.result()])


def _ask_until(job: Future[None], quoth: Quoth, queries: list[str]) -> list[float]:
    with suppress(QuothError):  # it may have no documents yet
        quoth.search("a first search, which loads the encoder", mode="dense")
    waits: list[float] = []
    for query in cycle(queries):
        time.sleep(_PAUSE_SECONDS)
        if job.done():
            break
        asked = time.perf_counter()
        quoth.search(query, rerank=False)
        waits.append(time.perf_counter() - asked)
    return waits


def _peak_of_building(job: Future[None]) -> int:
    """On Linux without the files that a step maps, whose pages the system can take back."""
    peak = 0
    while not job.done():
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process().children(recursive=True):
                if "core.storage.index.shard" in process.cmdline():
                    memory = process.memory_info()
                    peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.25)
    return peak // 10**6
