"""Looks for search settings that beat the present ones on questions that they were not chosen on."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from core.background import Progress, silent
from core.config import SectionT
from core.errors import QuothError
from core.settings import SearchSettings
from eval.datasets.dataset import Dataset
from eval.datasets.judgements import ranked_names
from eval.datasets.questions import Question
from eval.retrieval import measure
from eval.runs import ByQuestion
from eval.statistics import Comparison, compare
from retrieval.search import Search

METRIC = "ndcg@10"
TUNED = ("fusion", "alpha", "rrf_k", "candidates", "rerank", "rerank_weight")
FEWEST_QUESTIONS = 10
FOLDS = 5
_ALPHAS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)
_CANDIDATES = (30, 100, 200)
_RRF_CONSTANTS = (10, 60)
_RERANK_WEIGHTS = (0.0, 0.1, 0.25, 0.4, 0.6)


@dataclass(frozen=True)
class Tuning:
    dataset: str
    questions: int
    present: dict[str, Any]
    best: dict[str, Any]  # chosen on all questions
    present_score: float
    held_out_score: float  # of choosing in this way: each question scored by settings chosen without it
    change: Comparison
    curves: dict[str, list[tuple[float, float]]]  # the metric against alpha

    @property
    def is_better(self) -> bool:
        return self.change.is_a_gain and self.best != self.present


def tune(dataset: Dataset, progress: Progress = silent) -> Tuning:
    questions, present = dataset.labelled, dataset.quoth.search_settings(mode="hybrid")
    if len(questions) < FEWEST_QUESTIONS:
        raise QuothError(f"Tuning needs {FEWEST_QUESTIONS} labelled questions and has {len(questions)}. Add more.")
    if any(status.dense_pending for status in dataset.quoth.status() if status.name == dataset.quoth.name):
        raise QuothError("Some chunks are not embedded yet. Let `quoth ingest` finish first.")
    grid = list(dict.fromkeys([present, *_grid(present)]))
    table: dict[SearchSettings, ByQuestion] = {settings: {} for settings in grid}
    for done, question in enumerate(questions, 1):
        for settings, score in zip(grid, _scores(dataset, question, grid), strict=True):
            table[settings][question.id] = score
        progress("Tuning", done, len(questions))
    ids = [question.id for question in questions]
    held_out = cross_validate(table, ids)
    change = compare(held_out, table[present])
    assert change
    means = {settings: fmean(scores.values()) for settings, scores in table.items()}
    present_values, best_values = (each.model_dump(include=set(TUNED)) for each in (present, best_on(table, ids)))
    curves = _curves(means, present)
    return Tuning(
        dataset.name, len(ids), present_values, best_values, means[present], fmean(held_out.values()), change, curves
    )


def apply(dataset: Dataset, tuning: Tuning) -> bool:
    """Saves the best settings for the collection if they beat the present ones, and says whether they did."""
    if tuning.is_better:
        dataset.quoth.save_tuned("search", tuning.best)
    return tuning.is_better


def best_on(table: dict[SectionT, ByQuestion], ids: Sequence[str]) -> SectionT:
    """The best settings for these questions: of equals the first, which is the present one."""
    return max(table, key=lambda settings: round(sum(table[settings][key] for key in ids), 9))


def cross_validate(table: dict[SectionT, ByQuestion], ids: Sequence[str]) -> ByQuestion:
    shuffled = random.Random(0).sample(list(ids), len(ids))
    held_out: ByQuestion = {}
    for fold in range(FOLDS):
        chosen = best_on(table, [key for at, key in enumerate(shuffled) if at % FOLDS != fold])
        held_out |= {key: table[chosen][key] for key in shuffled[fold::FOLDS]}
    return held_out


def _variants(present: SearchSettings) -> dict[str, dict[str, Any]]:
    """Under the blend, fusion only picks the 30 chunks to order, so its kinds are tried without it."""
    unblended = {f"rrf, k = {k}": {"fusion": "rrf", "rrf_k": k} for k in _RRF_CONSTANTS}
    unblended["relative"] = {"fusion": "relative"}
    weights = dict.fromkeys([*_RERANK_WEIGHTS, present.rerank_weight])
    return {name: changes | {"rerank": False} for name, changes in unblended.items()} | {
        f"blend, weight {weight:g}": {"rerank": True, "rerank_weight": weight} for weight in weights
    }


def _grid(present: SearchSettings) -> Iterator[SearchSettings]:
    candidates = dict.fromkeys([present.candidates, *_CANDIDATES])
    nearest_first = sorted(_ALPHAS, key=lambda alpha: abs(alpha - present.alpha))
    for count, alpha, changes in itertools.product(candidates, nearest_first, _variants(present).values()):
        yield present.model_copy(update=changes | {"candidates": count, "alpha": alpha})


def _curves(means: dict[SearchSettings, float], present: SearchSettings) -> dict[str, list[tuple[float, float]]]:
    return {
        name: [(alpha, means[present.model_copy(update=changes | {"alpha": alpha})]) for alpha in _ALPHAS]
        for name, changes in _variants(present).items()
        if changes.get("rerank_weight", present.rerank_weight) in (0, present.rerank_weight)
    }


def _scores(dataset: Dataset, question: Question, grid: list[SearchSettings]) -> list[float]:
    """The question's score under each of the settings."""
    quoth, targets = dataset.quoth, dataset.targets[question.id]
    search, rankings = Search(quoth.resolve(), quoth.home.models, question.text, question.filters), {}
    for number, settings in enumerate(grid):
        hits = search.run(settings.model_copy(update={"k": settings.candidates})).hits
        rankings[str(number)] = ranked_names((hit.passage for hit in hits), targets, depth=10)
    return list(measure(rankings, dict.fromkeys(rankings, targets), 10)[METRIC].values())
