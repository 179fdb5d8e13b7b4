"""One timed task of one system, in a process of its own. The peers' environment runs it too, so it needs no Quoth."""

import importlib
import json
import resource
import sys
import time
from pathlib import Path
from typing import Any, Protocol

import numpy as np

ENCODER = "ibm-granite/granite-embedding-small-english-r2"

Rows = list[list[str]]  # a chunk's source, and its text with its headings


class System(Protocol):
    def ingest(self, corpus: Path) -> None:
        """Embeds and indexes. Quoth starts from the corpus's files, and a peer from Quoth's chunks of them."""

    def fill(self, rows: Rows, vectors: Any) -> None:
        """Indexes with vectors that are given."""

    def open(self) -> None: ...

    def search(self, query: str) -> list[str]:
        """The sources of the ten best chunks of a hybrid search."""


def read_rows(corpus: Path) -> Rows:
    rows: Rows = json.loads((corpus / "chunks.json").read_text())
    return rows


def peak_mb() -> float:
    if sys.platform == "linux":  # where `ru_maxrss` starts at the peak of the parent process
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 10**6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 10**6


def run(name: str, task: str, folder: Path, corpus: Path) -> dict[str, Any]:
    system: System = importlib.import_module(f"benchmarks.speed.with_{name}").Trial(folder)
    queries = json.loads((corpus / "queries.json").read_text())
    began = time.perf_counter()
    if task == "ingest":
        system.ingest(corpus)
    elif task == "fill":
        system.fill(read_rows(corpus), np.load(corpus / "vectors.npy", mmap_mode="r"))
        return {}
    else:
        system.open()
    seconds = time.perf_counter() - began
    system.search("a first search, which is not timed")
    if task == "first":
        return {"answered": time.time()}
    rankings, latencies = {}, []
    for key, query in queries.items():
        began = time.perf_counter()
        rankings[key] = system.search(query)
        latencies.append(1000 * (time.perf_counter() - began))
    return {"seconds": seconds, "ms": float(np.median(latencies)), "rankings": rankings, "megabytes": peak_mb()}


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))))
