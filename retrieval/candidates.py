"""Runs the keyword and the dense search, and checks their hits against the catalog."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

from core.models.roles import Models
from core.settings import SearchSettings
from core.storage.collections import Collection
from core.storage.generations import Position
from core.storage.index.index import AnyShard
from core.storage.index.shard import Scores
from core.text import analyzer, bm25
from retrieval.phrases import holds_phrases, phrases_in
from retrieval.ranking import Candidates, head, ordered

_MOST_FETCHED = 20_000
_READ = 1000  # chunks in which a phrase is looked for

_embedding = ThreadPoolExecutor(thread_name_prefix="query")


@contextmanager
def timed(milliseconds: dict[str, float], stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    milliseconds[stage] = round(1000 * (time.perf_counter() - began), 2)


def find_candidates(
    collection: Collection,
    models: Models,
    query: str,
    settings: SearchSettings,
    within: list[int] | None,
    milliseconds: dict[str, float],
) -> Candidates:
    """`within` names the documents to search, or is None for all."""
    generation = collection.generation
    wanted = max(settings.candidates, settings.k)
    positions: dict[int, Position] = {}

    def run(search: Callable[[AnyShard, int], Scores], at_least: int = 0) -> Scores:
        limit = most = max(wanted, at_least)
        while True:
            with collection.index.current() as shard:
                scores = search(shard, limit)
            positions.update(generation.positions([key for key in scores if key not in positions]))
            distinct = _distinct(scores, positions)
            passages = sum(not positions[chunk].is_card for chunk in distinct)
            if len(scores) < limit or passages >= max(settings.k, wanted / 2) or limit >= _MOST_FETCHED:
                return head(distinct, positions, most)
            limit *= 4  # cards, or copies of a few texts, filled the list

    def holding_phrases(scores: Scores) -> Scores:
        """The index knows no positions, so the best matches of the words are read."""
        read = generation.passages(list(scores)).values()
        holding = {each.id for each in read if holds_phrases(each.chunk.model_text, phrases, each.language)}
        return {chunk: score for chunk, score in scores.items() if chunk in holding}

    phrases = phrases_in(query)
    keyword: Scores = {}
    with_phrases: Scores = {}
    dense: Scores = {}
    # onnxruntime lets go of the GIL, so the keyword search runs while the query is embedded.
    encoder = None if settings.mode == "keyword" else models.encoder(*generation.recipe.model)
    vector = _embedding.submit(encoder.embed_query, query) if encoder else None
    if settings.mode != "dense":
        with timed(milliseconds, "keyword"):
            terms = bm25.query_vector(analyzer.query_terms(query, collection.languages))
            keyword = run(lambda shard, limit: shard.keyword(terms, limit, within))
            if phrases:
                with_phrases = holding_phrases(run(lambda shard, limit: shard.keyword(terms, limit, within), _READ))
                keyword = ordered({**keyword, **dict(islice(with_phrases.items(), wanted))}, positions)
    if vector:
        with timed(milliseconds, "dense"):
            embedded = vector.result()
            dense = run(lambda shard, limit: shard.dense(embedded, limit, within, settings.exact))
    # Each search may have met another copy of a text; one of them stands for it in both.
    chosen = {positions[chunk].digest: chunk for chunk in [*dense, *keyword]}
    dense = {chosen[positions[chunk].digest]: score for chunk, score in dense.items()}
    return Candidates(
        keyword, dense, positions, any(map(analyzer.is_identifier, query.split())), frozenset(with_phrases)
    )


def _distinct(scores: Scores, positions: dict[int, Position]) -> Scores:
    """The ranking, best first, without chunks that have been deleted or that repeat a better one."""
    ranking = ordered({chunk: score for chunk, score in scores.items() if chunk in positions}, positions)
    first = {positions[chunk].digest: chunk for chunk in reversed(ranking)}
    return {chunk: score for chunk, score in ranking.items() if first[positions[chunk].digest] == chunk}
