"""Fits one of the linear models of `answering.fitted`, and writes its weights."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from answering import fitted


def fit_weights(
    name: str, examples: Sequence[Mapping[str, float]], labels: Sequence[bool], cost_of_wrong: float = 1
) -> None:
    from sklearn.linear_model import LogisticRegression

    keys = list(examples[0])
    features = np.array([[each[key] for key in keys] for each in examples], float)
    spread = np.where(features.std(axis=0), features.std(axis=0), 1)
    model = LogisticRegression(C=0.5, class_weight={False: cost_of_wrong, True: 1}, max_iter=1000)
    model.fit(features / spread, labels)
    weights = {"bias": model.intercept_[0], **dict(zip(keys, model.coef_[0] / spread, strict=True))}
    fits = fitted.weights() | {name: {key: round(float(weight), 3) for key, weight in weights.items()}}
    fitted.FIT_FILE.write_text(json.dumps(fits, indent=2) + "\n")
    fitted.weights.cache_clear()
