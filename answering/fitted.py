"""Linear models over a few features. Their weights are written by the benchmarks' `fit` parts, never by hand."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

FIT_FILE = Path(__file__).with_name("fitted.json")


def score(model: str, features: Mapping[str, float]) -> float:
    own = weights()[model]
    return own["bias"] + sum(own.get(name, 0) * value for name, value in features.items())


def chance(model: str, features: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-score(model, features)))


@cache
def weights() -> dict[str, dict[str, float]]:
    fits: dict[str, dict[str, float]] = json.loads(FIT_FILE.read_text())
    return fits
