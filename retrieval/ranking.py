"""Orders the candidates of both searches: by fusion, then by the blend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from core.settings import SearchSettings
from core.storage.generations import Position
from core.storage.index.shard import Scores
from retrieval import fusion

BLENDED = 30
CROSS_ENCODED = 4  # reading ten changes nDCG@10 by less than 0.001
_HEAD = 10  # the scores that tell how decided a search is
_LOGIT_RANGE = 10
# What the blend adds to the dense search's weight. docs/quality.md says how these were chosen.
_PROSE_SHIFT, _IDENTIFIER_SHIFT, _DECIDED_SHIFT, _MOST_SHIFT = 0.15, 0.05, 0.7, 0.35

Relevance = Callable[[Sequence[int]], Scores]


@dataclass(frozen=True)
class Candidates:
    keyword: Scores
    dense: Scores
    positions: Mapping[int, Position]
    names_identifier: bool = False  # the query does
    with_phrases: frozenset[int] = frozenset()  # the chunks that hold what the query has in quotation marks

    def without_cards(self) -> "Candidates":
        keyword, dense = (
            {chunk: score for chunk, score in leg.items() if not self.positions[chunk].is_card}
            for leg in (self.keyword, self.dense)
        )
        return replace(self, keyword=keyword, dense=dense)


def ordered(scores: Scores, positions: Mapping[int, Position]) -> dict[int, float]:
    """The scores, best first. Ties go by source and offset, so the order of ingestion never shows."""

    def key(chunk: int) -> tuple[float, str, int, bytes]:
        position = positions[chunk]
        return -scores[chunk], position.source, position.start, position.digest

    return {chunk: scores[chunk] for chunk in sorted(scores, key=key)}


def head(ranking: Scores, positions: Mapping[int, Position], count: int) -> Scores:
    """The first passages, with the tables' cards that stand among them and do not count."""
    kept = {}
    for chunk, score in ranking.items():
        if not count:
            break
        kept[chunk] = score
        count -= not positions[chunk].is_card
    return kept


def fuse(found: Candidates, settings: SearchSettings) -> Scores:
    if settings.mode != "hybrid":
        return _phrases_first(found.keyword, found) if settings.mode == "keyword" else found.dense
    if settings.fusion == "rrf":
        fused = fusion.reciprocal_rank(found.keyword, found.dense, settings.alpha, settings.rrf_k)
    else:
        fused = fusion.relative(found.keyword, found.dense, settings.alpha)
    return _phrases_first(ordered(fused, found.positions), found)


def blend(found: Candidates, fused: Scores, settings: SearchSettings, relevance: Relevance) -> Scores:
    """RRF forgets score gaps and the cross-encoder alone does harm, so the top is ordered by a mix."""
    # A keyword list that is not full holds every match, so what it lacks scores 0.
    keyword = fusion.scaled(found.keyword, low=0 if len(found.keyword) < settings.candidates else None)
    dense = fusion.scaled(found.dense)
    by_legs = fusion.weighted(keyword, dense, dense_weight(keyword, dense, settings.alpha, found.names_identifier))
    top = ordered({chunk: by_legs[chunk] for chunk in islice(fused, BLENDED)}, found.positions)
    weight = settings.rerank_weight
    logits = relevance(list(islice(top, CROSS_ENCODED))) if weight else {}
    # Gaps between logits are kept, so a cross-encoder that sees little difference changes little.
    low = min(logits.values(), default=0)
    mixed = {
        chunk: (1 - weight) * score + weight * (logits.get(chunk, low) - low) / _LOGIT_RANGE
        for chunk, score in top.items()
    }
    # The rest keep their fused order, with scores that go on falling.
    floor = min(mixed.values(), default=0)
    rest = {chunk: floor * BLENDED / rank for rank, chunk in enumerate(fused, 1) if chunk not in mixed}
    return _phrases_first(dict(sorted(mixed.items(), key=lambda item: -item[1])) | rest, found)


def _phrases_first(ranking: Scores, found: Candidates) -> Scores:
    """Their scores are raised by the best one's, so that scores still fall along the ranking."""
    if not found.with_phrases:
        return ranking
    lift = max(ranking.values(), default=0)
    first = {chunk: score + lift for chunk, score in ranking.items() if chunk in found.with_phrases}
    return first | {chunk: score for chunk, score in ranking.items() if chunk not in first}


def dense_weight(keyword: Scores, dense: Scores, alpha: float, names_identifier: bool) -> float:
    """Alpha, moved for this query: towards keywords for an identifier, and towards the more decided leg."""

    def flatness(scaled: Scores) -> float:
        return sum(islice(scaled.values(), _HEAD)) / _HEAD

    shift = (_IDENTIFIER_SHIFT if names_identifier else _PROSE_SHIFT) + _DECIDED_SHIFT * (
        flatness(keyword) - flatness(dense)
    )
    # The factor is 1 for an even alpha and 0 at its ends, which must stay the legs themselves.
    return alpha + 2 * min(alpha, 1 - alpha) * min(max(shift, -_MOST_SHIFT), _MOST_SHIFT)
