"""How sure a mean is, and whether one system really beats another. Seeded, so a run always reads the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

SIGNIFICANCE = 0.05
_DRAWS = 2000
_TIE = 1e-9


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
    """The mean with its 95% percentile bootstrap interval (Efron 1979)."""
    sample, rng = np.asarray(values, dtype=float), np.random.default_rng(0)
    means = [sample[rng.integers(len(sample), size=len(sample))].mean() for _ in range(_DRAWS)]
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(float(sample.mean()), float(low), float(high), len(sample))


def compare(scores: Mapping[str, float], baseline: Mapping[str, float]) -> Comparison | None:
    """A two-sided paired randomisation test (Smucker, Allan and Carterette 2007) on the shared questions."""
    differences = np.array([score - baseline[key] for key, score in scores.items() if key in baseline])
    if not len(differences):
        return None
    rng = np.random.default_rng(0)
    flipped = np.array([differences @ rng.choice([-1, 1], len(differences)) for _ in range(_DRAWS)])
    p = (1 + np.sum(np.abs(flipped) >= abs(differences.sum()) - _TIE)) / (1 + _DRAWS)
    wins, losses = int(np.sum(differences > _TIE)), int(np.sum(differences < -_TIE))
    return Comparison(float(differences.mean()), float(p), wins, losses, len(differences) - wins - losses)
