"""Quoth's speed beside that of LlamaIndex and txtai. Runs take turns, and each figure is a median of ROUNDS."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pytrec_eval

from benchmarks.common import QUOTH, arguments, open_quoth, print_header, print_row, timed
from benchmarks.memory import measure
from benchmarks.speed.answers import answers
from benchmarks.speed.corpora import FOLDER, Corpora
from benchmarks.speed.growth import growth
from benchmarks.speed.systems import SYSTEMS, cold_seconds, fill_once, index_of, install_peers, trial
from benchmarks.speed.trial import read_rows
from core import default_models
from core.models import hub
from core.settings import Settings
from core.text.language import ENGLISH
from ingestion.job import StoppedError
from quoth import Quoth

ROUNDS = int(os.environ.get("ROUNDS", 3))


def ndcg(corpora: Corpora, rankings: dict[str, list[str]]) -> float:
    run = {key: {source: -found.index(source) for source in found} for key, found in rankings.items()}
    scores = pytrec_eval.RelevanceEvaluator(corpora.judgements, {"ndcg_cut.10"}).evaluate(run)
    return fmean(scores.get(key, {}).get("ndcg_cut_10", 0) for key in corpora.judgements)


def middle(runs: Sequence[dict[str, Any]], figure: str) -> float:
    return float(median(run[figure] for run in runs))


def ingest(corpora: Corpora) -> None:
    sample = corpora.sample()
    texts = [text for _, text in read_rows(sample)]
    encoder = corpora.indexed.scope().encoder
    encoder.embed_query("")
    runs: dict[str, list[dict[str, Any]]] = {system: [] for system in SYSTEMS}
    alone = []
    for _ in range(ROUNDS):
        alone.append(timed(encoder.embed_documents, texts))
        for system in SYSTEMS:
            runs[system].append(trial(system, "ingest", sample))
    print_header(f"ingest of {len(texts)} chunks", "seconds", "chunks a second", "nDCG@10", "MB")
    print_row(["Quoth's encoder alone", median(alone), len(texts) / median(alone), "", ""])
    for system, own in runs.items():
        seconds, quality = middle(own, "seconds"), ndcg(corpora, own[0]["rankings"])
        print_row([system, seconds, len(texts) / seconds, quality, round(middle(own, "megabytes"))])


def keyword_first(corpora: Corpora) -> None:
    def stop_at_embedding(stage: str, done: int, total: int | None) -> None:
        if stage == "Embedding":
            raise StoppedError

    def until_searchable(quoth: Quoth) -> None:
        with suppress(StoppedError):
            quoth.ingest(files, progress=stop_at_embedding)

    files, home, searchable = corpora.whole() / "files", FOLDER / "indexes" / "whole", []
    for _ in range(ROUNDS):
        shutil.rmtree(home, ignore_errors=True)
        with Quoth(Settings(home=home)) as quoth:
            searchable.append(timed(until_searchable, quoth))
    with Quoth(Settings(home=home)) as quoth:  # any vectors will do for a sync that reads none
        generation = quoth.resolve().generation
        pending = generation.pending(10**6)
        generation.set_vectors(dict(zip(pending, corpora.real[1], strict=False)))
        quoth.ingest(files)
    again = [measure([QUOTH, "ingest", str(files)], QUOTH_HOME=str(home)).seconds for _ in range(ROUNDS)]
    print_header(f"aws-docs, {len(pending)} distinct chunks", "seconds")
    print_row(["searchable by keyword", median(searchable)])
    print_row(["`quoth ingest` with nothing changed", median(again)])


def search(corpora: Corpora) -> None:
    corpus = corpora.filled(50_000)
    for system in SYSTEMS:
        fill_once(system, corpus)
    runs: dict[str, list[dict[str, Any]]] = {system: [] for system in SYSTEMS}
    for _ in range(ROUNDS):
        for system in SYSTEMS:
            runs[system].append(trial(system, "search", corpus) | {"cold": cold_seconds(system, corpus)})
    print_header("50,000 chunks", "warm search, ms", "cold search, s", "nDCG@10", "MB")
    for system, own in runs.items():
        quality = ndcg(corpora, own[0]["rankings"])
        print_row([system, middle(own, "ms"), middle(own, "cold"), quality, round(middle(own, "megabytes"))])


def scale(corpora: Corpora) -> None:
    runs: dict[Path, list[dict[str, Any]]] = {corpora.filled(size): [] for size in (50_000, 500_000)}
    for _ in range(ROUNDS):
        for corpus, own in runs.items():
            fill_once("quoth", corpus)
            own.append(trial("quoth", "search", corpus))
    print_header("chunks", "warm search, ms", "MB", "recall@10 against exact", "catalog, MB", "index, MB")
    for corpus, own in runs.items():
        home = index_of("quoth", corpus)
        with Quoth(Settings(home=home)) as quoth:
            recall = fmean(dense_recall(quoth, query) for query in corpora.queries.values())
        stored = sum(path.stat().st_blocks for path in (home / "indexes").rglob("*")) * 512
        sizes = (home / "catalog.db").stat().st_size // 10**6, stored // 10**6
        print_row([corpus.name, middle(own, "ms"), round(middle(own, "megabytes")), recall, *sizes])


def dense_recall(quoth: Quoth, query: str) -> float:
    walked, exact = (
        {hit.passage.id for hit in quoth.search(query, mode="dense", exact=exact).hits} for exact in (False, True)
    )
    return len(walked & exact) / len(exact)


def rerank(corpora: Corpora) -> None:
    from sentence_transformers import CrossEncoder

    theirs = CrossEncoder(str(hub.locate(default_models.RERANKER)[0]), device="cpu")
    ours = corpora.indexed.home.models.reranker(ENGLISH)
    times = []
    for query in list(corpora.queries.values())[:31]:
        texts = [hit.passage.chunk.model_text for hit in corpora.indexed.search(query, rerank=False).hits]
        times.append((timed(ours.score, query, texts), timed(theirs.predict, [(query, text) for text in texts])))
    print_header("scoring ten passages", "ms")
    for row in zip(("quoth", "CrossEncoder"), 1000 * np.median(times, axis=0), strict=True):
        print_row(row)


PARTS = {
    "ingest": ingest,
    "keyword-first": keyword_first,
    "search": search,
    "growth": growth,
    "scale": scale,
    "rerank": rerank,
}

if __name__ == "__main__":
    data, wanted = arguments(__doc__, PARTS, on_request=["answers"])
    if {"ingest", "search", "answers"} & set(wanted):
        install_peers()
    with open_quoth() as opened:
        corpora = cache(partial(Corpora, opened, data))
        for part in wanted:
            answers(opened, data) if part == "answers" else PARTS[part](corpora())
