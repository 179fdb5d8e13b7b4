"""The legs' candidates to one order: fusion, then the blend. Pure, so that tuning can replay it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from core.catalog.chunks import Position
from core.settings import SearchSettings
from retrieval import fusion
from retrieval.fusion import Scores

BLENDED = 30
CROSS_ENCODED = 10
_DENSE_ODDS = 1.5  # in the blend, an even alpha gives the dense leg 0.6

Relevance = Callable[[Sequence[int]], Scores]


@dataclass(frozen=True)
class Candidates:
    keyword: Scores
    dense: Scores
    positions: Mapping[int, Position]


def ordered(scores: Scores, positions: Mapping[int, Position]) -> dict[int, float]:
    """Best first. Ties go by source and offset, so the order of ingestion never shows."""

    def key(chunk: int) -> tuple[float, str, int, bytes]:
        position = positions[chunk]
        return -scores[chunk], position.source, position.start, position.digest

    return {chunk: scores[chunk] for chunk in sorted(scores, key=key)}


def fuse(found: Candidates, settings: SearchSettings) -> Scores:
    if settings.mode != "hybrid":
        return found.keyword if settings.mode == "keyword" else found.dense
    if settings.fusion == "rrf":
        fused = fusion.reciprocal_rank(found.keyword, found.dense, settings.alpha, settings.rrf_k)
    else:
        fused = fusion.relative(found.keyword, found.dense, settings.alpha)
    return ordered(fused, found.positions)


def blend(found: Candidates, fused: Scores, settings: SearchSettings, relevance: Relevance) -> Scores:
    """RRF forgets score gaps and the cross-encoder alone does harm, so the top is ordered by a mix."""
    dense_weight = _DENSE_ODDS * settings.alpha / (_DENSE_ODDS * settings.alpha + 1 - settings.alpha)
    by_legs = fusion.relative(found.keyword, found.dense, dense_weight)
    top = ordered({chunk: by_legs[chunk] for chunk in islice(fused, BLENDED)}, found.positions)
    weight = settings.rerank_weight
    crossed = fusion.scaled(relevance(list(islice(top, CROSS_ENCODED)))) if weight else {}
    mixed = {chunk: (1 - weight) * score + weight * crossed.get(chunk, 0) for chunk, score in top.items()}
    # The rest keep their fused order, with scores that go on falling.
    floor = min(mixed.values(), default=0)
    rest = {chunk: floor * BLENDED / rank for rank, chunk in enumerate(fused, 1) if chunk not in mixed}
    return dict(sorted(mixed.items(), key=lambda item: -item[1])) | rest
