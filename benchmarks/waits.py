"""Times what a person waits for, through each interface, at a usual size and at ten times that. Answers are quoted."""

import asyncio
import json
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import httpx2
import numpy as np
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright

from benchmarks.common import QUOTH, environment, print_header, print_row, serving, timed
from core.settings import AnswerSettings, Settings
from ingestion.job import Job
from ingestion.sources.targets import sources_for
from quoth import Quoth
from quoth.conversations import Conversations

_SIZES = ((2_000, 10), (20_000, 100))  # files, and turns of a chat
_ROUNDS = 3
_QUESTION = "How long is the warranty on pump P7?"

Waits = Iterator[tuple[str, float]]


def _usual(work: Callable[[], object]) -> float:
    return median(timed(work) for _ in range(_ROUNDS))


def _fill(quoth: Quoth, folder: Path, files: int, turns: int) -> Waits:
    """The files are made up, and their vectors random, since embedding them would take most of the time."""
    rng, words = random.Random(0), (Path(__file__).parents[1] / "docs" / "answers.md").read_text().split()
    for number in range(files):
        (path := folder / f"team-{number % 20}" / f"{number}.md").parent.mkdir(parents=True, exist_ok=True)
        filler = " ".join(filter(str.isalpha, rng.choices(words, k=70)))
        path.write_text(
            f"# Pump P{number}\n\nThe warranty on pump P{number} lasts {number % 9 + 2} years.\n\n{filler}."
        )
    job = Job(quoth.home, quoth.name)
    generation = job.collection().generation
    yield "ingest, until keyword search", timed(partial(job.run, sources_for([folder], {}), embed=False))
    vectors = np.random.default_rng(0).normal(0, 0.05, (files, generation.recipe.dimension)).astype(np.float32)
    generation.set_vectors(dict(zip(generation.pending(files), vectors, strict=True)))
    quoth.ingest(folder)
    chats = Conversations(quoth)
    chat = chats.begin("Pumps")
    for number in range(turns):
        *_, answer = quoth.stream(f"How long is the warranty on pump P{number}?")
        chats._append(chat, answer.to_record())


def _commands(home: Path, folder: Path) -> Waits:
    def run(*arguments: object, at: Path = home) -> None:
        subprocess.run([QUOTH, *map(str, arguments)], env=environment(at, "quote"), check=True, capture_output=True)

    questions, backup = home.with_name("questions.jsonl"), home.with_name("backup.zip")
    rows = ({"question": f"Warranty of P{number}?", "source": f"{number}.md"} for number in range(100, 120))
    questions.write_text("\n".join(map(json.dumps, rows)))
    yield "command: filtered search", timed(run, "search", _QUESTION, "--source", "team-7")
    yield "command: quoted answer", timed(run, "ask", _QUESTION)
    yield "command: list", timed(run, "list")
    yield "command: sync with nothing changed", timed(run, "ingest", folder)
    yield "command: remove", timed(run, "remove", "999.md")
    yield "command: backup", timed(run, "backup", backup)
    yield "command: restore", timed(partial(run, "restore", backup, at=home.with_name("restored")))
    yield "command: evaluate search on 20 questions", timed(run, "eval", "retrieval", questions)


def _api(address: str) -> Waits:
    client, sent, removed = httpx2.Client(base_url=f"{address}/api", timeout=120, trust_env=False), count(), count()

    def call(method: str, path: str, **options: object) -> dict[str, object]:
        return dict(client.request(method, path, **options).raise_for_status().json())  # type: ignore[arg-type]

    def upload() -> None:
        call("POST", "/documents", files={"file": (f"{next(sent)}.txt", b"The valve is red.")})
        while call("GET", "/progress")["waiting"]:
            time.sleep(0.02)

    yield (
        "API: filtered search",
        _usual(partial(call, "POST", "/search", json={"query": _QUESTION, "sources": ["team-7"]})),
    )
    yield "API: quoted answer", _usual(partial(call, "POST", "/ask", json={"question": _QUESTION}))
    yield "API: list", _usual(partial(call, "GET", "/documents"))
    yield "API: upload, until keyword search", _usual(upload)
    yield "API: remove", _usual(lambda: call("DELETE", "/documents", params={"source": f"uploads/{next(removed)}.txt"}))


async def _mcp(home: Path) -> list[tuple[str, float]]:
    calls: dict[str, tuple[str, dict[str, object]]] = {
        "filtered search": ("search", {"query": _QUESTION, "sources": ["team-7"]}),
        "read a document": ("read_document", {"source": "files/team-7/7.md"}),
    }
    waits = []
    async with Client(StdioServerParameters(command=QUOTH, args=["mcp"], env=environment(home, "quote"))) as client:
        for name, (tool, arguments) in calls.items():
            seconds = []
            for _ in range(_ROUNDS):
                began = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                seconds.append(time.perf_counter() - began)
            waits.append((f"MCP: {name}", median(seconds)))
    return waits


def _pages(address: str, chat: str, turns: int) -> Waits:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(60_000)
        numbers = count(turns)

        def until(selector: str, step: Callable[[], object]) -> None:
            step()
            tab.locator(selector).last.wait_for()
            tab.locator("[data-test-script-state=notRunning]").wait_for()

        def ask() -> None:
            tab.get_by_placeholder("Ask a question").fill(
                f"How long is the warranty on pump P{(number := next(numbers))}?"
            )
            until(f".q-question:has-text('P{number}?') + .q-reply", partial(tab.keyboard.press, "Enter"))

        yield (
            "page: open Documents",
            _usual(partial(until, ".q-list .q-link", partial(tab.goto, f"{address}/documents"))),
        )
        last = f".q-question:has-text('P{turns - 1}?') + .q-reply"
        yield "page: reopen the chat", _usual(partial(until, last, partial(tab.goto, f"{address}/?chat={chat}")))
        yield "page: quoted answer in it", _usual(ask)
        yield "page: open a citation", timed(until, ".q-source", tab.locator(".q-card").last.click)


def _measure(files: int, turns: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "files")
        with Quoth(Settings(home=home, answer=AnswerSettings(writer="quote"))) as quoth:
            waits = dict(_fill(quoth, folder, files, turns))
            chat = Conversations(quoth).every()[0].id
        waits |= [*_commands(home, folder), *asyncio.run(_mcp(home))]
        with serving(home, "quote") as (address, _):
            return waits | dict(_api(address)) | dict(_pages(address, chat, turns))


if __name__ == "__main__":
    measured = [_measure(*size) for size in _SIZES]
    print_header("seconds", *(f"{files:,} files, {turns} turns" for files, turns in _SIZES))
    for wait in measured[0]:
        print_row([wait, *(f"{each[wait]:.2f}" for each in measured)])
