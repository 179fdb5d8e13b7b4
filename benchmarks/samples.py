"""The seeded parts of data sets that the answer benchmarks use."""

import random
from pathlib import Path

from benchmarks.common import read_rows
from eval import beir
from eval.datasets import Dataset, bind
from eval.questions import Question
from quoth import Quoth

SQUAD_GROUPS = ("answerable", "missing article", "adversarial")


def squad(quoth: Quoth, data: Path, *, fitting: bool = False) -> tuple[Quoth, dict[str, list[Question]]]:
    """A fifth of the articles is left out of the index. The 600 questions for fitting are not among the 1,000."""
    texts = beir.read_corpus(data / "squad2", [])
    titles = sorted({text.title for text in texts})
    left_out = set(random.Random(0).sample(titles, len(titles) // 5))
    indexed = {text.source: text for text in texts if text.title not in left_out}
    quoth = quoth.collection("squad2")
    quoth.ingest_texts(list(indexed.values()))
    rows = random.Random(0).sample(read_rows(data / "squad2" / "queries.jsonl.gz"), 1600)
    groups: dict[str, list[Question]] = {group: [] for group in SQUAD_GROUPS}
    for row in rows[1000:] if fitting else rows[:1000]:
        group = (
            "missing article" if row["context_id"] not in indexed else "answerable" if row["answers"] else "adversarial"
        )
        groups[group].append(Question(row["_id"], row["text"], answers=tuple(row["answers"])))
    return quoth, groups


def mtrag(quoth: Quoth, data: Path, split: str) -> tuple[Dataset, dict[str, str]]:
    """The judged passages and 2,000 others, and the set's own rewrite of each question."""
    folder = data / "mtrag-cloud"
    questions = {name: [each for each in beir.read_queries(folder, name, []) if each.labels] for name in ("dev", "un")}
    judged = {label.source for each in questions.values() for question in each for label in question.labels}
    texts = [text for text in beir.read_corpus(folder, []) if text.text.strip()]
    others = random.Random(0).sample([text for text in texts if text.source not in judged], 2000)
    quoth = quoth.collection("mtrag-cloud")
    quoth.ingest_texts([text for text in texts if text.source in judged] + others)
    rewrites = {row["_id"]: row.get("rewrite", "") for row in read_rows(folder / "queries.jsonl.gz")}
    return bind("mtrag-cloud", quoth, questions[split], [], graded=True), rewrites
