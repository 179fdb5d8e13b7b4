"""How sure a mean is, and whether one system really beats another. Seeded, so a run always reads the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

SIGNIFICANCE = 0.05
_DRAWS = {"n_resamples": 9999, "batch": 500, "rng": 0}


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    count: int


@dataclass(frozen=True)
class Comparison:
    difference: float
    p: float
    wins: int
    losses: int
    ties: int

    @property
    def is_a_gain(self) -> bool:
        """And one that chance does not explain."""
        return self.difference > 0 and self.p < SIGNIFICANCE


def estimate(values: Sequence[float]) -> Estimate:
    """The mean with its 95% percentile bootstrap interval."""
    from scipy.stats import bootstrap

    low = high = mean = float(np.mean(values))
    if len(values) > 1:
        low, high = bootstrap([values], np.mean, method="percentile", **_DRAWS).confidence_interval
    return Estimate(mean, float(low), float(high), len(values))


def compare(scores: Mapping[str, float], baseline: Mapping[str, float]) -> Comparison | None:
    """A two-sided paired randomisation test (Smucker, Allan and Carterette 2007) on the shared questions."""
    from scipy.stats import permutation_test

    differences = np.array([score - baseline[key] for key, score in scores.items() if key in baseline]).round(9)
    if not len(differences):
        return None
    p = (
        permutation_test([differences], np.mean, permutation_type="samples", **_DRAWS).pvalue
        if differences[1:].size
        else 1
    )
    wins, losses = int(np.sum(differences > 0)), int(np.sum(differences < 0))
    return Comparison(float(differences.mean()), float(p), wins, losses, len(differences) - wins - losses)
