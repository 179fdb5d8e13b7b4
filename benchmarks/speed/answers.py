"""The time to an answer, beside LlamaIndex's query engine on the server that PEER_URL and PEER_MODEL name."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from answering.answer import Answer, Sentence
from benchmarks.common import CACHE, print_header, print_row, read_rows
from benchmarks.everyday import COLLECTIONS, Outcome
from benchmarks.speed.corpora import chunks_of
from benchmarks.speed.systems import PEERS_PYTHON
from quoth import Quoth

_EVERY = int(os.environ.get("EVERY", 3))  # of the test split's questions that stand alone


class Timed(NamedTuple):
    first: float  # seconds to Quoth's best passage, or to the peer's first word
    last: float
    answer: Answer


def answers(opened: Quoth, data: Path) -> None:
    if not os.environ.get("PEER_URL") or not os.environ.get("PEER_MODEL"):
        raise SystemExit("Serve the built-in model in 4 bits, and set PEER_URL and PEER_MODEL.")
    runs: dict[str, list[tuple[dict[str, Any], Timed]]] = {"quoth": [], "llamaindex": []}
    opened.home.models.built_in().prepare()
    for name in COLLECTIONS:
        (quoth := opened.collection(name)).ingest(data / "everyday" / name / "docs")
        quoth.prepare()
        rows = read_rows(data / "everyday" / name / "questions.jsonl")
        with _peer(quoth) as ask_peer:
            for row in [each for each in rows if each["split"] == "test" and not each.get("after")][::_EVERY]:
                runs["quoth"].append((row, _ask(quoth, row["question"])))
                runs["llamaindex"].append((row, ask_peer(row["question"])))
    print_header(
        f"{len(runs['quoth'])} questions", "first sight, s", "answer, s", "longest, s", "right, of the answerable"
    )
    for system, own in runs.items():
        right = [Outcome(row, each.answer).is_right for row, each in own if row["expect"]]
        firsts, lasts = [each.first for _, each in own], [each.last for _, each in own]
        print_row([system, median(firsts), median(lasts), max(lasts), f"{sum(right)} of {len(right)}"])
        given = (row | {"seconds": each.last, "given": each.answer.text} for row, each in own)
        (CACHE / f"timed-{system}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in given))


def _ask(quoth: Quoth, question: str) -> Timed:
    began = time.perf_counter()
    states = [(time.perf_counter() - began, answer) for answer in quoth.stream(question)]
    return Timed(states[0][0], *states[-1])


@contextmanager
def _peer(quoth: Quoth) -> Iterator[Callable[[str], Timed]]:
    command, pipe = [str(PEERS_PYTHON), "-m", "benchmarks.speed.query_engine"], subprocess.PIPE
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdin=pipe, stdout=pipe, text=True) as peer:

        def exchange(message: object) -> str:
            print(json.dumps(message), file=peer.stdin, flush=True)
            return next(iter(peer.stdout or ()))

        def ask(question: str) -> Timed:
            first, last, text = json.loads(exchange(question))
            return Timed(first, last, Answer(sentences=[Sentence(text=text)]))

        rows, vectors = chunks_of(quoth)
        exchange([rows, vectors.tolist()])
        yield ask
