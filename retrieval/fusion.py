"""Joins the keyword and the dense ranking."""

from core.storage.index.shard import Scores


def reciprocal_rank(keyword: Scores, dense: Scores, alpha: float = 0.5, k: int = 60) -> dict[int, float]:
    """RRF (Cormack, Clarke and Büttcher 2009). An alpha of 0.5 gives the plain sum of 1 / (k + rank)."""

    def by_rank(leg: Scores) -> dict[int, float]:
        return {chunk: 2 / (k + rank) for rank, chunk in enumerate(leg, 1)}

    return weighted(by_rank(keyword), by_rank(dense), alpha)


def relative(keyword: Scores, dense: Scores, alpha: float = 0.5) -> dict[int, float]:
    """A convex combination of min-max scaled scores (Bruch, Gai and Ingber 2023)."""
    return weighted(scaled(keyword), scaled(dense), alpha)


def scaled(scores: Scores, low: float | None = None) -> dict[int, float]:
    """Scales the scores to 0..1. Scores that are all the same are all the best."""
    low, high = min(scores.values(), default=0) if low is None else low, max(scores.values(), default=0)
    return {chunk: (score - low) / (high - low) if high > low else 1.0 for chunk, score in scores.items()}


def weighted(keyword: Scores, dense: Scores, alpha: float) -> dict[int, float]:
    fused: dict[int, float] = {}
    for leg, weight in ((keyword, 1 - alpha), (dense, alpha)):
        if weight:  # a leg without weight brings no hits either
            for chunk, score in leg.items():
                fused[chunk] = fused.get(chunk, 0.0) + weight * score
    return fused
