"""Scores the product's real search in five settings, side by side."""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from core.background import Progress, silent
from core.text.analyzer import is_identifier, is_stop_word
from eval.datasets.dataset import Dataset
from eval.datasets.judgements import Target, ranked_names
from eval.runs import DEFAULT, Run, begin_run

LATENCY = "latency_ms"
SYSTEMS: dict[str, dict[str, Any]] = {
    "keyword": {"mode": "keyword"},
    "dense": {"mode": "dense"},
    "rrf": {"mode": "hybrid", "fusion": "rrf", "rerank": False},
    "relative": {"mode": "hybrid", "fusion": "relative", "rerank": False},
    DEFAULT: {},
}

Rankings = dict[str, list[str]]  # by question


def evaluate_retrieval(dataset: Dataset, k: int = 10, progress: Progress = silent) -> tuple[Run, dict[str, Rankings]]:
    quoth, questions = dataset.quoth, dataset.labelled
    run = begin_run("retrieval", dataset, f"ndcg@{k}")
    depth = min(max(quoth.search_settings().candidates, k), 1000)
    if notice := quoth.search(questions[0].text).notice:  # also loads the models, which must not be timed
        run.notes.append(notice)
    rankings: dict[str, Rankings] = {system: {} for system in SYSTEMS}
    latencies: dict[str, dict[str, float]] = {system: {} for system in SYSTEMS}
    for done, question in enumerate(questions, 1):
        targets = dataset.targets[question.id]
        for system, options in SYSTEMS.items():
            began = time.perf_counter()
            hits = quoth.search(question.text, question.filters, k=depth, **options).hits
            latencies[system][question.id] = 1000 * (time.perf_counter() - began)
            rankings[system][question.id] = ranked_names((hit.passage for hit in hits), targets)
        run.questions[question.id] = {
            "text": question.text,
            "kind": kind_of(question.text),
            "expected": [target.name for target in targets],
            "found": rankings[DEFAULT][question.id][:3],
        }
        progress("Searching", done, len(questions))
    for system, ranking in rankings.items():
        run.scores[system] = measure(ranking, dataset.targets, k) | {LATENCY: latencies[system]}
    return run, rankings


def measure(rankings: Rankings, targets: dict[str, list[Target]], k: int) -> dict[str, dict[str, float]]:
    """Scores the rankings as trec_eval does, but a question with no hits scores 0, where that would pass it over."""
    scores: dict[str, dict[str, float]] = {name: {} for name in (f"ndcg@{k}", f"recall@{k}", f"precision@{k}", "mrr")}
    for key, ranking in rankings.items():
        grades = {target.name: target.grade for target in targets[key] if target.grade > 0}
        gains = [grades.get(name, 0) for name in ranking]
        ideal, found = _dcg(sorted(grades.values(), reverse=True)[:k]), sum(map(bool, gains[:k]))
        scores[f"ndcg@{k}"][key] = _dcg(gains[:k]) / ideal if ideal else 0.0
        scores[f"recall@{k}"][key] = found / len(grades) if grades else 0.0
        scores[f"precision@{k}"][key] = found / k
        scores["mrr"][key] = next((1 / rank for rank, gain in enumerate(gains, 1) if gain), 0.0)
    return scores


def _dcg(gains: Sequence[int]) -> float:
    """Discounted cumulated gain (Järvelin and Kekäläinen, 2002), with trec_eval's discount."""
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def kind_of(query: str) -> str:
    words = [word for word in query.split() if not is_stop_word(word)]
    identifiers = sum(map(is_identifier, words))
    return "prose" if not identifiers else "identifier" if len(words) - identifiers <= 1 else "mixed"


def write_trec(rankings: dict[str, Rankings], folder: Path) -> None:
    for system, ranking in rankings.items():
        lines = [
            f"{_one_word(key)} Q0 {_one_word(name)} {rank} {score:g} {system}\n"
            for key, names in ranking.items()
            for rank, (name, score) in enumerate(_falling_scores(names).items(), 1)
        ]
        (folder / f"{system}.trec").write_text("".join(lines), encoding="utf-8")


def _falling_scores(names: Sequence[str]) -> dict[str, float]:
    """trec_eval sorts by score and breaks ties its own way, so scores are made from the ranks."""
    return {name: float(len(names) - at) for at, name in enumerate(names)}


def _one_word(name: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), name)
