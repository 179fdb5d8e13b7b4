"""Runs the keyword and the dense search, and checks their hits against the catalog."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from core.catalog import chunks
from core.catalog.chunks import Position
from core.catalog.collections import Collection
from core.index.interface import AnyShard
from core.settings import SearchSettings
from core.text import analyzer, bm25
from core.workspace import Workspace
from retrieval.fusion import Scores
from retrieval.phrases import holds_phrases, phrases_in
from retrieval.ranking import Candidates, ordered
from retrieval.stopwatch import Stopwatch

_MOST_FETCHED = 20_000
_READ = 1000  # chunks in which a phrase is looked for

_embedding = ThreadPoolExecutor(thread_name_prefix="query")


def find_candidates(
    workspace: Workspace,
    collection: Collection,
    query: str,
    settings: SearchSettings,
    within: list[int] | None,
    stopwatch: Stopwatch,
) -> Candidates:
    """`within` names the documents that both legs search, or is None for all."""
    recipe = collection.generation.recipe
    wanted = max(settings.candidates, settings.k)
    positions: dict[int, Position] = {}

    def run(search: Callable[[AnyShard, int], Scores], at_least: int = 0) -> Scores:
        limit = most = max(wanted, at_least)
        while True:
            with workspace.index(collection.generation).current() as shard:
                scores = search(shard, limit)
            with workspace.catalog.read() as connection:
                positions.update(chunks.positions(connection, [key for key in scores if key not in positions]))
            distinct = _distinct(scores, positions)
            if len(scores) < limit or len(distinct) >= max(settings.k, wanted / 2) or limit >= _MOST_FETCHED:
                return dict(islice(distinct.items(), most))
            limit *= 4  # copies of a few texts filled the list

    def holding_phrases(scores: Scores) -> Scores:
        """The index knows no positions, so the best matches of the words are read."""
        with workspace.catalog.read() as connection:
            read = chunks.passages(connection, list(scores)).values()
        holding = {each.id for each in read if holds_phrases(each.chunk.model_text, phrases, each.language)}
        return {chunk: score for chunk, score in scores.items() if chunk in holding}

    phrases = phrases_in(query)
    keyword: Scores = {}
    with_phrases: Scores = {}
    dense: Scores = {}
    # onnxruntime lets go of the GIL, so the keyword leg runs while the query is embedded.
    vector = None if settings.mode == "keyword" else _embedding.submit(workspace.encoder(recipe).embed_query, query)
    if settings.mode != "dense":
        with stopwatch("keyword"):
            terms = bm25.query_vector(analyzer.query_terms(query, collection.languages))
            keyword = run(lambda shard, limit: shard.keyword(terms, limit, within))
            if phrases:
                with_phrases = holding_phrases(run(lambda shard, limit: shard.keyword(terms, limit, within), _READ))
                keyword = ordered({**keyword, **dict(islice(with_phrases.items(), wanted))}, positions)
    if vector:
        with stopwatch("dense"):
            embedded = vector.result()
            dense = run(lambda shard, limit: shard.dense(embedded, limit, within, settings.exact))
    # Each leg may have met another copy of a text; one of them stands for it in both.
    chosen = {positions[chunk].digest: chunk for chunk in [*dense, *keyword]}
    dense = {chosen[positions[chunk].digest]: score for chunk, score in dense.items()}
    return Candidates(
        keyword, dense, positions, any(map(analyzer.is_identifier, query.split())), frozenset(with_phrases)
    )


def _distinct(scores: Scores, positions: dict[int, Position]) -> dict[int, float]:
    """Best first, without chunks that have been deleted or that repeat a better one."""
    ranking = ordered({chunk: score for chunk, score in scores.items() if chunk in positions}, positions)
    first = {positions[chunk].digest: chunk for chunk in reversed(ranking)}
    return {chunk: score for chunk, score in ranking.items() if first[positions[chunk].digest] == chunk}
