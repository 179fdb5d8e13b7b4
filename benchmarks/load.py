"""Many clients search and ask a server on loopback while another process ingests and documents are deleted."""

import argparse
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import httpx2
import psutil

from benchmarks.common import print_header, print_row, serving
from core.settings import Settings
from core.storage.tokens import Role
from quoth import Quoth

_EXAMPLES = Path(__file__).parents[1] / "examples"
_DOCUMENTS = 500
# Few enough that the chunks without a vector stay under the share at which a search uses keywords alone.
_REWRITTEN = 12
_SAMPLES = 10
_OUTCOMES = {"answered": 200, "refused": 429}
_LEAST_SHARE = 0.8
_MOST_GROWTH = 1.1


@dataclass
class Phase:
    seconds: float = 0.0
    ingested: int = 0
    statuses: list[int] = field(default_factory=list)  # 0 for a request that got no reply
    latencies: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what else happened, to be counted
    megabytes: list[int] = field(default_factory=list)
    questions: list[tuple[int, float]] = field(default_factory=list)  # the status and seconds of each

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


class Load:
    def __init__(self, address: str, token: str, server: psutil.Process, ingested: "Synchronized[int]") -> None:
        self._address, self._token, self._server, self._ingested = address, token, server, ingested
        lines = (_EXAMPLES / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        self._questions = [json.loads(line)["question"] for line in lines]
        self._numbers = count(1)
        self._latest = 0  # the number of the upload that is to be deleted next
        self._deleted: dict[str, float] = {}  # when each deletion was confirmed

    def run(self, clients: int, seconds: float, askers: int = 0) -> Phase:
        phase, stop = Phase(), threading.Event()
        began, before = time.monotonic(), self._ingested.value
        with ThreadPoolExecutor(clients + askers + 1) as pool:
            searching = [pool.submit(self._search, phase, stop, random.Random(seed)) for seed in range(clients)]
            searching += [pool.submit(self._ask, phase, stop, random.Random(seed)) for seed in range(askers)]
            deleting = pool.submit(self._upload_and_delete, phase, stop)
            try:
                for _ in range(_SAMPLES):
                    time.sleep(seconds / _SAMPLES)
                    phase.megabytes.append(self._server.memory_info().rss // 10**6)
            finally:
                stop.set()
            for client in searching:
                client.result()
            phase.seconds, phase.ingested = time.monotonic() - began, self._ingested.value - before
            deleting.result()
        return phase

    def _client(self) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {self._token}"}
        return httpx2.Client(base_url=self._address, headers=headers, timeout=120, trust_env=False, verify=False)

    def _search(self, phase: Phase, stop: threading.Event, chance: random.Random) -> None:
        with self._client() as client:
            while not stop.is_set():
                aimed = _doomed_text(self._latest - chance.randrange(2))  # the one that is there, or the one just gone
                query, began = aimed if chance.random() < 0.5 else chance.choice(self._questions), time.monotonic()
                if not (reply := _call(phase, client, "POST", "/api/search", json={"query": query})):
                    continue
                phase.latencies.append(time.monotonic() - began)
                if "keywords alone" in reply["notice"]:
                    phase.notes.append("keywords alone")
                for source in (hit["source"] for hit in reply["hits"] if hit["source"].startswith("uploads/")):
                    phase.notes.append("deleted hit" if self._deleted.get(source, began) < began else "live hit")

    def _ask(self, phase: Phase, stop: threading.Event, chance: random.Random) -> None:
        with self._client() as client:
            while not stop.is_set():
                reply = client.post("/api/ask", json={"question": chance.choice(self._questions)}, timeout=600)
                phase.questions.append((reply.status_code, reply.elapsed.total_seconds()))
                stop.wait(float(reply.headers.get("retry-after", 0)))

    def _upload_and_delete(self, phase: Phase, stop: threading.Event) -> None:
        with self._client() as client:
            while not stop.is_set():
                number = next(self._numbers)
                name = f"{number}.txt"
                _call(phase, client, "POST", "/api/documents", files={"file": (name, _doomed_text(number))})
                while name in _call(phase, client, "GET", "/api/progress").get("waiting", ()):
                    time.sleep(0.25)
                self._latest = number
                stop.wait(2)
                if _call(phase, client, "DELETE", "/api/documents", params={"source": f"uploads/{name}"}):
                    self._deleted[f"uploads/{name}"] = time.monotonic()
                    phase.notes.append("deletion")


def _call(phase: Phase, client: httpx2.Client, method: str, path: str, **options: Any) -> dict[str, Any]:
    """Empty for a failure."""
    try:
        response = client.request(method, path, **options)
    except httpx2.TransportError:
        phase.statuses.append(0)
        return {}
    phase.statuses.append(response.status_code)
    return response.json() if response.is_success else {}


def _doomed_text(number: int) -> str:
    return f"Recall notice RN-{number:06} withdraws the brass coupling."


def _write_documents(folder: Path, numbers: list[int], chance: random.Random) -> None:
    """Paragraphs of the examples, shuffled, so that the examples' questions have many near hits."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(_EXAMPLES.rglob("*.md")))
    paragraphs = [part for text in texts for part in text.split("\n\n") if part[:1].isalpha()]
    for number in numbers:
        text = "\n\n".join([f"Revision {chance.getrandbits(32)}.", *chance.sample(paragraphs, 3)])
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")


def _keep_ingesting(home: Path, folder: Path, ingested: "Synchronized[int]", stop: Event) -> None:
    """New versions replace old ones, so the collection keeps its size and any growth in memory is a leak."""
    chance = random.Random(1)
    with Quoth(Settings(home=home)) as quoth:
        while not stop.is_set():
            _write_documents(folder, chance.sample(range(_DOCUMENTS), _REWRITTEN), chance)
            ingested.value += quoth.ingest(folder).updated


@contextmanager
def _ingesting(home: Path, folder: Path) -> Iterator["Synchronized[int]"]:
    context = multiprocessing.get_context("spawn")
    ingested, stop = context.Value("i", 0), context.Event()
    job = context.Process(target=_keep_ingesting, args=(home, folder, ingested, stop))
    job.start()
    try:
        yield ingested
    finally:
        stop.set()
        job.join()
    if job.exitcode:
        sys.exit("The ingestion failed, so the figures mean nothing.")


def _report(alone: Phase, crowd: Phase, clients: int) -> bool:
    print_header(
        *("Clients", "Searches a second", "Median s", "95% s", "5xx", "Other failures", "Files ingested"),
        *("Deletions", "Hits before deletion", "Hits after", "Keywords alone"),
    )
    for number, phase in ((1, alone), (clients, crowd)):
        notes, latencies = Counter(phase.notes), sorted(phase.latencies) or [0.0]
        failures = [sum(status >= 500 for status in phase.statuses)]
        failures.append(sum(not 200 <= status < 300 for status in phase.statuses) - failures[0])
        times = [latencies[int(len(latencies) * share)] for share in (0.5, 0.95)]
        counts = [notes[name] for name in ("deletion", "live hit", "deleted hit", "keywords alone")]
        print_row([number, phase.rate, *times, *failures, phase.ingested, *counts])
    print(f"\nThe server's resident MB at each tenth of the time: {', '.join(map(str, crowd.megabytes))}\n")
    growth = statistics.median(crowd.megabytes[-3:]) / statistics.median(crowd.megabytes[1:4])
    notes = Counter(alone.notes + crowd.notes)
    checks = {
        "no request failed": all(200 <= status < 300 for status in alone.statuses + crowd.statuses),
        "uploads were found, and never after their deletion": notes["live hit"] and not notes["deleted hit"],
        "ingestion went on throughout": alone.ingested and crowd.ingested,
        f"memory is flat ({growth - 1:+.1%})": growth <= _MOST_GROWTH,
        f"the total is {crowd.rate / alone.rate:.0%} of one client's rate": crowd.rate >= _LEAST_SHARE * alone.rate,
    }
    for check, passed in checks.items():
        print("passed:" if passed else "FAILED:", check)
    return all(checks.values())


def _report_questions(phase: Phase) -> bool:
    print_header("With questions", "Requests", "Median s", "Longest s")
    by_kind = {name: [each for code, each in phase.questions if code == status] for name, status in _OUTCOMES.items()}
    for name, seconds in (by_kind | {"searches": phase.latencies}).items():
        print_row([name, len(seconds), statistics.median(seconds or [0.0]), max(seconds, default=0.0)])
    failed = sum(code not in _OUTCOMES.values() for code, _ in phase.questions)
    failed += sum(not 200 <= status < 300 for status in phase.statuses)
    print(f"\n{failed} requests failed. The server's resident MB reached {max(phase.megabytes)}.")
    return not failed and all(by_kind.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="for all clients; one alone gets a fifth of it")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--askers", type=int, default=8, help="further clients, which ask the built-in model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "documents")
        folder.mkdir()
        _write_documents(folder, list(range(_DOCUMENTS)), random.Random(0))
        with Quoth(Settings(home=home)) as quoth:
            quoth.ingest(folder)
            if given.askers:
                quoth.prepare_writer()
            token = quoth.home.tokens.create("load", Role.WRITE)
            print(f"{_DOCUMENTS} documents in {quoth.status()[0].chunks} chunks.", flush=True)
        with (
            serving(home, "auto" if given.askers else "quote") as (address, server),
            _ingesting(home, folder) as ingested,
        ):
            load = Load(address, token, server, ingested)
            load.run(1, 5)  # to warm up
            alone, crowd = load.run(1, max(given.seconds / 5, 10)), load.run(given.clients, given.seconds)
            asked = load.run(given.askers, given.seconds / 2, given.askers) if given.askers else None
    passed = [_report(alone, crowd, given.clients), not asked or _report_questions(asked)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
