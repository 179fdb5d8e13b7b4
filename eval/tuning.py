"""Looks for search settings that beat the present ones on questions that they were not chosen on."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from core.catalog import chunks
from core.chunks import Passage
from core.config import SectionT
from core.errors import QuothError
from core.progress import Progress, silent
from core.settings import SearchSettings
from core.workspace import Workspace
from eval.datasets import Dataset
from eval.judgements import ranked_names
from eval.questions import Question
from eval.retrieval import measure
from eval.score_cache import ScoreCache
from eval.statistics import Comparison, compare
from retrieval.legs import find_candidates
from retrieval.ranking import Relevance, blend, fuse
from retrieval.stopwatch import Stopwatch

METRIC = "ndcg@10"
TUNED = ("fusion", "alpha", "rrf_k", "candidates", "rerank", "rerank_weight")
FEWEST_QUESTIONS = 10
FOLDS = 5
_ALPHAS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)
_CANDIDATES = (30, 100, 200)
_RRF_CONSTANTS = (10, 60)
_RERANK_WEIGHTS = (0.0, 0.1, 0.25, 0.4, 0.6)

Scores = dict[str, float]  # by question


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
    table: dict[SearchSettings, Scores] = {settings: {} for settings in grid}
    for done, question in enumerate(questions, 1):
        for settings, score in zip(grid, _replay(dataset, question, grid), strict=True):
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


def best_on(table: dict[SectionT, Scores], ids: Sequence[str]) -> SectionT:
    """Of equals the first, which is the present one."""
    return max(table, key=lambda settings: round(sum(table[settings][key] for key in ids), 9))


def cross_validate(table: dict[SectionT, Scores], ids: Sequence[str]) -> Scores:
    shuffled = random.Random(0).sample(list(ids), len(ids))
    held_out: Scores = {}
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


def _replay(dataset: Dataset, question: Question, grid: list[SearchSettings]) -> list[float]:
    """The question's score under each of the settings, from one search and the product's own ranking code."""
    workspace, targets = dataset.quoth.workspace, dataset.targets[question.id]
    widest = max(grid, key=lambda settings: settings.candidates)
    within = [each.id for each in dataset.quoth.scope(question.filters).documents] if question.files else None
    if within == []:
        return [0.0] * len(grid)
    collection = workspace.collection(dataset.quoth.name)
    found = find_candidates(workspace, collection, question.text, widest, within, Stopwatch())
    with workspace.catalog.read() as connection:
        passages = chunks.passages(connection, [*found.keyword, *found.dense])
    relevance = _cached_relevance(workspace, question.text, passages)
    rankings = {}
    for number, settings in enumerate(grid):
        keyword, dense = (
            dict(itertools.islice(leg.items(), settings.candidates)) for leg in (found.keyword, found.dense)
        )
        narrowed = replace(found, keyword=keyword, dense=dense)
        order = fuse(narrowed, settings)
        if settings.rerank:
            order = blend(narrowed, order, settings, relevance)
        rankings[str(number)] = ranked_names((passages[key] for key in order if key in passages), targets, depth=10)
    return list(measure(rankings, dict.fromkeys(rankings, targets), 10)[METRIC].values())


def _cached_relevance(workspace: Workspace, question: str, passages: dict[int, Passage]) -> Relevance:
    """The cross-encoder reads each pair once, however many settings and runs ask for it."""
    known: dict[tuple[str, int], float] = {}

    def relevance(ids: Sequence[int]) -> dict[int, float]:
        ids = [key for key in ids if key in passages]
        if not ids:
            return {}
        reranker = workspace.reranker(passages[ids[0]].language)
        if new := [key for key in ids if (reranker.identity, key) not in known]:
            stored = ScoreCache(workspace.settings.home / "cache" / "relevance", [reranker.identity, question])
            texts = {key: passages[key].chunk.model_text for key in new}
            scores = {key: score for key, text in texts.items() if (score := stored.get(text)) is not None}
            unread = [key for key in new if key not in scores]
            for key, score in zip(unread, reranker.score(question, [texts[key] for key in unread]), strict=True):
                stored.put(texts[key], score)
                scores[key] = score
            known.update({(reranker.identity, key): score for key, score in scores.items()})
        return {key: known[reranker.identity, key] for key in ids}

    return relevance
