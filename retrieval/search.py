"""One search, from a question to ranked passages."""

from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import islice

from core.catalog import chunks, collections, documents
from core.catalog.collections import Collection
from core.chunks import Passage
from core.errors import QuothError, UsageError
from core.index.index import RetiredError
from core.settings import SearchSettings
from core.text.wording import counted
from core.workspace import Workspace
from retrieval.filters import Filters
from retrieval.fusion import Scores
from retrieval.legs import find_candidates
from retrieval.ranking import BLENDED, blend, fuse
from retrieval.results import Hit, Results, Standing
from retrieval.stopwatch import Stopwatch

LONGEST_QUESTION = 10_000  # characters
_SMALL_BACKLOG = 0.05  # the share of chunks that may lack a dense vector before hybrid search waits for them


def clean_question(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Shorten it.")
    question = question.encode(errors="replace").decode().strip()  # a terminal can pass bytes that are no text
    if not question:
        raise UsageError("The question is empty. Type what you want to know.")
    return question


def search(workspace: Workspace, name: str, query: str, settings: SearchSettings, filters: Filters) -> Results:
    query = clean_question(query)
    while True:
        with suppress(RetiredError):
            return _search(workspace, workspace.collection(name), query, settings, filters)


def relevance(workspace: Workspace, query: str, passages: Sequence[Passage]) -> dict[int, float]:
    """The best passage comes first, and its language chooses the model."""
    if not passages:
        return {}
    scores = workspace.reranker(passages[0].language).score(query, [passage.chunk.model_text for passage in passages])
    return {passage.id: score for passage, score in zip(passages, scores, strict=True)}


def _search(
    workspace: Workspace, collection: Collection, query: str, settings: SearchSettings, filters: Filters
) -> Results:
    generation, within = collection.generation, None
    with workspace.catalog.read() as connection:
        if generation.id not in collections.generation_ids(connection):
            raise RetiredError
        if not chunks.any_in(connection, generation.id):
            raise QuothError(f"The collection '{collection.name}' has no documents. Run `quoth ingest PATH`.")
        pending = chunks.count(connection, generation.id, only_pending=True)
        far_behind = pending and pending > _SMALL_BACKLOG * chunks.count(connection, generation.id)
        if filters:
            within = [found.id for found in documents.every(connection, collection.id) if filters.admit(found)]
    if within == []:
        return Results([], pending, "No document passes the filters.")
    notice, legs = "", settings
    if pending and settings.mode != "keyword":
        notice = f"{counted(pending, 'chunk')} cannot be found by meaning until ingestion has finished."
        if far_behind and settings.mode == "hybrid":  # the dense leg would favour whatever came first
            legs = settings.model_copy(update={"mode": "keyword", "alpha": 0.0})
            notice += " This search used keywords alone."

    stopwatch = Stopwatch()
    found = find_candidates(workspace, collection, query, legs, within, stopwatch)
    with stopwatch("fusion"):
        final = fused = fuse(found, legs)
    with workspace.catalog.read() as connection:
        if generation.id not in collections.generation_ids(connection):
            raise RetiredError
        blends = settings.rerank and settings.mode == "hybrid"
        passages = chunks.passages(connection, list(islice(fused, max(settings.k, BLENDED * blends))))
    crossed: dict[int, float] = {}

    def cross_encode(ids: Sequence[int]) -> Scores:
        crossed.update(relevance(workspace, query, [passages[key] for key in ids if key in passages]))
        return crossed

    if blends and fused:
        with stopwatch("rerank"):
            final = blend(found, fused, legs, cross_encode)
    in_keyword, in_dense, in_fused = (_standings(ranking, passages) for ranking in (found.keyword, found.dense, fused))
    hits = [
        Hit(passages[key], score, in_keyword.get(key), in_dense.get(key), in_fused[key], crossed.get(key))
        for key, score in final.items()
        if key in passages
    ]
    return Results(hits[: settings.k], pending, notice, stopwatch.milliseconds)


def _standings(ranking: Scores, wanted: Container[int]) -> dict[int, Standing]:
    return {chunk: Standing(rank, score) for rank, (chunk, score) in enumerate(ranking.items(), 1) if chunk in wanted}
